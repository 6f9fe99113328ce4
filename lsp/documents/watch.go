package documents

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// MaxEarlyStates is how many of a watch's first states are all kept.
	MaxEarlyStates = 24
	// Past these limits, each new state replaces the last one.
	maxStates     = 200
	maxStateBytes = 128 << 20
)

// A Watch records the texts, or states, that a document goes through while an
// edit is on its way. The nil Watch records nothing.
type Watch struct {
	path    string
	changed chan struct{}

	mu     sync.Mutex
	states []string
}

// Watch records one path, in place of any other, until Unwatch is called.
func (d *Set) Watch(path string) *Watch {
	w := &Watch{path: path, changed: make(chan struct{}, 1)}
	d.watched.Store(w)
	return w
}

// Unwatch ends the watch.
func (d *Set) Unwatch() { d.watched.Store(nil) }

func (d *Set) watching(path string) *Watch {
	if w := d.watched.Load(); w != nil && w.path == path {
		return w
	}
	return nil
}

// recordIntermediate records a state in the middle of one notification.
func (w *Watch) recordIntermediate(text func() string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.states) < MaxEarlyStates {
		w.states = append(w.states, text())
	}
}

// record stores the state that a notification left.
func (w *Watch) record(text string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	room := min(max(maxStateBytes/(len(text)+1), MaxEarlyStates), maxStates-1)
	w.states = append(w.states[:min(len(w.states), room)], text)
	w.mu.Unlock()
	w.signal()
}

func (w *Watch) signal() {
	if w == nil {
		return
	}
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// States returns the texts so far, the oldest first.
func (w *Watch) States() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.states)
}

// Await reports whether the document changed before the deadline.
func (w *Watch) Await(ctx context.Context, deadline time.Time) bool {
	select {
	case <-w.changed:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}

// AwaitPause returns once the user has not typed for a while in a file, or in any for "".
func (d *Set) AwaitPause(ctx context.Context, path string, pause time.Duration) {
	for ctx.Err() == nil {
		var rest time.Duration
		d.mu.Lock()
		for _, doc := range d.open {
			if !doc.typedAt.IsZero() && (path == "" || doc.Path == path) {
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
}
