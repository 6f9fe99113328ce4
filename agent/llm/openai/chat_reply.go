package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// A chatReply reads chunks untyped, since services disagree on the types and
// add fields that they want back.
type chatReply struct {
	wire.Draft
	started, finished bool

	content thinkSplitter
	last    *wire.DraftPart
	byIndex map[int64]*wire.DraftPart

	reasoningField   string
	thoughtInContent bool
	signature        string // of the reasoning that came in the content
	details          []*reasoningDetail
	extra            string // the message's extra_content
}

// A reasoningDetail is an entry of reasoning_details, joined from its deltas.
type reasoningDetail struct {
	fields map[string]gjson.Result
	key    string // of the field that is streamed
	text   strings.Builder
}

func (r *chatReply) take(chunk gjson.Result) (err error) {
	for key, value := range chunk.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error", key.Str == "object" && value.Str == "error":
			return wire.ParseError(chunk.Raw)
		case key.Str == "choices":
			err = r.takeChoice(value.Get("0"))
		case key.Str == "usage":
			r.takeUsage(value)
		case key.Str == "x_groq":
			if cause := value.Get("error").Str; cause != "" {
				return errAborted(cause)
			}
			r.takeUsage(value.Get("usage"))
		}
	}
	return err
}

func (r *chatReply) takeUsage(usage gjson.Result) {
	count := func(path string) int { return max(0, int(usage.Get(path).Int())) }
	if input := count("prompt_tokens"); input > 0 {
		r.Usage = llm.Usage{
			Input:      input,
			Cached:     cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"), count("cache_read_input_tokens")),
			CacheWrite: cmp.Or(count("prompt_tokens_details.cache_write_tokens"), count("cache_creation_input_tokens")),
			// Gemini bills reasoning as output, but counts it only in the total.
			Output:  max(count("completion_tokens"), count("total_tokens")-input),
			Dollars: wire.ReportedCost(usage),
		}
	}
}

func (r *chatReply) takeChoice(choice gjson.Result) error {
	finish := ""
	for key, value := range choice.ForEach {
		switch key.Str {
		case "delta":
			r.started = true
			r.takeDelta(value)
		case "finish_reason":
			finish = value.Str
		case "error":
			if value.Type != gjson.Null {
				return wire.ParseError(choice.Raw)
			}
		}
	}
	reason, _, _ := strings.Cut(strings.ToLower(finish), ":") // Gemini adds a detail
	switch reason {
	case "":
		return nil
	case "length", "model_length", "max_tokens":
		r.Cut = true
	case "content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii":
		return errFiltered()
	case "error", "insufficient_system_resource", "abort", "function_call_filter", "malformed_function_call", "malformed_response":
		return errAborted(finish)
	}
	r.finished = true
	return nil
}

func (r *chatReply) takeDelta(delta gjson.Result) {
	thought := ""
	var content gjson.Result
	for key, value := range delta.ForEach {
		switch key.Str {
		case "content", "refusal":
			if value.Str != "" || value.IsArray() {
				content = value
			}
		case "reasoning_content", "reasoning": // some send both
			if value.Str != "" && r.reasoningField != "reasoning_content" {
				r.reasoningField = key.Str
			}
			thought = cmp.Or(thought, value.Str)
		case "reasoning_details":
			for _, detail := range value.Array() {
				r.takeDetail(detail.Map())
			}
		case "extra_content":
			if value.IsObject() {
				r.extra = value.Raw
			}
		case "tool_calls":
			for _, call := range value.Array() {
				r.takeCall(call)
			}
		}
	}
	r.AddReasoning(thought)
	if content.Str != "" {
		r.content.add(&r.Draft, content.Str)
	} else if content.IsArray() {
		for _, part := range content.Array() {
			r.content.add(&r.Draft, cmp.Or(part.Str, part.Get("text").Str))
			r.signature = cmp.Or(part.Get("signature").Str, r.signature)
			for _, thinking := range part.Get("thinking").Array() {
				r.thoughtInContent = true
				r.AddReasoning(cmp.Or(thinking.Str, thinking.Get("text").Str))
			}
		}
	}
}

