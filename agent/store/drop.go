package store

import "patchpal-lsp/agent/llm"

// A Drop takes old steps out of a history. It names what goes and holds only the new text,
// so a session's file grows with the work and not with the number of drops.
type Drop struct {
	Notes []DropNote `json:"notes,omitempty"`
	// Results has, by call id, the text that replaces a result whose call stays.
	Results map[string]string `json:"results,omitempty"`
}

// A DropNote is the message that stands for some calls, their results and the replies that made them.
type DropNote struct {
	Calls []string `json:"calls"`
	Text  string   `json:"text"`
}

// Apply returns the messages without what was dropped. A running session and a resumed one both use it,
// and so send the same bytes.
func (d *Drop) Apply(messages []*llm.Message) (kept []*llm.Message) {
	noteOf, placed := map[string]int{}, make([]bool, len(d.Notes))
	for i, note := range d.Notes {
		for _, id := range note.Calls {
			noteOf[id] = i
		}
	}
	for _, m := range messages {
		if m == nil {
			continue
		}
		id := m.CallID
		if len(m.Calls) > 0 {
			id = m.Calls[0].ID
		}
		note, dropped := noteOf[id]
		text, replaced := d.Results[m.CallID]
		switch {
		case replaced:
			kept = append(kept, &llm.Message{Role: llm.Tool, CallID: m.CallID, Failed: m.Failed, Text: text})
		case !dropped:
			kept = append(kept, m)
		case !placed[note]:
			kept, placed[note] = append(kept, &llm.Message{Role: llm.User, Text: d.Notes[note].Text}), true
		}
	}
	return kept
}
