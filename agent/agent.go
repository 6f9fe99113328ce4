// Package agent runs sessions. A session takes prompts, and each becomes a turn, in which a
// worker asks the model and passes its tool calls to package pipeline. The package knows
// nothing of LSP or of terminals: a Host and a workspace.Applier stand for them.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/agent/mcpservers"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/workspace"
)

// The types that a program needs in order to write its own host.
type (
	Host   = ui.Host
	Event  = ui.Event
	Dialog = ui.Dialog
	Answer = ui.Answer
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
	Editor json.RawMessage

	Host Host
	// Applier puts changes where the user sees them. Nil is the disk. With another, the model is told that the
	// user is in an editor, and the host should report the user's own saves to Changes.Saved.
	Applier workspace.Applier
	// HidesSaves is set for an editor that cannot report the user's saves.
	HidesSaves bool
	// LanguageServers, if set, are those of the user's editor.
	LanguageServers semantic.Servers
	// OnReview is told of files whose pending changes may have changed. It must not block.
	OnReview func(paths []string)
	Getenv   func(string) string
}

// An Agent serves one project, with any number of sessions. It is safe for concurrent use.
type Agent struct {
	Project *project.Project
	// Changes is the record of all that the agent has changed.
	Changes *changes.Record
	// Diagnostics takes the reports of the editor's other language servers.
	Diagnostics *diagnostics.Store
	// MCP holds the connections to the MCP servers of the settings.
	MCP *mcpservers.Servers

	host     Host
	inEditor bool
	applier  workspace.Applier
	services tools.Services
	models   modelPool
	sessions sessionList
	work     *workGroup
	pruning  sync.Once
	closing  sync.Once
}

// New returns an agent. It reaches no model until it is prompted.
func New(options Options) *Agent {
	if options.Workspace == nil {
		options.Workspace = workspace.New(options.Root)
	}
	if options.Host == nil {
		options.Host = ui.Nobody{}
	}
	inEditor := options.Applier != nil
	if !inEditor {
		options.Applier = workspace.Disk{}
	}
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Tools != nil {
		options.Flags = options.Flags.WithTools(options.Tools)
	}
	a := &Agent{
		Project:     project.New(options.Workspace, options.Getenv, options.Flags, options.Editor),
		Diagnostics: diagnostics.NewStore(options.Workspace),
		host:        options.Host, applier: options.Applier, inEditor: inEditor, work: newWorkGroup(),
	}
	a.services.LanguageServers = options.LanguageServers
	dirs := a.Project.Dirs
	a.Changes = changes.New(changes.Options{
		Files: options.Workspace, Applier: options.Applier, Stores: a.Project.Stores, Editor: inEditor && !options.HidesSaves, OnChange: options.OnReview,
		Index: &a.services.Search, Exclude: []string{dirs.State, dirs.Cache}, Limits: snapshot.DefaultLimits,
		Warn: func(text string) { a.Current().user.Warn("%s", text) },
	})
	if options.LanguageServers != nil {
		a.Changes.OnStep = options.LanguageServers.ChangedOnDisk
	}
	// The servers outlive the session that started them.
	a.MCP = mcpservers.New(a.Project, func(problem string) { a.Current().user.Warn("%s", problem) })
	return a
}

// Run takes one prompt to its end in the current session, and returns the answer.
func (a *Agent) Run(ctx context.Context, prompt string) (string, error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	turn, _ := a.Current().Send(Prompt{Text: prompt, Queue: true})
	defer context.AfterFunc(ctx, turn.Cancel)()
	outcome := turn.Wait()
	if outcome.Stop == Cancelled {
		return outcome.Text, cmp.Or(ctx.Err(), context.Canceled)
	}
	return outcome.Text, outcome.Err()
}

// View returns a tool's environment for the editor's own requests, such as workspace
// symbols. Their results reach no model, so it reads any file of the workspace.
func (a *Agent) View() *tools.Env {
	inside := func(n *need.Need) bool { return n.Kind == need.Read && !n.Outside }
	return &tools.Env{Files: a.Project.Files.View(inside), Permits: inside, Services: &a.services}
}

// Close cancels every turn, ends every child process, and waits for them.
// A Host must therefore not call it from Ask or Emit.
func (a *Agent) Close() {
	a.closing.Do(func() {
		a.work.close()
		var children sync.WaitGroup
		children.Go(a.MCP.Close)
		children.Go(a.models.close)
		a.services.Close()
		for _, s := range a.sessions.all() {
			children.Go(s.close)
		}
		children.Wait()
		a.Changes.Close()
	})
}

// afterTurn does the housekeeping that should not delay an answer.
func (a *Agent) afterTurn() {
	a.pruning.Do(func() { _ = a.Project.Store().Prune() }) // what stays now goes the next time
	a.models.closeUnused()
}

var errClosed = errors.New("the agent is closed")

// A workGroup owns the agent's goroutines.
type workGroup struct {
	ctx    context.Context // ends when the agent is closed
	cancel context.CancelFunc

	mu      sync.Mutex // keeps run from adding to running while close waits for it
	running sync.WaitGroup
}

func newWorkGroup() *workGroup {
	g := &workGroup{}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// run starts work on a goroutine that close waits for. After close it runs the work
// at once, which then finds its context cancelled.
func (g *workGroup) run(work func()) {
	g.mu.Lock()
	open := g.ctx.Err() == nil
	if open {
		g.running.Go(work)
	}
	g.mu.Unlock()
	if !open {
		work()
	}
}

func (g *workGroup) close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}
