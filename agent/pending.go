package agent

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// pendingPrompts shows and stores the prompts that the user has sent and the model has not got yet.
type pendingPrompts struct {
	mu     sync.Mutex // held while the list is sent, so that an older one never follows a newer
	unsent []Prompt   // from before a restart; they wait until the user sends or removes them
	shown  []string   // the ids in the list that was last sent
}

func newPromptID() string { return "prompt-" + rand.Text()[:10] }

func (p *pendingPrompts) restore(stored json.RawMessage) {
	_ = json.Unmarshal(stored, &p.unsent) // a session from before there was a queue has none
	for _, prompt := range p.unsent {
		p.shown = append(p.shown, prompt.ID)
	}
}

// updatePending sends and stores the list of pending prompts, if it has changed or always is set.
func (s *Session) updatePending(always bool) {
	if s.agent.work.ctx.Err() != nil {
		return // what waits when the editor exits stays stored, and is offered at the next start
	}
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	prompts, ids, views := []Prompt{}, []string(nil), []ui.Pending(nil)
	add := func(state string, waiting ...Prompt) {
		for _, p := range waiting {
			prompts, ids = append(prompts, p), append(ids, p.ID)
			views = append(views, ui.Pending{ID: p.ID, State: state, Text: p.Text, Focus: s.describePlace(p.Focus), Images: len(p.Images)})
		}
	}
	for i, t := range s.turns.all() {
		if i > 0 && t.prompt.ID != "" && t.ctx.Err() == nil {
			add(ui.Queued, t.prompt)
		}
		add(ui.Steering, t.steering.waiting()...)
	}
	add(ui.Unsent, s.pending.unsent...)
	changed := !slices.Equal(ids, s.pending.shown)
	if changed {
		encoded, _ := json.Marshal(prompts) // a prompt has only strings, numbers and bytes
		s.recordLazily(store.Record{Pending: encoded})
	}
	if s.pending.shown = ids; changed || always && len(ids) > 0 {
		s.user.Emit(Event{Type: ui.PendingEvent, Pending: views})
	}
}

// TakePending removes a pending prompt, and returns it.
func (s *Session) TakePending(id string) (Prompt, error) {
	defer s.updatePending(false)
	if p, found := s.turns.withdraw(id); found {
		return p, nil
	}
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	p, found := takePrompt(&s.pending.unsent, id)
	if !found {
		return p, errors.New("that message is not pending; the model may have it already")
	}
	return p, nil
}

func takePrompt(list *[]Prompt, id string) (Prompt, bool) {
	i := slices.IndexFunc(*list, func(p Prompt) bool { return p.ID == id })
	if i < 0 {
		return Prompt{}, false
	}
	p := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return p, true
}
