package wire

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
)

const (
	maxDraftBytes = 16 << 20 // some ten times the longest reply of any model
	// PartBytes is what each part of a reply counts towards that limit, besides its content.
	PartBytes = 512
)

// A Draft is a reply that is still arriving.
type Draft struct {
	Emit  func(llm.Delta)
	Usage llm.Usage
	Cut   bool

	text, reasoning strings.Builder
	parts           []*DraftPart
	held            int
}

// A DraftPart is a stretch of text, a call, or only opaque data.
type DraftPart struct {
	ID, Name  string
	Arguments []byte
	Data      []byte

	text int
	call bool
}

// CountBytes counts, towards the size limit, bytes of the reply that are kept outside the draft.
func (d *Draft) CountBytes(bytes int) { d.held += bytes }

// CheckSize refuses a reply that has grown too large, for example from a model that never stops.
func (d *Draft) CheckSize() error {
	if d.held+d.text.Len()+d.reasoning.Len() <= maxDraftBytes {
		return nil
	}
	return &Error{Final: true, Message: fmt.Sprintf("the reply has grown to over %d MB; the model may be in a loop, so reword the request or switch models", maxDraftBytes>>20)}
}

// Add starts a part that is not a call.
func (d *Draft) Add() *DraftPart {
	d.held += PartBytes
	d.parts = append(d.parts, &DraftPart{})
	return d.parts[len(d.parts)-1]
}

// AddCall starts a call.
func (d *Draft) AddCall(id, name string) *DraftPart {
	part := d.Add()
	part.call, part.ID, part.Name = true, id, name
	return part
}

// AddArguments adds to a call's arguments.
func (d *Draft) AddArguments(call *DraftPart, arguments string) {
	d.held += len(arguments)
	call.Arguments = append(call.Arguments, arguments...)
}

// AddText adds text to a part.
func (d *Draft) AddText(part *DraftPart, text string) {
	if text != "" {
		part.text += len(text)
		d.text.WriteString(text)
		d.Emit(llm.Delta{Text: text})
	}
}

// AddReasoning adds reasoning.
func (d *Draft) AddReasoning(text string) {
	if text != "" {
		d.reasoning.WriteString(text)
		d.Emit(llm.Delta{Reasoning: text})
	}
}

// Text returns the text so far.
func (d *Draft) Text() string { return d.text.String() }

// HasReasoning reports whether any reasoning has come.
func (d *Draft) HasReasoning() bool { return d.reasoning.Len() > 0 }

// MoveTextToReasoning takes back the text so far, all of which is in part, and adds it as reasoning.
func (d *Draft) MoveTextToReasoning(part *DraftPart) {
	if text := d.text.String(); text != "" {
		part.text = 0
		d.text.Reset()
		d.Emit(llm.Delta{Restart: true, SameRequest: true})
		d.AddReasoning(text)
	}
}

// ReportedCost returns the dollars that a usage object names, as OpenRouter's and xAI's do, or 0.
func ReportedCost(usage gjson.Result) float64 {
	const ticksPerDollar = 1e10
	dollars := cmp.Or(usage.Get("cost").Num, usage.Get("cost_in_usd_ticks").Num/ticksPerDollar)
	if usage.Get("is_byok").Bool() { // with the user's own key for the upstream service, cost is only the router's fee
		dollars += usage.Get("cost_details.upstream_inference_cost").Num
	}
	if dollars < 0 || math.IsInf(dollars, 0) || math.IsNaN(dollars) {
		return 0
	}
	return dollars
}

// Reply finishes the draft as the answer to history.
func (d *Draft) Reply(maker string, history []*llm.Message) llm.Reply {
	message := &llm.Message{Role: llm.Assistant, Text: d.text.String(), Reasoning: d.reasoning.String()}
	opaque := &llm.Opaque{Maker: maker}
	var last *DraftPart
	for _, part := range d.parts {
		if part.call || part.text > 0 {
			last = part
		}
	}
	for _, part := range d.parts {
		if part.call {
			message.Calls = append(message.Calls, part.finish(d.Cut, part == last))
		}
		if len(part.Data) > 0 {
			message.Opaque = opaque
		}
		opaque.Parts = append(opaque.Parts, llm.Part{Text: part.text, Call: part.call, Data: part.Data})
	}
	makeUnique(message.Calls, history)
	return llm.Reply{Message: message, Usage: d.Usage, Cut: d.Cut}
}

func (p *DraftPart) finish(cut, last bool) llm.Call {
	call := llm.Call{ID: p.ID, Name: p.Name, Arguments: string(p.Arguments)}
	switch trimmed := strings.TrimSpace(call.Arguments); {
	case cut && (last || trimmed != "" && !Valid(p.Arguments)):
		// Some servers close the JSON of a cut call, so the last is not trusted even if it parses.
		call.Cut = true
	case trimmed == "" || trimmed == "null":
		call.Arguments = "{}"
	}
	return call
}

// makeUnique renames each call whose id is empty or taken.
func makeUnique(calls []llm.Call, history []*llm.Message) {
	if len(calls) == 0 {
		return
	}
	taken := make(map[string]bool, len(calls))
	for _, call := range calls {
		taken[call.ID] = call.ID == ""
	}
	for _, message := range history {
		for _, call := range message.Calls {
			if _, clash := taken[call.ID]; clash {
				taken[call.ID] = true
			}
		}
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = "call_" + rand.Text()[:16]
		}
		taken[calls[i].ID] = true
	}
}
