package agent

import (
	"slices"
	"sync"
)

// A turnQueue runs a session's turns one at a time, in order. The zero value is ready.
type turnQueue struct {
	mu    sync.Mutex
	turns []*Turn       // the first one runs, and the rest wait
	over  chan struct{} // closed when all turns so far have sent their last event
}

// add queues a turn, and returns the work that waits for its place and then runs it.
func (q *turnQueue) add(t *Turn) (work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ahead, over, waits := q.over, make(chan struct{}), len(q.turns) > 0
	q.turns, q.over = append(q.turns, t), over
	return func() {
		defer close(over)
		if waits {
			select {
			case <-ahead:
			case <-t.ctx.Done():
			}
		}
		// A waiting turn that is cancelled ends at once, but the one behind it still waits for those ahead.
		abandoned := waits && t.ctx.Err() != nil
		if abandoned {
			t.abandon()
		}
		if ahead != nil {
			<-ahead
		}
		if !abandoned {
			t.run()
		}
	}
}

func (q *turnQueue) remove(t *Turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.turns = slices.DeleteFunc(q.turns, func(other *Turn) bool { return other == t })
}

// running returns the turn at the head of the queue, or nil.
func (q *turnQueue) running() *Turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.turns) == 0 {
		return nil
	}
	return q.turns[0]
}

func (q *turnQueue) all() []*Turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.turns)
}

// withdraw takes back a prompt that waits to steer a turn or to start one.
func (q *turnQueue) withdraw(id string) (Prompt, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, t := range q.turns {
		if p, found := t.steering.withdraw(id); found {
			return p, true
		}
		if i > 0 && id != "" && t.prompt.ID == id {
			t.withdrawn.Store(true)
			t.Cancel()
			return t.prompt, true
		}
	}
	return Prompt{}, false
}

func (q *turnQueue) everUsed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.over != nil
}

// cancelAll returns the turns that it cancelled. It goes from the last to the first, so that none starts in between.
func (q *turnQueue) cancelAll() []*Turn {
	turns := q.all()
	for _, t := range slices.Backward(turns) {
		t.Cancel()
	}
	return turns
}
