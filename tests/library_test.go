package tests

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// listener is a host that hears events and denies all.
type listener func(ui.Event)

func (l listener) Emit(e ui.Event)                        { l(e) }
func (listener) Ask(context.Context, ui.Dialog) ui.Answer { return ui.Answer{} }

func (p *project) newAgent(hear listener) *agent.Agent {
	env := maps.Clone(p.env)
	if hear == nil {
		hear = func(ui.Event) {}
	}
	a := agent.New(agent.Options{Root: p.root, Host: hear, Getenv: func(name string) string { return env[name] }})
	p.t.Cleanup(a.Close)
	return a
}

func sessionOf(t *testing.T, a *agent.Agent, id string) *agent.Session {
	s, err := a.Session(id)
	must(t, err)
	return s
}

func prompted(s *agent.Session, text string) *agent.Turn {
	turn, _ := s.Send(agent.Prompt{Text: text, Queue: true})
	return turn
}

// promptly fails a test whose work waits for something that never comes.
func promptly(t *testing.T, what string, work func()) {
	t.Helper()
	ended := make(chan struct{})
	go func() { work(); close(ended) }()
	select {
	case <-ended:
	case <-time.After(30 * time.Second):
		t.Fatalf("%s hangs", what)
	}
}

func TestAtItsEndEventATurnIsOver(t *testing.T) {
	t.Parallel()
	var s *agent.Session
	busy := true
	a := newProject(t, nil, done).newAgent(func(e ui.Event) {
		if e.Type == ui.EndEvent {
			busy = s.Busy()
		}
	})
	s = sessionOf(t, a, "")
	prompted(s, "go").Wait()
	equal(t, "busy, so that an undo would be refused", busy, false)
}

func TestAWaitingTurnIsCancelledAtOnceAndKeepsTheOrder(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, nil, llmtest.Gate(gate, say("First.")), say("Third."))
	s := sessionOf(t, p.newAgent(nil), "")
	prompted(s, "one")
	second, third := prompted(s, "two"), prompted(s, "three")
	second.Cancel()
	promptly(t, "the cancelled turn", func() { equal(t, "stop", second.Wait().Stop, agent.Cancelled) })
	close(gate)
	equal(t, "answer", third.Wait().Text, "Third.")
	contains(t, p.told(), "First.")
}

func TestAReplacedSessionStillWorksAndIsStored(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, done, done)
	a := p.newAgent(nil)
	old := sessionOf(t, a, "")
	prompted(old, "before").Wait()
	sessionOf(t, a, agent.NewSession).MakeCurrent()
	prompted(old, "afterwards").Wait()
	a.Close()

	_, err := a.Session(old.ID[:11] + "x")
	fails(t, err, "closed")
	prompted(sessionOf(t, p.newAgent(nil), old.ID), "resumed").Wait()
	contains(t, p.told(), "before", "afterwards")
}

func TestASessionThatWasLeftWhileBusyIsLetGoAtItsEnd(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, nil, llmtest.Gate(gate, done))
	a := p.newAgent(nil)
	left := sessionOf(t, a, "")
	turn := prompted(left, "go")
	sessionOf(t, a, agent.NewSession).MakeCurrent()
	close(gate)
	turn.Wait()
	equal(t, "the id in another editor", p.open(fake.Ours, nil).sessions(object{"open": left.ID}).Current, left.ID)
}

func TestANoteDuringTheLastReplyComesBeforeTheNextPromptAndIsStored(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, nil, llmtest.Gate(gate, done), done)
	a := p.newAgent(nil)
	s := sessionOf(t, a, "")
	turn := prompted(s, "go")
	p.model.Await(1)
	s.Tell("THE NOTE")
	close(gate)
	turn.Wait()
	a.Close()
	prompted(sessionOf(t, p.newAgent(nil), s.ID), "next").Wait()
	contains(t, p.told(), "THE NOTE\nnext")
}

func TestUnderAnyRaceEachPromptIsSentOrShownAsDropped(t *testing.T) {
	t.Parallel()
	const users, each = 4, 25
	p := newProject(t, nil)
	for range 2 * users * each {
		p.model.Add(done)
	}
	var mu sync.Mutex
	notices, running := "", 0
	s := sessionOf(t, p.newAgent(func(e ui.Event) {
		mu.Lock()
		defer mu.Unlock()
		switch e.Type {
		case ui.NoticeEvent:
			notices += e.Text
		case ui.StartEvent:
			running++
			equal(t, "turns at once", running, 1)
		case ui.EndEvent:
			running--
		}
	}), "")
	var all sync.WaitGroup
	for user := range users {
		all.Go(func() {
			for i := range each {
				turn, _ := s.Send(agent.Prompt{Text: fmt.Sprintf("<%d.%d>", user, i), Queue: i%3 == 0})
				switch (user + i) % 7 {
				case 0:
					s.Cancel()()
				case 1:
					turn.Cancel()
				case 2:
					s.Tell("a note")
				default:
					turn.Wait()
				}
			}
		})
	}
	promptly(t, "the session", all.Wait)
	equal(t, "stop", prompted(s, "last").Wait().Stop, agent.Done)
	told := ""
	for _, r := range p.model.Requests() { // that of a cancelled turn may arrive late
		if last := r.Messages[len(r.Messages)-1]; strings.HasSuffix(last.Text, "last") {
			told = fmt.Sprint(r.Messages)
		}
	}
	for i := range users * each {
		prompt := fmt.Sprintf("<%d.%d>", i/each, i%each)
		equal(t, "uses of "+prompt, strings.Count(told+notices, prompt), 1)
	}
}
