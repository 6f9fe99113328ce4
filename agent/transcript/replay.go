package transcript

import (
	"encoding/json"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// Replay sends the host all that the user has seen of a session, for a chat that starts empty.
// read returns the session's records, and whether the last turn in them is still running.
func (t *Transcript) Replay(session string, read func() (records []store.Record, running bool, err error)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	records, running, err := read()
	if err != nil {
		return err
	}
	events := append([]ui.Event{{Type: ui.SessionEvent}}, endInterruptedTurns(eventsOf(records), running)...)
	for id, text := range t.output {
		events = append(events, ui.Event{Type: ui.OutputEvent, ID: id, Text: text})
	}
	for _, part := range t.reply {
		events = append(events, part.joined())
	}
	for _, e := range events {
		e.Session, e.Replayed = session, true
		t.host.Emit(e)
	}
	return nil
}

// eventsOf returns the stored events. Version 0.1 stored none, so for the part of a session
// that it wrote they are made from the messages, also those that a compaction has replaced since.
func eventsOf(records []store.Record) (events []ui.Event) {
	hasEvents, turns, startsTurn := false, 0, false
	for _, r := range records {
		var stored ui.Event
		switch {
		case r.Event != nil && json.Unmarshal(r.Event, &stored) == nil:
			hasEvents, events = true, append(events, stored)
		case hasEvents:
		case r.Turn == "start":
			turns, startsTurn = turns+1, true
		case r.Turn == "end":
			events = append(events, ui.Event{Type: ui.EndEvent, Stop: "done"})
		case r.Message != nil && r.Message.Role == llm.User && startsTurn:
			events = append(events, ui.Event{Type: ui.UserEvent, Text: r.Message.Typed, Images: r.Message.Images, Turn: turns}, ui.Event{Type: ui.StartEvent})
			startsTurn = false
		case r.Message != nil:
			events = append(events, eventsOfMessage(r.Message)...)
		}
	}
	return events
}

func eventsOfMessage(m *llm.Message) (events []ui.Event) {
	switch {
	case m.Role == llm.Tool:
		return []ui.Event{pipeline.ResultEvent(m)}
	case m.Role == llm.User && m.Typed != "":
		return []ui.Event{{Type: ui.UserEvent, Text: m.Typed, Images: m.Images}}
	case m.Role == llm.User:
		return nil
	}
	if m.Reasoning != "" {
		events = append(events, ui.Event{Type: ui.ReasoningEvent, Text: m.Reasoning})
	}
	if m.Text != "" {
		events = append(events, ui.Event{Type: ui.TextEvent, Text: m.Text})
	}
	for _, call := range m.Calls {
		events = append(events, ui.Event{Type: ui.CallEvent, ID: call.ID, Name: call.Name, Title: pipeline.PlainTitle(call)})
	}
	return events
}

// endInterruptedTurns gives an end to each turn that a crash cut off, so that it does not look as if it still runs.
func endInterruptedTurns(events []ui.Event, lastIsRunning bool) (ended []ui.Event) {
	interrupted := ui.Event{Type: ui.EndEvent, Stop: "cancelled"}
	inTurn := false
	for _, e := range events {
		if inTurn && (e.Type == ui.StartEvent || e.Type == ui.UserEvent && e.Turn > 0) {
			ended, inTurn = append(ended, interrupted), false
		}
		inTurn = e.Type == ui.StartEvent || inTurn && e.Type != ui.EndEvent
		ended = append(ended, e)
	}
	if inTurn && !lastIsRunning {
		ended = append(ended, interrupted)
	}
	return ended
}
