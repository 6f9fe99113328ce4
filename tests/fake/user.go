package fake

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
)

// A Dialog is a window/showMessageRequest that waits for the user.
type Dialog struct {
	Message string
	Actions []struct{ Title string }

	chosen chan any
}

// Titles returns the dialog's actions.
func (d *Dialog) Titles() (titles []string) {
	for _, action := range d.Actions {
		titles = append(titles, action.Title)
	}
	return titles
}

// Choose clicks an action.
func (d *Dialog) Choose(title string) { d.chosen <- Object{"title": title} }

// Dismiss closes the dialog without a choice.
func (d *Dialog) Dismiss() { d.chosen <- nil }

func (e *Editor) showDialog(d Dialog) (any, error) {
	if e.NoDialogs {
		return nil, jsonrpc2.ErrMethodNotFound
	}
	d.chosen = make(chan any, 1)
	e.dialogs <- &d
	select {
	case choice := <-d.chosen:
		return choice, nil
	case <-e.closed:
		return nil, nil
	}
}

// AwaitDialog returns the next dialog.
func (e *Editor) AwaitDialog() *Dialog {
	e.t.Helper()
	select {
	case d := <-e.dialogs:
		return d
	case <-time.After(patience):
		e.t.Fatalf("no dialog came")
		return nil
	}
}

// An Outcome is the reply to patchpal.run with wait.
type Outcome struct {
	Session, Text, Stop, Error string
	Usage                      struct {
		Requests, Input, Cached, Output, Context, Window int
		Cost                                             *float64
	}
}

// A Turn is a prompt on its way.
type Turn struct {
	editor  *Editor
	done    chan struct{}
	outcome Outcome
	err     error
}

// Prompt sends a prompt and returns at once.
func (e *Editor) Prompt(text string) *Turn { return e.Run(Object{"prompt": text}) }

// Run sends patchpal.run with these arguments and returns at once.
func (e *Editor) Run(args Object) *Turn {
	turn := &Turn{editor: e, done: make(chan struct{})}
	args["wait"] = true
	go func() {
		defer close(turn.done)
		turn.err = e.Command("patchpal.run", args, &turn.outcome)
	}()
	return turn
}

// Wait returns how the turn ended. A dialog that the test did not expect fails it.
func (t *Turn) Wait() Outcome {
	t.editor.t.Helper()
	select {
	case d := <-t.editor.dialogs:
		t.editor.t.Fatalf("unexpected dialog: %s", d.Message)
	case <-t.done:
	}
	t.editor.Must(t.err)
	return t.outcome
}

// Attend passes each dialog to answer until the turn ends.
func (t *Turn) Attend(answer func(*Dialog)) Outcome {
	for {
		select {
		case d := <-t.editor.dialogs:
			answer(d)
		case <-t.done:
			return t.Wait()
		}
	}
}

// Done waits for a turn that must end well, and returns its answer.
func (t *Turn) Done() string {
	t.editor.t.Helper()
	outcome := t.Wait()
	if outcome.Stop != "done" {
		t.editor.t.Fatalf("the turn ended with %q: %s", outcome.Stop, outcome.Error)
	}
	return outcome.Text
}

// An Action is a code action.
type Action struct {
	Title, Kind string
	Command     struct {
		Command   string
		Arguments []Object
	}
}

// Actions returns the code actions for a range.
func (e *Editor) Actions(name string, r Range, diagnostics ...Object) (actions []Action) {
	e.t.Helper()
	params := Object{"textDocument": Object{"uri": e.URI(name)}, "range": r, "context": Object{"diagnostics": diagnostics}}
	e.Must(e.Call("textDocument/codeAction", params, &actions))
	return actions
}

// Action returns the code action whose title starts so.
func (e *Editor) Action(title, name string, r Range, diagnostics ...Object) Action {
	e.t.Helper()
	actions := e.Actions(name, r, diagnostics...)
	i := slices.IndexFunc(actions, func(a Action) bool { return strings.HasPrefix(a.Title, title) })
	if i < 0 {
		e.t.Fatalf("no code action starts with %q among %+v", title, actions)
	}
	return actions[i]
}

// Execute runs a code action's command.
func (e *Editor) Execute(a Action) {
	e.t.Helper()
	e.Must(e.Command(a.Command.Command, a.Command.Arguments[0], nil))
}

// An Event is one of patchpal/event.
type Event struct {
	Type, Session, Agent, ID, Name, Title, Text, Diff, Stop string
	Failed                                                  bool
	Turn                                                    int
	Todos, Status, Dialog, Files                            json.RawMessage
}

// Events returns the events so far that have one of these types, or all.
func (e *Editor) Events(types ...string) (events []Event) {
	for _, batch := range Received[struct{ Events []Event }](e, "patchpal/event") {
		for _, event := range batch.Events {
			if len(types) == 0 || slices.Contains(types, event.Type) {
				events = append(events, event)
			}
		}
	}
	return events
}

// Messages returns all that the user has been told in messages and notices, a line each.
func (e *Editor) Messages() string {
	var lines []string
	for _, m := range Received[struct{ Message string }](e, "window/showMessage") {
		lines = append(lines, m.Message)
	}
	for _, notice := range e.Events("notice") {
		lines = append(lines, notice.Text)
	}
	return strings.Join(lines, "\n")
}

// AwaitMessage waits until the user has been told something.
func (e *Editor) AwaitMessage(part string) {
	e.t.Helper()
	e.Await("a message with "+part, func() bool { return strings.Contains(e.Messages(), part) })
}

// Shown returns the text of each document that the server has opened.
func (e *Editor) Shown() (texts []string) {
	for _, shown := range Received[struct{ URI string }](e, "window/showDocument") {
		texts = append(texts, e.Disk(pathOf(shown.URI)))
	}
	return texts
}
