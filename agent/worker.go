package agent

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/mcpservers"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/workspace"
)

// A worker is one model at work during a turn: the main agent, or a subagent.
type worker struct {
	turn     *Turn
	history  *history.History
	user     *ui.Channel
	subagent *instructions.Definition // nil for the main agent
	pipeline *pipeline.Pipeline
	builtin  *builtin.Session

	builtInTools []*tools.Tool   // all of them, bound to this worker
	tools        project.Toolset // those of the latest request

	quick        bool   // an inline edit
	firstMessage int    // requests leave out the messages before this one
	promptFacts  []fact // of the environment, as it was at the latest prompt
	denials      []string
	guard        guard
	stopBlocks   int // how often Stop hooks have sent the model back to work
}

func newWorker(t *Turn, h *history.History, user *ui.Channel, mode func() string) *worker {
	s, a := t.session, t.session.agent
	w := &worker{turn: t, history: h, user: user}
	w.pipeline = &pipeline.Pipeline{
		Files: a.Project.Files, Applier: a.applier, Changes: t.changes, Tell: s.Tell, User: user, Choices: s.Choices, Mode: mode, SwitchMode: t.switchMode,
		Env:         tools.Env{Seen: &h.Seen, Scratch: &s.Scratch, Jobs: &s.jobs, Services: &a.services},
		Diagnostics: a.Diagnostics, SavePrompts: &t.savePrompts, FolderInstructions: w.folderInstructions,
		JobsChanged: func() { s.emitJobs(true) },
	}
	w.pipeline.Hooks = newHookRunner(w)
	w.builtin = &builtin.Session{
		User: user, Files: a.Project.Files, Diagnostics: a.Diagnostics, UserFolder: a.Project.Dirs.Config, Todos: t.state.todos,
		Skills:    func() instructions.Definitions { return loadInstructions(s).Skills },
		Subagents: func() instructions.Definitions { return t.state.instructions(s).Subagents },
		NewSubagent: func(d *instructions.Definition, goal, callID string) builtin.Subagent {
			return newSubagent(t, d, goal, callID)
		},
		Editor: w.pipeline.Applier, Mode: mode, SwitchMode: t.switchMode,
		Commit: t.commitUnasked, DescribeStaging: s.describeStaging,
	}
	w.builtInTools = w.builtin.Tools()
	return w
}

func newMainWorker(t *Turn) *worker {
	w := newWorker(t, t.state.history, t.session.user, t.mode)
	w.builtin.Background = &t.background
	return w
}

// makeQuick turns the worker into one for an inline edit, which gets no earlier messages and waits for no diagnostics.
func (w *worker) makeQuick() {
	w.quick, w.firstMessage, w.pipeline.Diagnostics = true, len(w.history.Messages()), nil
	w.history.ForgetMentions()
}

// sent returns the messages that the worker's requests hold.
func (w *worker) sent() []*llm.Message { return w.history.Messages()[w.firstMessage:] }

func (w *worker) settings() *project.Settings { return w.turn.session.Choices.Settings() }

func (w *worker) mode() string { return w.pipeline.Mode() }

// chooseTools sets the tools of the next request.
func (w *worker) chooseTools() {
	all := w.settings().Toolset(w.builtInTools, mcpTools(w))
	all = slices.DeleteFunc(all, func(o project.Offer) bool {
		if w.quick {
			return o.Name != "edit_file" && o.Name != "apply_patch"
		}
		return w.subagent != nil && !builtin.SubagentMayUse(w.subagent, o.Tool)
	})
	w.tools = mcpservers.Defer(all, w.history.Messages())
	for i, o := range w.tools {
		// It stays callable, so that a model that tries it is told what to use instead.
		w.tools[i].Deferred = o.Deferred || o.NeedsLanguageServers && w.pipeline.Env.LanguageServers == nil
	}
}

// resolve finds the tool that a call names.
func (w *worker) resolve(set project.Toolset, call llm.Call) pipeline.Request {
	request := pipeline.Request{Call: call, Tool: set.Find(call.Name)}
	if request.Tool == nil {
		request.Err = w.settings().NotOffered(call.Name, set)
	}
	return request
}

// callOwn makes a call that no model asked for. It does not enter the history.
func (w *worker) callOwn(ctx context.Context, set project.Toolset, name, arguments string) *llm.Message {
	return w.pipeline.Run(ctx, w.resolve(set, llm.Call{ID: "own_" + rand.Text()[:8], Name: name, Arguments: arguments})).Result
}

// folderInstructions returns the AGENTS.md files above a path, and the rules for it, that this model has not been shown.
func (w *worker) folderInstructions(path string) []string {
	s := w.turn.session
	texts, problems := w.settings().Instructions().ForFile(w.turn.state.instructions(s), path, s.meter.usage().Window, w.history.FirstMention)
	warnOnce(s, problems)
	return texts
}

// loadInstructions reads a session's instruction files as they are now, and reports those that are broken.
func loadInstructions(s *Session) *instructions.Set {
	set := s.Choices.Settings().Instructions().Load()
	warnOnce(s, set.Problems)
	return set
}

func warnOnce(s *Session, problems []string) {
	for _, problem := range problems {
		s.user.WarnOnce("%s", problem)
	}
}

// commitUnasked applies a change that needs no approval, such as a saved memory. A closed file is
// written directly, since an editor would open it, and a plain one would leave it unsaved.
func (t *Turn) commitUnasked(ctx context.Context, change workspace.Change) error {
	a := t.session.agent
	applier := a.applier
	if _, open := a.Project.Files.Buffer(change.After.Path); !open {
		applier = workspace.Disk{}
	}
	_, err := t.changes.Commit(ctx, applier, []workspace.Change{change})
	return err
}

// A subagent is a worker that the task tool starts.
type subagent struct{ *worker }

func newSubagent(t *Turn, d *instructions.Definition, goal, callID string) subagent {
	mode := t.mode
	if d.ReadOnly {
		mode = func() string { return policy.ModePlan }
	}
	unstored := history.New(nil, func(store.Record) {})
	w := newWorker(t, unstored, t.session.user.ForSubagent(d.Name, callID), mode)
	w.subagent = d
	w.addPrompt(&llm.Message{Role: llm.User, Text: goal, Typed: goal})
	return subagent{w}
}

// Run adds each denial to the report, so that the main agent does not try the same itself.
func (s subagent) Run(ctx context.Context) (report string, err error) {
	defer pipeline.Recover(&err)
	report, err = s.loop(ctx)
	if len(s.denials) > 0 && ctx.Err() == nil {
		report += "\n\nThe user denied these calls; do not reach the same end another way:\n- " + strings.Join(s.denials, "\n- ")
	}
	return strings.TrimSpace(report), err
}

func (s subagent) CallsSoFar() (titles []string) {
	for _, m := range s.history.Messages() {
		for _, call := range m.Calls {
			titles = append(titles, pipeline.PlainTitle(call))
		}
	}
	return titles
}
