package shell

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/shell/sandbox"
)

const (
	// busyRequests take the window about as long as a look through a place takes us.
	busyRequests = 500
	// walkRequests do the same for a repository that is too large to look through for every command.
	walkRequests = 10_000
	// maxSharedFiles are looked through for a line that may not need them.
	maxSharedFiles = 10_000
	maxBusy        = 32
)

// busyPlaces remembers the folders that commands used much through the window, so that
// later ones get them at full speed. It grants nothing. The zero value is ready.
type busyPlaces struct {
	mu    sync.Mutex
	uses  []use    // the oldest first
	sizes sync.Map // of each place that was looked through, in files
}

// A use says that a line used much of a folder.
type use struct{ line, path string }

// list returns the folders that this line used, and as many of other lines' as are quick to look through.
func (b *busyPlaces) list(line string) (paths []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left := maxSharedFiles
	for _, u := range slices.Backward(b.uses) {
		known, _ := b.sizes.Load(u.path)
		if size, _ := known.(int); u.line == line {
			paths = append(paths, u.path)
		} else if size <= left {
			paths, left = append(paths, u.path), left-size
		}
	}
	return paths
}

func (b *busyPlaces) has(u use) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.uses, u)
}

// note takes in how often a run asked about each path.
func (b *busyPlaces) note(f *fence, requests iter.Seq2[string, int]) {
	sums := map[string]int{}
	for path, count := range requests {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			sums[path] += count
		}
	}
	walked := slices.DeleteFunc(f.repositories(), func(top string) bool { return sums[top] < walkRequests })
	paths := append(busiest(sums, slices.Concat(f.spec.Entered, f.spec.Roots)), walked...)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, path := range paths {
		if u := (use{f.Line.Source(), path}); !slices.Contains(b.uses, u) {
			b.uses = append(b.uses[max(len(b.uses)+1-maxBusy, 0):], u)
		}
	}
}

// busiest returns, for each busy folder directly in one of the passages, the part that took nearly all of its requests.
func busiest(sums map[string]int, passages []string) (paths []string) {
	isPassage, mainPart := map[string]bool{}, map[string]string{}
	for _, dir := range passages {
		for ; !isPassage[dir]; dir = filepath.Dir(dir) {
			isPassage[dir] = true
		}
	}
	for path, sum := range sums {
		switch dir := filepath.Dir(path); {
		case sum < busyRequests, isPassage[path], strings.Contains(path+"/", "/.git/"): // a history is checked together with its checkout
		case isPassage[dir]:
			paths = append(paths, path)
		case sum*10 >= sums[dir]*9 && !sandbox.HoldsPackages(dir) && !sandbox.IsInstallation(dir) && !exists(filepath.Join(dir, ".git")):
			mainPart[dir] = path
		}
	}
	for i := range paths {
		for mainPart[paths[i]] != "" {
			paths[i] = mainPart[paths[i]]
		}
	}
	return paths
}
