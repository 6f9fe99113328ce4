package project

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// OfferTrust asks, in one dialog, whether the project's own settings may do more than
// tighten the user's.
func (p *Project) OfferTrust(ctx context.Context, s *Settings, user *ui.Channel) (err error) {
	if len(s.Withheld) == 0 || p.hasDeclined(s.Untrusted) {
		return nil
	}
	var names []string
	for _, file := range s.Untrusted {
		name, _ := filepath.Rel(p.Files.Root(), file.Path)
		names = append(names, filepath.ToSlash(name))
	}
	const trust = "Trust"
	keys := strings.Join(s.Withheld, ", ")
	answer := user.Ask(ctx, ui.Dialog{
		Kind: ui.PermissionDialog, Choices: []string{trust, "Don't trust"}, Flag: "--trust",
		Message: "Trust this project's " + strings.Join(names, " and ") + "? It sets " + keys,
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case answer.Choice != trust:
		p.decline(s.Untrusted)
		user.Warn("The project is not trusted, so its settings for %s are ignored (--trust would use them).", keys)
		return nil
	}
	defer p.Reload()
	// Trust is kept with the folder of each file, so that it holds wherever in the repository the agent is started.
	for _, file := range s.Untrusted {
		err = errors.Join(err, store.Open(p.Dirs.State, file.Folder).Trust(file.Digest))
	}
	return err
}

func (p *Project) hasDeclined(files []config.ProjectFile) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !slices.ContainsFunc(files, func(file config.ProjectFile) bool { return !slices.Contains(p.declined, file.Digest) })
}

func (p *Project) decline(files []config.ProjectFile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range files {
		p.declined = append(p.declined, file.Digest)
	}
}
