package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/ui"
)

// progressWait bounds the wait for a client to accept a progress token.
const progressWait = 2 * time.Second

// Progress shows each running turn through $/progress.
type Progress struct {
	client Client

	mu     sync.Mutex
	tokens int
	turns  map[string]*turnProgress // by session
}

type turnProgress struct {
	token   string
	titles  chan string
	stopped chan struct{}
}

func (p *Progress) report(e ui.Event) {
	// A replay runs on the read loop, where the client's answer to a new progress token could not be read.
	if !p.client.Progress || e.Replayed || e.Type != ui.StartEvent && e.Type != ui.CallEvent && e.Type != ui.EndEvent {
		return
	}
	p.mu.Lock()
	turn := p.turns[e.Session]
	switch {
	case e.Type == ui.StartEvent:
		p.tokens++
		turn = &turnProgress{token: fmt.Sprint("patchpal-", p.tokens), titles: make(chan string, 16), stopped: make(chan struct{})}
		p.turns[e.Session] = turn
		go p.show(turn) // the turn's end waits for it
	case turn == nil:
	case e.Type == ui.CallEvent:
		select {
		case turn.titles <- e.Title:
		default: // the editor is behind, and can do without this title
		}
	default:
		delete(p.turns, e.Session)
		close(turn.titles)
		defer func() { <-turn.stopped }()
	}
	p.mu.Unlock()
}

func (p *Progress) show(turn *turnProgress) {
	defer close(turn.stopped)
	token := protocol.String(turn.token)
	ctx, cancel := context.WithTimeout(context.Background(), progressWait)
	defer cancel()
	if p.client.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: token}, nil) != nil {
		return
	}
	send := func(value any) {
		data, _ := protocol.Marshal(value)
		p.client.Notify(protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: data})
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "PatchPal", Cancellable: new(true)})
	for title := range turn.titles {
		send(&protocol.WorkDoneProgressReport{Kind: "report", Message: new(Inert(title))})
	}
	send(&protocol.WorkDoneProgressEnd{Kind: "end"})
}

// SessionOf returns the session whose running turn has a progress token, or "".
func (p *Progress) SessionOf(token any) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for session, turn := range p.turns {
		if token == turn.token {
			return session
		}
	}
	return ""
}
