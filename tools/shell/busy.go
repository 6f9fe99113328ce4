package shell

import (
	"iter"
	"path/filepath"
	"slices"
	"sync"
)

const (
	// busyRequests take the window about as long as a look through a place takes us.
	busyRequests = 500
	maxBusy      = 32
)

// busyPlaces remembers the folders that commands used much through the window, so that
// later ones get them at full speed. It grants nothing. The zero value is ready.
type busyPlaces struct {
	mu    sync.Mutex
	paths []string // the oldest first
}

func (b *busyPlaces) list() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.paths)
}

// note adds up the requests for each folder that lies directly in one of the passages.
func (b *busyPlaces) note(requests iter.Seq2[string, int], passages []string) {
	isPassage, sums := map[string]bool{}, map[string]int{}
	for _, dir := range passages {
		for ; !isPassage[dir]; dir = filepath.Dir(dir) {
			isPassage[dir] = true
		}
	}
	for path, count := range requests {
		for dir := filepath.Dir(path); !isPassage[dir]; dir = filepath.Dir(dir) {
			path = dir
		}
		sums[path] += count
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for path, sum := range sums {
		// A history is checked together with its checkout.
		if sum >= busyRequests && !isPassage[path] && filepath.Base(path) != ".git" && !slices.Contains(b.paths, path) {
			b.paths = append(b.paths[max(len(b.paths)+1-maxBusy, 0):], path)
		}
	}
}
