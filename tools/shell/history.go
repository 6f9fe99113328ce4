package shell

import (
	"bufio"
	"context"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/workspace"
)

const (
	// smallHistory is how many objects git lists in a few milliseconds.
	smallHistory = 2_000
	// indexEntry is about the bytes that an object takes in the index of a pack.
	indexEntry = 28
	// maxLoose is the largest hidden file that is looked for among the objects by its content.
	maxLoose = 1 << 20
)

// histories remembers which repositories hold a withheld file, in any commit. The zero value is ready.
type histories struct {
	mu       sync.Mutex
	seed     maphash.Seed
	verdicts map[string]verdict // by the folder of objects
}

type verdict struct {
	objects uint64 // a hash of their names
	rules   string // the withheld files of the checkouts, which change when the rules do
	tips    string // the commits that were looked through, each as "^hash\n"
	clean   bool
}

// A history is a folder of git's objects, with the tops of its checkouts.
type history struct {
	objects  string
	tops     []string
	withheld []string // the files that were found in those, and elsewhere
}

func (f *findings) history(objects string) history {
	h := history{objects: objects, tops: []string{filepath.Dir(objects)}, withheld: f.withheld}
	for top, data := range f.checkouts {
		if workspace.WithinAny(h.tops[:1], data) {
			h.tops = append(h.tops, top)
		}
	}
	return h
}

func (hs *histories) knows(objects string) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	_, known := hs.verdicts[objects]
	return known
}

func (hs *histories) anyUnclean(places []string) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for objects, v := range hs.verdicts {
		if !v.clean && workspace.WithinAny(places, objects) {
			return true
		}
	}
	return false
}

// check reports whether a history is clean. Unless it is wanted, a large one is not checked.
func (hs *histories) check(ctx context.Context, f *fence, h history, wanted bool) (clean, checked bool) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.verdicts == nil {
		hs.verdicts, hs.seed = map[string]verdict{}, maphash.MakeSeed()
	}
	now, count := verdict{}, int64(0)
	err := f.runner.listings.walk(ctx, h.objects, func(path string, _ byte) bool {
		now.objects += maphash.String(hs.seed, path)
		if count++; strings.HasSuffix(path, ".idx") {
			if info, err := os.Stat(path); err == nil {
				count += info.Size() / indexEntry
			}
		}
		return wanted || count <= smallHistory
	})
	if err != nil || !wanted && count > smallHistory {
		return false, false
	}
	// Some are not hidden for their own names: a shell's start-up file, or what a link such as ~/.netrc leads to.
	hidden := slices.DeleteFunc(slices.Concat(h.withheld, f.spec.Hidden), func(path string) bool { return !workspace.WithinAny(h.tops, path) })
	now.rules = strings.Join(hidden, "\n")
	before := hs.verdicts[h.objects]
	if before.rules != now.rules {
		before = verdict{}
	}
	if before.objects == now.objects && now.objects != 0 {
		return before.clean, true
	}
	repo := f.openRepository(ctx, filepath.Dir(h.objects))
	for tip := range strings.Lines(repo.ask("", "--git-dir=.", "rev-list", "--no-walk", "--all")) {
		now.tips += "^" + tip
	}
	now.clean = !repo.everHeld(before.tips, func(name string) bool {
		return slices.ContainsFunc(h.tops, func(top string) bool {
			at := f.Files.Describe(filepath.Join(top, name))
			return at.Secret || f.withholdsOutside(at) || workspace.WithinAny(hidden, at.Path)
		})
	}) && !repo.holdsLoose(hidden)
	if !now.clean {
		now.tips = ""
	}
	if ctx.Err() == nil {
		hs.verdicts[h.objects] = now
	}
	return now.clean, true
}

// everHeld reports whether a file that matches is in the index, a stash or any
// commit but the excluded ones. If git cannot tell, it may be.
func (r *repository) everHeld(excluded string, matches func(name string) bool) bool {
	ctx, cancel := context.WithTimeout(r.ctx, gitPatience)
	defer cancel()
	cmd := r.command(ctx, excluded, "--git-dir=.", "rev-list", "--ignore-missing", "--missing=allow-any", "--objects", "--all", "--reflog", "--indexed-objects", "--stdin")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return true
	}
	lines, found := bufio.NewScanner(output), false
	for !found && lines.Scan() {
		_, name, _ := strings.Cut(lines.Text(), " ")
		found = name != "" && matches(name)
	}
	if found || lines.Err() != nil {
		cancel()
	}
	return cmd.Wait() != nil || found || lines.Err() != nil
}

// holdsLoose reports whether one of these files is among the objects though no commit
// has it, as after git add and git reset. A copy of a file that is committed is no secret.
func (r *repository) holdsLoose(files []string) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxLoose || strings.Contains(path, "\n")
	})
	if len(files) == 0 {
		return false
	}
	hashes := r.ask(strings.Join(files, "\n"), "--git-dir=.", "hash-object", "--no-filters", "--stdin-paths")
	for line := range strings.Lines(r.ask(hashes, "--git-dir=.", "cat-file", "--batch-check=%(objectname) %(objecttype)")) {
		hash, found := strings.CutSuffix(line, " blob\n")
		if found && r.ask("", "--git-dir=.", "log", "--no-show-signature", "--all", "-1", "--no-renames", "--format=%H", "-s", "--find-object="+hash) == "" {
			return true
		}
	}
	return false
}
