package agent

import "context"

// ask shows a dialog once no other waits.
func (a *Agent) ask(ctx context.Context, d Dialog) (answer Answer) {
	a.asking.hold(ctx, func() { answer = a.askNow(ctx, d) })
	return answer
}

// askNow needs a.asking. An answer that comes after a cancellation does not count.
func (a *Agent) askNow(ctx context.Context, d Dialog) Answer {
	if answer := a.host.Ask(ctx, d); ctx.Err() == nil {
		return answer
	}
	return Answer{}
}

// ask shows a dialog in the name of whoever made the call.
func (c *conversation) ask(ctx context.Context, d Dialog) Answer {
	return c.turn.agent.ask(ctx, c.signed(d))
}

func (c *conversation) signed(d Dialog) Dialog {
	d.Session, d.Agent = c.turn.session.ID, c.speaker()
	if d.Agent != "" {
		d.Message = "Subagent " + d.Agent + " asks: " + d.Message
	}
	return d
}

// A slowLock is a mutex that may be held for minutes, so the wait for it can be cancelled.
type slowLock chan struct{}

// hold runs work under the lock, unless ctx ends first.
func (l slowLock) hold(ctx context.Context, work func()) {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
		work()
	case <-ctx.Done():
	}
}
