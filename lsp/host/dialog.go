package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/wire"
)

// The actions that the editor adds to the agent's choices.
const (
	showDiff      = "Show diff"
	anotherAnswer = "Another answer"
	saveFirst     = "Wait until I save" // for an editor whose dialog keeps the user from saving
)

// MaxTitle is the length, in characters, of the title of a button or a code action.
const MaxTitle = 120

// Dialogs shows the agent's questions. Each session has at most one that waits.
type Dialogs struct {
	client Client
	window *Window
	events *ui.Batcher

	mu      sync.Mutex
	count   int
	waiting []*Dialog // the oldest first
}

// A Dialog is a question that waits for its answer.
type Dialog struct {
	ui.Dialog
	ID       string
	titles   []string // the choices, as shown
	answered chan ui.Answer
	// coveredAt is when a document of this dialog took the place of the user's file, if one did.
	coveredAt atomic.Pointer[time.Time]
}

type dialogView struct {
	ID       string     `json:"id"`
	Kind     string     `json:"kind"`
	Message  string     `json:"message"`
	Heading  string     `json:"heading"`
	Detail   string     `json:"detail"`
	Covers   string     `json:"covers"`
	Choices  []string   `json:"choices"`
	FreeText bool       `json:"freeText"`
	Files    []fileView `json:"files"`
	Document uri.URI    `json:"document,omitempty"`
}

type messageRequest struct {
	Type     protocol.MessageType         `json:"type"`
	Message  string                       `json:"message"`
	Actions  []protocol.MessageActionItem `json:"actions"`
	PatchPal map[string]string            `json:"patchpal,omitempty"`
}

type fileView struct {
	URI     uri.URI  `json:"uri"`
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	From    string   `json:"from,omitempty"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
	Notes   []string `json:"notes,omitempty"`
	Before  string   `json:"before"`
	After   string   `json:"after"`
}

// ask waits for the first answer: from the editor's own dialog, or from patchpal.answer.
func (ds *Dialogs) ask(ctx context.Context, question ui.Dialog) (answer ui.Answer) {
	d := &Dialog{Dialog: question, titles: []string{}, answered: make(chan ui.Answer, 1)}
	for _, choice := range d.Choices {
		title, _ := Line(choice, MaxTitle)
		d.titles = append(d.titles, title)
	}
	ds.mu.Lock()
	ds.count++
	d.ID, ds.waiting = fmt.Sprint("dialog-", ds.count), append(ds.waiting, d)
	ds.mu.Unlock()

	ctx, cancel := context.WithCancel(ctx)
	var presenting sync.WaitGroup
	presenting.Go(func() { ds.present(ctx, d) })
	select {
	case answer = <-d.answered:
	case <-ctx.Done():
	}
	ds.mu.Lock()
	ds.waiting = slices.DeleteFunc(ds.waiting, func(other *Dialog) bool { return other == d })
	ds.mu.Unlock()
	cancel()
	presenting.Wait()
	ds.window.restoreView(ctx, d)
	if ds.client.Extended {
		ds.events.Add(ui.Event{Type: "settled", Session: d.Session, ID: d.ID, Text: answer.Choice})
	}
	return answer
}

// present shows a dialog until it has an answer, or cannot be shown.
func (ds *Dialogs) present(ctx context.Context, d *Dialog) {
	if d.Document != "" {
		ds.window.open(ctx, d.Document, false)
	}
	message := ds.introduce(ctx, d)
	actions := ds.Actions(d)
	if d.FreeText {
		actions = append(actions, anotherAnswer)
	}
	if d.AwaitsSave {
		actions = append(actions, saveFirst)
	}
	params := messageRequest{Type: protocol.MessageTypeInfo, Message: message}
	for _, title := range actions {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: title})
	}
	if ds.client.Extended {
		params.PatchPal = map[string]string{"id": d.ID}
	}

	for ctx.Err() == nil {
		var chosen struct{ Title string }
		err := ds.client.Call(ctx, protocol.MethodWindowShowMessageRequest, wire.StdJSON(params), &chosen)
		i := slices.Index(d.titles, chosen.Title)
		switch {
		case ctx.Err() != nil:
		case err != nil && d.AwaitsSave:
			ds.window.ShowMessage(protocol.MessageTypeWarning, "Save, or answer by a code action or patchpal.answer: "+message)
		case err != nil:
			ds.window.ShowMessage(protocol.MessageTypeWarning, "Answer by a code action or patchpal.answer: "+message)
		case i >= 0:
			d.End(ui.Answer{Choice: d.Choices[i]})
		case chosen.Title == showDiff && slices.Contains(actions, showDiff):
			ds.ShowDiff(ctx, d)
			continue
		case chosen.Title == saveFirst && d.AwaitsSave:
		case chosen.Title == anotherAnswer && d.FreeText:
			ds.askForText(ctx, d, message)
		default:
			d.End(ui.Answer{})
		}
		return
	}
}

// introduce returns a dialog's one line, after showing whatever does not fit on it.
func (ds *Dialogs) introduce(ctx context.Context, d *Dialog) string {
	text := d.Message
	if d.Covers != "" {
		text += " (Remembering covers " + d.Covers + ".)"
	}
	if d.Document != "" && !ds.client.Extended {
		text += " Save your edits before you answer." // such an editor may not report the document's text
	}
	message, whole := Line(text, maxLine)
	for i, title := range d.titles {
		whole = whole && title == d.Choices[i]
	}
	if !ds.client.Extended {
		if !whole {
			all := strings.Join(slices.Concat([]string{d.Message, d.Detail, d.Covers}, d.Choices), "\n\n")
			if path, err := ds.window.showForDialog(ctx, d, "request-*.txt", all); err == nil {
				message = "(Shown whole in the document " + Inert(path) + ") " + message
			}
		}
		return message
	}

	view := &dialogView{
		ID: d.ID, Kind: d.Kind, Heading: ui.Visible(cmp.Or(d.Heading, d.Message)), Detail: ui.Visible(d.Detail), Covers: ui.Visible(d.Covers),
		Choices: d.titles, FreeText: d.FreeText, Files: []fileView{},
	}
	if view.Message, _ = Line(d.Message, maxLine); view.Detail == "" && !whole {
		view.Detail = ui.Visible(d.Message)
	}
	if d.Document != "" {
		view.Document = uri.File(d.Document)
	}
	for _, c := range d.Changes {
		file := fileView{
			URI: ds.client.Documents.URI(c.Before.Path), Name: ui.Visible(c.Before.Name), Kind: c.Kind,
			Added: c.Added, Removed: c.Removed, Notes: c.Notes, Before: c.Before.Text, After: c.After.Text,
		}
		if c.Renames() {
			file.From, file.Name = file.Name, ui.Visible(c.After.Name)
		}
		view.Files = append(view.Files, file)
	}
	ds.events.Add(ui.Event{Type: "dialog", Session: d.Session, Agent: d.Agent, Dialog: view})
	ds.events.Flush()
	if !whole {
		message = "(Shown whole in the PatchPal view) " + message
	}
	return message
}

func (ds *Dialogs) askForText(ctx context.Context, d *Dialog, prompt string) {
	var reply struct{ Text string }
	if ds.client.Extended && ds.client.Call(ctx, "patchpal/input", wire.StdJSON(map[string]string{"id": d.ID, "prompt": prompt}), &reply) == nil {
		d.End(ui.Answer{Choice: reply.Text})
	} else if ctx.Err() == nil {
		ds.window.ShowMessage(protocol.MessageTypeInfo, "Send your answer with patchpal.answer or patchpal.run.")
	}
}