// takeCall adds to a call or starts one. Indexes and ids cannot be trusted to
// tell calls apart: some services give all the same, and some give none.
func (r *chatReply) takeCall(delta gjson.Result) {
	index, function := delta.Get("index"), delta.Get("function")
	id, name, arguments := delta.Get("id").Str, function.Get("name").Str, text(function.Get("arguments"))
	call := r.last
	if index.Type == gjson.Number {
		call = r.byIndex[index.Int()]
	}
	if call == nil && name == "" && id == "" && arguments == "" {
		return
	}
	if call == nil {
		call = r.AddCall(id, name)
	} else if startsAnother(call, index.Type == gjson.Number, id, name, arguments) {
		call = r.AddCall(id, cmp.Or(name, call.Name))
	}
	if r.byIndex == nil {
		r.byIndex = map[int64]*wire.DraftPart{}
	}
	r.last, r.byIndex[index.Int()] = call, call
	call.ID, call.Name = cmp.Or(call.ID, id), cmp.Or(call.Name, name)
	if string(call.Arguments) == "{}" && strings.HasPrefix(arguments, "{") {
		call.Arguments = nil // a placeholder for what is now streamed
	}
	r.AddArguments(call, arguments)
	if extra := delta.Get("extra_content"); extra.IsObject() {
		r.CountBytes(len(extra.Raw))
		call.Data = []byte(extra.Raw)
	}
}

func startsAnother(call *wire.DraftPart, indexed bool, id, name, arguments string) bool {
	if name != "" && call.Name != "" && (name != call.Name || id != "" && call.ID != "" && id != call.ID) {
		return true
	}
	// Some services repeat the name in each delta of one call, so the arguments must tell.
	sofar := bytes.TrimSpace(call.Arguments)
	if arguments == "" {
		return name != "" && call.Name != "" && id == "" && (!indexed && len(sofar) == 0 || wire.Valid(sofar))
	}
	placeholder := name == "" && string(sofar) == "{}"
	return !placeholder && strings.HasPrefix(arguments, "{") && bytes.HasSuffix(sofar, []byte("}")) && wire.Valid(sofar)
}

func (r *chatReply) takeDetail(fields map[string]gjson.Result) {
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[fields["type"].Str]
	if n := len(r.details); n == 0 || key == "" || r.details[n-1].key != key ||
		r.details[n-1].fields["index"].Raw != fields["index"].Raw || r.details[n-1].fields["signature"].Str != "" {
		r.CountBytes(wire.PartBytes)
		r.details = append(r.details, &reasoningDetail{key: key, fields: map[string]gjson.Result{}})
	}
	detail := r.details[len(r.details)-1]
	r.CountBytes(len(fields[key].Str))
	detail.text.WriteString(fields[key].Str)
	for name, value := range fields {
		if known, ok := detail.fields[name]; !ok || known.String() == "" && value.String() != "" {
			r.CountBytes(wire.PartBytes + len(value.Raw))
			detail.fields[name] = value
		}
	}
}

// storeReasoning stores what must be sent back with the message: the name of
// the field that the reasoning came in, and anything that is signed.
func (r *chatReply) storeReasoning(e *wire.Endpoint) {
	kept := map[string]any{}
	if r.extra != "" {
		kept["extra_content"] = json.RawMessage(r.extra)
	}
	var details []map[string]any
	for _, detail := range r.details {
		fields := map[string]any{}
		for name, value := range detail.fields {
			fields[name] = json.RawMessage(value.Raw)
		}
		if detail.text.Len() > 0 {
			fields[detail.key] = detail.text.String()
		}
		details = append(details, fields)
	}
	switch {
	case details != nil:
		kept["reasoning_details"] = details
	case r.thoughtInContent && e.Has(wire.ThinkingContent):
		kept["field"] = "content"
		if r.signature != "" {
			kept["signature"] = r.signature
		}
	case r.content.found:
		kept["field"] = thinkOpen
	case r.reasoningField != "" && !e.Has(wire.RejectsReasoning):
		kept["field"] = r.reasoningField
	}
	if len(kept) > 0 {
		r.Add().Data, _ = json.Marshal(kept) // cannot fail: each value is valid JSON
	}
}
