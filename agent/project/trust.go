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
	keys := strings.Join(s.Withheld, ", ")
	question := "Trust this project's " + names[0] + "? It sets " + keys
	if last := len(names) - 1; last > 0 {
		question = "Trust this project's " + strings.Join(names[:last], ", ") + " and " + names[last] + "? They set " + keys
	}
	answer := user.Ask(ctx, ui.Dialog{
		Kind: ui.PermissionDialog, Choices: []string{ui.Trust, "Don't trust"}, Flag: "--trust",
		Message: question,
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case answer.Choice != ui.Trust:
		p.decline(s.Untrusted)
		user.Warn("The project is not trusted, so its settings for %s are ignored (--trust would use them).", keys)
		return nil
	}
	defer p.Reload()
	// Trust is kept with the folder of each file, so that it holds wherever in the repository the agent is started.
	for _, file := range s.Untrusted {
		if state := store.Open(p.Dirs.State, file.Folder); file.OtherName == "" {
			err = errors.Join(err, state.Trust(file.Digest))
		} else {
			err = errors.Join(err, state.TrustFile(file.OtherName, file.Digest))
		}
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
