package agent

import (
	"slices"
	"sync"
)

// steering holds the prompts that the user sends to a turn while it runs, until its next request.
type steering struct {
	arrived chan struct{} // holds a value while prompts wait

	mu      sync.Mutex
	prompts []Prompt
	closed  bool
}

// offer reports whether the turn takes the prompt.
func (s *steering) offer(p Prompt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if s.prompts = append(s.prompts, p); len(s.prompts) == 1 {
		s.arrived <- struct{}{}
	}
	return true
}

// take returns the prompts that wait. If there are none and closeIfEmpty is set, no more are
// accepted. Both happen in one step, so that no prompt slips in just as a turn ends.
func (s *steering) take(closeIfEmpty bool) []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompts := s.prompts
	s.prompts = nil
	s.clearArrived()
	s.closed = s.closed || closeIfEmpty && len(prompts) == 0
	return prompts
}

func (s *steering) waiting() []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// withdraw takes out one prompt, if it still waits.
func (s *steering) withdraw(id string) (Prompt, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, found := takePrompt(&s.prompts, id)
	if len(s.prompts) == 0 {
		s.clearArrived()
	}
	return p, found
}

func (s *steering) clearArrived() {
	select {
	case <-s.arrived:
	default:
	}
}
