package lsp

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A watch keeps no more states of a document than this.
const (
	maxPassingStates = 24
	maxStates        = 200
	maxStateBytes    = 128 << 20
)

// A watch records the states that a document goes through while an edit is on
// its way. The nil watch records nothing.
type watch struct {
	path    string
	changed chan struct{}

	mu     sync.Mutex
	states []string
}

// watch records one path until unwatch is called. Commits run one at a time.
func (d *documents) watch(path string) *watch {
	w := &watch{path: path, changed: make(chan struct{}, 1)}
	d.watched.Store(w)
	return w
}

func (d *documents) unwatch() { d.watched.Store(nil) }

func (d *documents) watching(path string) *watch {
	if w := d.watched.Load(); w != nil && w.path == path {
		return w
	}
	return nil
}

// passed records a state in the middle of one notification.
func (w *watch) passed(text func() string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.states) < maxPassingStates {
		w.states = append(w.states, text())
	}
}

// saw records the state that a notification left.
func (w *watch) saw(text string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	room := min(max(maxStateBytes/(len(text)+1), maxPassingStates), maxStates-1)
	w.states = append(w.states[:min(len(w.states), room)], text)
	w.mu.Unlock()
	w.signal()
}

func (w *watch) signal() {
	if w == nil {
		return
	}
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *watch) seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.states)
}

// await reports whether the document changed before the deadline.
func (w *watch) await(ctx context.Context, deadline time.Time) bool {
	select {
	case <-w.changed:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}

// awaitPause returns once the user has not typed for a while in a file, or in any for "". It reports whether it had to wait.
func (d *documents) awaitPause(ctx context.Context, path string, pause time.Duration) (waited bool) {
	for ; ctx.Err() == nil; waited = true {
		var rest time.Duration
		d.mu.Lock()
		for _, doc := range d.open {
			if !doc.typedAt.IsZero() && (path == "" || doc.path == path) {
				rest = max(rest, pause-time.Since(doc.typedAt))
			}
		}
		d.mu.Unlock()
		if rest == 0 {
			break
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
	}
	return waited
}
