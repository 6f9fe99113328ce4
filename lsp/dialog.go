package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/wire"
)

// The actions that the editor adds to the agent's choices.
const (
	showDiff      = "Show diff"
	anotherAnswer = "Another answer"
	saveFirst     = "Wait until I save" // for an editor whose dialog keeps the user from saving
)

// maxChoice is the length of a button's title, in characters.
const maxChoice = 120

// dialogs holds the one dialog that waits.
type dialogs struct {
	mu      sync.Mutex
	count   int
	waiting *dialog
}

type dialog struct {
	agent.Dialog
	id       string
	titles   []string // the choices, as shown
	answered chan agent.Answer
}

type dialogView struct {
	ID       string     `json:"id"`
	Kind     string     `json:"kind"`
	Message  string     `json:"message"`
	Detail   string     `json:"detail"`
	Covers   string     `json:"covers"`
	Choices  []string   `json:"choices"`
	FreeText bool       `json:"freeText"`
	Files    []fileView `json:"files"`
}

type messageRequest struct {
	Type     protocol.MessageType         `json:"type"`
	Message  string                       `json:"message"`
	Actions  []protocol.MessageActionItem `json:"actions"`
	PatchPal map[string]string            `json:"patchpal,omitempty"`
}

type fileView struct {
	URI    uri.URI `json:"uri"`
	Name   string  `json:"name"`
	Before string  `json:"before"`
	After  string  `json:"after"`
}

func (ds *dialogs) current() *dialog {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return ds.waiting
}

// settle gives the dialog its answer, unless it has one.
func (d *dialog) settle(answer agent.Answer) {
	select {
	case d.answered <- answer:
	default:
	}
}

// ask waits for the first answer: from the editor's own dialog, or from patchpal.answer.
func (s *server) ask(ctx context.Context, question agent.Dialog) (answer agent.Answer) {
	d := &dialog{Dialog: question, titles: []string{}, answered: make(chan agent.Answer, 1)}
	for _, choice := range d.Choices {
		title, _ := line(choice, maxChoice)
		d.titles = append(d.titles, title)
	}
	ds := &s.dialogs
	ds.mu.Lock()
	ds.count++
	d.id, ds.waiting = fmt.Sprint("dialog-", ds.count), d
	ds.mu.Unlock()

	ctx, cancel := context.WithCancel(ctx)
	var presenting sync.WaitGroup
	presenting.Go(func() { s.present(ctx, d) })
	select {
	case answer = <-d.answered:
	case <-ctx.Done():
	}
	ds.mu.Lock()
	ds.waiting = nil
	ds.mu.Unlock()
	cancel()
	presenting.Wait()
	s.emit(agent.Event{Type: "settled", Session: d.Session, ID: d.id, Text: answer.Choice})
	return answer
}

// answers returns the titles that patchpal.answer takes for a dialog.
func (s *server) answers(d *dialog) []string {
	if d.Kind == agent.EditDialog && !s.client.extended {
		return append(slices.Clone(d.titles), showDiff)
	}
	return slices.Clone(d.titles)
}

// present shows a dialog until it has an answer, or cannot be shown.
func (s *server) present(ctx context.Context, d *dialog) {
	message := s.introduce(ctx, d)
	actions := s.answers(d)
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
	if s.client.extended {
		params.PatchPal = map[string]string{"id": d.id}
	}

	for ctx.Err() == nil {
		var chosen struct{ Title string }
		err := s.call(ctx, protocol.MethodWindowShowMessageRequest, wire.StdJSON(params), &chosen)
		i := slices.Index(d.titles, chosen.Title)
		switch {
		case ctx.Err() != nil:
		case err != nil && d.AwaitsSave:
			s.showMessage(protocol.MessageTypeWarning, "Save, or answer by a code action or patchpal.answer: "+message)
		case err != nil:
			s.showMessage(protocol.MessageTypeWarning, "Answer by a code action or patchpal.answer: "+message)
		case i >= 0:
			d.settle(agent.Answer{Choice: d.Choices[i]})
		case chosen.Title == showDiff && slices.Contains(actions, showDiff):
			s.showDetail(ctx, d)
			continue
		case chosen.Title == saveFirst && d.AwaitsSave:
		case chosen.Title == anotherAnswer && d.FreeText:
			s.askForText(ctx, d, message)
		default:
			d.settle(agent.Answer{})
		}
		return
	}
}

// introduce returns a dialog's one line, after showing whatever does not fit on it.
func (s *server) introduce(ctx context.Context, d *dialog) string {
	text := d.Message
	if d.Covers != "" {
		text += " (Remembering covers " + d.Covers + ".)"
	}
	message, whole := line(text, maxLine)
	for i, title := range d.titles {
		whole = whole && title == d.Choices[i]
	}
	if !s.client.extended {
		if !whole {
			all := strings.Join(slices.Concat([]string{d.Message, d.Detail, d.Covers}, d.Choices), "\n\n")
			if path, err := s.showDocument(ctx, "request-*.txt", all); err == nil {
				message = "(Shown whole in the document " + inert(path) + ") " + message
			}
		}
		return message
	}

	view := &dialogView{
		ID: d.id, Kind: d.Kind, Detail: agent.Visible(d.Detail), Covers: agent.Visible(d.Covers),
		Choices: d.titles, FreeText: d.FreeText, Files: []fileView{},
	}
	if view.Message, _ = line(d.Message, maxLine); view.Detail == "" && !whole {
		view.Detail = agent.Visible(d.Message)
	}
	for _, c := range d.Changes {
		view.Files = append(view.Files, fileView{s.documents.URI(c.Before.Path), agent.Visible(c.Before.Name), c.Before.Text, c.After.Text})
	}
	s.events.add(event{Event: agent.Event{Type: "dialog", Session: d.Session, Agent: d.Agent}, Dialog: view})
	s.flush()
	if !whole {
		message = "(Shown whole in the PatchPal view) " + message
	}
	return message
}

func (s *server) showDetail(ctx context.Context, d *dialog) {
	if _, err := s.showDocument(ctx, "change-*.diff", d.Detail); err != nil {
		s.showMessage(protocol.MessageTypeError, "The diff could not be shown: "+err.Error())
	}
}

func (s *server) askForText(ctx context.Context, d *dialog, prompt string) {
	var reply struct{ Text string }
	if s.client.extended && s.call(ctx, "patchpal/input", wire.StdJSON(map[string]string{"id": d.id, "prompt": prompt}), &reply) == nil {
		d.settle(agent.Answer{Choice: reply.Text})
	} else if ctx.Err() == nil {
		s.showMessage(protocol.MessageTypeInfo, "Send your answer with patchpal.answer or patchpal.run.")
	}
}
