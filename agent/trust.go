package agent

import (
	"context"
	"strings"
)

// offerTrust asks whether the project's settings may do more than tighten.
func (a *Agent) offerTrust(ctx context.Context, session string) error {
	s := a.setup.Load()
	a.configuring.Lock()
	declined := a.distrusted == s.ProjectDigest
	a.configuring.Unlock()
	if len(s.Withheld) == 0 || declined {
		return nil
	}
	const trust = "Trust"
	keys := strings.Join(s.Withheld, ", ")
	answer := a.ask(ctx, Dialog{
		Session: session, Kind: PermissionDialog, Choices: []string{trust, "Don't trust"}, Flag: "--trust",
		Message: "Trust this project's .patchpal/settings.json? It sets " + keys,
	})
	if answer.Choice == trust {
		defer a.Reload()
		return s.project.Trust(s.ProjectDigest)
	}
	if ctx.Err() == nil {
		a.configuring.Lock()
		a.distrusted = s.ProjectDigest
		a.configuring.Unlock()
		a.host.Emit(Event{Type: NoticeEvent, Session: session, Failed: true,
			Text: "The project is not trusted, so its settings for " + keys + " are ignored (--trust would use them)."})
	}
	return ctx.Err()
}
