package mountplan

import (
	"context"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// A git history is clean if no commit, stash or index has ever held a hidden file.
// The sandbox hides the objects of one that is not, or git show would print that file.

const (
	// SmallHistory is how many objects git lists in a few milliseconds.
	SmallHistory = 2_000
	// indexEntry is about the bytes that an object takes in the index of a pack.
	indexEntry = 28
)

var seed = maphash.MakeSeed()

// A HistoryCache remembers which histories are clean, since finding out reads every commit. The zero value is ready.
type HistoryCache struct {
	verdicts sync.Map // by the folder of objects
}

type verdict struct {
	objects uint64 // a hash of the names of the object files
	rules   string // the rules and the hidden files that it was reached with
	tips    string // the commits that were found clean, each as "^hash\n"
	clean   bool
}

// checkoutsOf returns git's folder around some objects, and the top of each checkout that uses it.
func (f *findings) checkoutsOf(objects string) []string {
	tops := []string{filepath.Dir(objects)}
	for top, data := range f.checkouts {
		if workspace.WithinAny(tops[:1], data) {
			tops = append(tops, top)
		}
	}
	return tops
}

// sortHistories checks the history where the command runs, if it is small, and each that
// was checked before. The others are checked only if the command reads them.
func (p *Plan) sortHistories(ctx context.Context) {
	s := p.spec
	cleanHere := workspace.RepositoryOf(s.Dir) == ""
	for _, objects := range distinct(p.objects) {
		clean, checked := false, false
		here := workspace.WithinAny(p.checkoutsOf(objects), s.Dir)
		if _, known := p.histories.verdicts.Load(objects); known || here {
			clean, checked = p.checkHistory(ctx, p.findings, objects, known || !sandbox.HasFUSE)
		}
		if !checked {
			s.Unchecked = append(s.Unchecked, objects)
		} else if !clean {
			s.Histories = append(s.Histories, objects)
		}
		cleanHere = cleanHere || here && clean
		s.NoVCSStamp = s.NoVCSStamp || !clean && workspace.WithinAny(s.Roots, objects)
	}
	s.NoVCSStamp = s.NoVCSStamp || !cleanHere
}

// IsClean checks a history that the running command has begun to read. The command waits for the answer.
func (p *Plan) IsClean(objects string) bool {
	check, _ := p.lateHistories.LoadOrStore(objects, sync.OnceValue(func() (clean bool) {
		if found, err := p.findingsAround(objects); err == nil {
			clean, _ = p.checkHistory(p.running, found, objects, true)
		}
		if !clean {
			p.hidHistory.Store(true)
		}
		return clean
	}))
	return check.(func() bool)()
}

// HidesHistory reports whether a history has been hidden from the command.
func (p *Plan) HidesHistory() bool { return len(p.spec.Histories) > 0 || p.hidHistory.Load() }

// findingsAround returns the plan's findings, with those of the checkout that holds these objects.
func (p *Plan) findingsAround(objects string) (all findings, err error) {
	all.add(p.findings)
	top, _, inCheckout := strings.Cut(objects, "/.git/")
	if !inCheckout || slices.Contains(p.objects, objects) {
		return all, nil
	}
	how := whole
	if HoldsHome(top) { // the credentials in it are known without a scan
		how = topOnly
	}
	found, err := p.scan(p.running, top, how)
	all.add(found)
	all.addCheckout(top)
	return all, err
}

// checkHistory reports whether a history is clean. A large one is checked only if evenLarge is set.
func (p *Plan) checkHistory(ctx context.Context, found findings, objects string, evenLarge bool) (clean, checked bool) {
	now, count := verdict{}, int64(0)
	_, err := p.Walk(ctx, objects, func(path string, _ fs.FileMode) bool {
		now.objects += maphash.String(seed, path)
		if count++; strings.HasSuffix(path, ".idx") {
			if info, err := os.Stat(path); err == nil {
				count += info.Size() / indexEntry
			}
		}
		return evenLarge || count <= SmallHistory
	})
	if err != nil || !evenLarge && count > SmallHistory {
		return false, false
	}
	// Some files are not hidden for their own names: a shell's start-up file, or what a link such as ~/.netrc leads to.
	tops := found.checkoutsOf(objects)
	hidden := slices.DeleteFunc(slices.Concat(found.hidden, p.spec.Hidden), func(path string) bool { return !workspace.WithinAny(tops, path) })
	now.rules = fmt.Sprintf("%q%q%t", p.Rules.Unreadable, hidden, p.Rules.Ignored != nil)
	cached, _ := p.histories.verdicts.Load(objects)
	before, _ := cached.(verdict)
	if before.rules != now.rules {
		before = verdict{}
	}
	if before.objects == now.objects && now.objects != 0 {
		return before.clean, true
	}
	repo := p.Git.Open(ctx, filepath.Dir(objects))
	tips := repo.Tips()
	now.clean = !repo.EverHeld(before.tips, func(name string) bool {
		return slices.ContainsFunc(tops, func(top string) bool {
			at := p.Files.Describe(filepath.Join(top, name))
			return at.Secret || p.IsRestricted(at) || p.Rules.Ignored != nil && p.Rules.Ignored(at.Path) || workspace.WithinAny(hidden, at.Path)
		})
	}) && !repo.HoldsLoose(hidden)
	if now.clean {
		now.tips = tips
	}
	if ctx.Err() == nil {
		p.histories.verdicts.Store(objects, now)
	}
	return now.clean, true
}
