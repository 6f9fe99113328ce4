// Package agent runs conversations: it asks the model, takes each tool call
// through one pipeline, and keeps the history. It knows nothing of LSP or of
// terminals; a Host and a workspace.Applier stand for them.
//
// A prompt goes from session.go through turn.go and converse.go to loop.go. Each
// call of a reply goes from calls.go through pipeline.go, approve.go and edit.go
// to report.go. The tools that act on a session are in tool_*.go.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// Options configure an Agent. The zero value works on the current directory
// with the user's settings, and refuses whatever would need a dialog.
type Options struct {
	// Root is the project's folder. Workspace, if set, takes its place.
	Root      string
	Workspace *workspace.Workspace
	// Tools, if not nil, are the only tools that the model gets.
	Tools []string
	// Flags override every other source of settings.
	Flags config.Flags
	// Editor holds the settings that an editor sent.
	Editor  json.RawMessage
	Host    Host
	Applier workspace.Applier
	Getenv  func(string) string
}

// An Agent serves one project. It is safe for concurrent use.
type Agent struct {
	files       *workspace.Workspace
	host        Host
	applier     workspace.Applier
	getenv      func(string) string
	dirs        config.Dirs
	services    tools.Services
	models      models
	servers     mcpServers
	diagnostics diagnostics
	setup       atomic.Pointer[setup]
	asking      slowLock // held while a dialog waits

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	prune   sync.Once
	closing sync.Once

	configuring  sync.Mutex // guards the next four
	flags        config.Flags
	editor       json.RawMessage
	resumedModel string
	distrusted   string // digest of the project settings that the user declined

	mu       sync.Mutex
	sessions map[string]*Session
	current  *Session
}

// New returns an agent. It reads the settings, and reaches no model until it is prompted.
func New(options Options) *Agent {
	a := &Agent{
		files: options.Workspace, host: options.Host, applier: options.Applier, getenv: options.Getenv,
		flags: options.Flags, editor: options.Editor,
		asking: make(slowLock, 1), models: models{opening: make(slowLock, 1)}, sessions: map[string]*Session{},
	}
	if a.files == nil {
		a.files = workspace.New(options.Root)
	}
	if a.host == nil {
		a.host = unattended{}
	}
	if a.applier == nil {
		a.applier = workspace.Disk{}
	}
	if a.getenv == nil {
		a.getenv = os.Getenv
	}
	if options.Tools != nil {
		setToolFlags(&a.flags, options.Tools)
	}
	a.dirs = config.Locate(a.getenv)
	a.life, a.end = context.WithCancel(context.Background())
	a.Reload()
	return a
}

// Run takes one prompt to its end in the current conversation, and returns the answer.
func (a *Agent) Run(ctx context.Context, prompt string) (string, error) {
	session, err := a.Session("")
	if err != nil {
		return "", err
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	turn, _ := session.Send(Prompt{Text: prompt, Queue: true})
	defer context.AfterFunc(ctx, turn.Cancel)()
	switch outcome := turn.Wait(); outcome.Stop {
	case Done:
		return outcome.Text, nil
	case Cancelled:
		return outcome.Text, cmp.Or(ctx.Err(), context.Canceled)
	default:
		return outcome.Text, errors.New(outcome.Error)
	}
}

// Scratch returns the private folder for long output.
func (a *Agent) Scratch() *workspace.Scratch { return &a.services.Scratch }

// Close cancels every turn, ends every child process, and waits for them.
// A Host must therefore not call it from Ask or Emit.
func (a *Agent) Close() { a.closing.Do(a.close) }

func (a *Agent) close() {
	a.mu.Lock()
	a.end()
	a.mu.Unlock()
	a.workers.Wait()
	var children sync.WaitGroup
	children.Go(a.servers.close)
	children.Go(a.models.close)
	a.services.Close()
	children.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.sessions {
		s.log.Close()
	}
}

// spawn runs work on a goroutine that Close waits for. After Close it runs it
// at once, where it finds its context cancelled.
func (a *Agent) spawn(work func()) {
	a.mu.Lock()
	open := a.life.Err() == nil
	if open {
		a.workers.Go(work)
	}
	a.mu.Unlock()
	if !open {
		work()
	}
}

func (a *Agent) project() *store.Project { return a.setup.Load().project }

// View returns a tool's environment for the editor's own requests, such as
// workspace symbols, whose results reach no model.
func (a *Agent) View() *tools.Env {
	inside := func(n *need.Need) bool { return n.Kind == need.Read && !n.Outside }
	return &tools.Env{Files: a.files.View(inside), Permits: inside, Services: &a.services}
}

// tidy does the housekeeping that should not delay an answer.
func (a *Agent) tidy() {
	a.prune.Do(func() { _ = a.project().Prune() }) // what stays now goes the next time
	a.mu.Lock()
	sessions := a.openSessions("")
	a.mu.Unlock()
	if !slices.ContainsFunc(sessions, (*Session).Busy) {
		for _, model := range a.models.takeRetired() {
			model.Close()
		}
	}
}
