package openai

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// A responsesReply shows deltas as they come, but takes calls and reasoning
// from finished items, which every server sends whole.
type responsesReply struct {
	wire.Draft
	finished bool

	items             map[string]*outputItem // messages and reasoning, by id
	open              []*wire.DraftPart      // calls that have started and are not done
	sawItem, reasoned bool
}

type outputItem struct {
	part     *wire.DraftPart
	streamed bool
}

func (r *responsesReply) item(id string) *outputItem {
	if r.items[id] == nil {
		r.items[id] = &outputItem{part: r.Add()}
	}
	return r.items[id]
}

func (r *responsesReply) take(event gjson.Result) error {
	if event.Get("error").Type != gjson.Null {
		return wire.ParseError(event.Raw)
	}
	id, delta := event.Get("item_id").Str, event.Get("delta").Str
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		item := r.item(id)
		item.streamed = true
		r.AddText(item.part, delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.item(id)
		r.AddReasoning(delta)
	case "response.reasoning_summary_part.added":
		if event.Get("summary_index").Int() > 0 {
			r.AddReasoning("\n\n")
		}
	case "response.output_item.added":
		if item := event.Get("item"); item.Get("type").Str == "function_call" {
			r.open = append(r.open, r.AddCall(item.Get("call_id").Str, item.Get("name").Str))
		}
	case "response.function_call_arguments.delta":
		if n := len(r.open); n > 0 {
			r.AddArguments(r.open[n-1], delta)
		}
	case "response.output_item.done":
		r.sawItem = true
		r.takeItem(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return r.finish(kind, event.Get("response"))
	case "error":
		return wire.ParseError(event.Raw)
	}
	return nil
}

func (r *responsesReply) takeItem(item gjson.Result) {
	r.CountBytes(len(item.Raw))
	id := item.Get("id").Str
	switch item.Get("type").Str {
	case "function_call":
		call := r.closeCall(item.Get("call_id").Str)
		call.Name = cmp.Or(item.Get("name").Str, call.Name)
		if arguments := text(item.Get("arguments")); arguments != "" {
			call.Arguments = []byte(arguments)
		}
		r.Cut = r.Cut || item.Get("status").Str == "incomplete"
		r.storeIdentity(call, item)
	case "message":
		if r.items[id] == nil && r.items[""] != nil { // its deltas named no item
			id = ""
		}
		message := r.item(id)
		if !message.streamed {
			for _, part := range item.Get("content").Array() {
				r.AddText(message.part, cmp.Or(part.Get("text").Str, part.Get("refusal").Str))
			}
		}
		r.storeIdentity(message.part, item)
	case "reasoning":
		// An item with neither only refers to reasoning that the service has not stored, so it cannot be sent back.
		if item.Get("encrypted_content").Str != "" || item.Get("content.0").Exists() {
			r.reasoned = true
			r.item(id).part.Data = []byte(item.Get(`{type,id,summary,content,encrypted_content}`).Raw)
		}
	}
}

// storeIdentity stores an item's phase, and its id if reasoning came before it.
// OpenAI rejects reasoning without the id of the item that follows, and that id without the reasoning.
func (r *responsesReply) storeIdentity(part *wire.DraftPart, item gjson.Result) {
	fields := "{phase}"
	if r.reasoned && item.Get("id").Str != "" {
		fields = "{id,phase}"
	}
	if stored := item.Get(fields); stored.Get("id").Str+stored.Get("phase").Str != "" {
		part.Data = []byte(stored.Raw)
	}
}

// closeCall returns the first open call with this id, or else a new one.
func (r *responsesReply) closeCall(id string) *wire.DraftPart {
	i := slices.IndexFunc(r.open, func(call *wire.DraftPart) bool { return call.ID == id || call.ID == "" })
	if i < 0 {
		return r.AddCall(id, "")
	}
	call := r.open[i]
	call.ID, r.open = id, slices.Delete(r.open, i, i+1)
	return call
}

func (r *responsesReply) finish(kind string, response gjson.Result) error {
	switch reason := response.Get("incomplete_details.reason").Str; {
	case response.Get("error").IsObject():
		return wire.ParseError(response.Raw)
	case kind == "response.failed":
		return errAborted("failed")
	case reason == "content_filter":
		return errFiltered()
	}
	if !r.sawItem {
		for _, item := range response.Get("output").Array() {
			r.takeItem(item)
		}
	}
	count := func(path string) int { return max(0, int(response.Get("usage."+path).Int())) }
	r.Usage = llm.Usage{
		Input: count("input_tokens"), Output: count("output_tokens"), Dollars: wire.ReportedCost(response.Get("usage")),
		Cached: count("input_tokens_details.cached_tokens"), CacheWrite: count("input_tokens_details.cache_write_tokens"),
	}
	r.Cut = r.Cut || kind == "response.incomplete" || response.Get("status").Str == "incomplete"
	r.finished = true
	return nil
}
