package anthropic

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

// A reply is assembled from events.
type reply struct {
	wire.Draft
	finished bool // a stop reason has come
	stopped  bool // the last event has

	blocks map[int64]*block
	fresh  int // tokens of input that the cache had no part in
}

type block struct {
	part                *wire.DraftPart
	thinks, streamed    bool
	thinking, signature strings.Builder
}

func (r *reply) take(event gjson.Result) error {
	var kind string
	var index int64
	var delta gjson.Result
	for key, value := range event.ForEach {
		switch key.Str {
		case "type":
			kind = value.Str
		case "index":
			index = value.Int()
		case "delta":
			delta = value
		case "error":
			if value.Type != gjson.Null {
				return wire.ParseError(event.Raw)
			}
		}
	}
	switch kind {
	case "message_start":
		r.takeUsage(event.Get("message.usage"))
	case "content_block_start":
		r.closeBlock(index) // some servers give each the same index
		r.blocks[index] = r.start(event.Get("content_block"))
	case "content_block_delta":
		if r.blocks[index] == nil {
			r.blocks[index] = &block{part: r.Add()}
		}
		r.extend(r.blocks[index], delta)
	case "content_block_stop":
		r.closeBlock(index)
	case "message_delta":
		r.takeUsage(event.Get("usage"))
		reason := delta.Get("stop_reason").Str
		switch reason {
		case "refusal":
			why := cmp.Or(delta.Get("stop_details.explanation").Str, "no reason given")
			return &wire.Error{Message: "the model declined to go on (" + why + "); reword the request, or switch models", Final: true}
		case "schema_enforcement_failed":
			return &wire.Error{Message: "the reply did not fit a tool's schema"}
		}
		r.Cut = r.Cut || reason == "max_tokens" || reason == "model_context_window_exceeded"
		r.finished = r.finished || reason != ""
	case "message_stop":
		r.stopped = true
	}
	return nil
}

func (r *reply) start(content gjson.Result) *block {
	r.Hold(len(content.Raw))
	b := &block{}
	switch content.Get("type").Str {
	case "tool_use":
		b.part = r.AddCall(content.Get("id").Str, content.Get("name").Str)
		b.part.Arguments = []byte(content.Get("input").String()) // whole, if no delta follows
	case "redacted_thinking":
		b.part = r.Add()
		b.part.Data = []byte(content.Raw)
	default:
		b.part, b.thinks = r.Add(), content.Get("type").Str == "thinking"
		r.extend(b, content)
	}
	return b
}

func (r *reply) extend(b *block, delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "text":
			r.Say(b.part, value.Str)
		case "thinking":
			b.thinking.WriteString(value.Str)
			r.Think(value.Str)
		case "signature":
			r.Hold(len(value.Str))
			b.signature.WriteString(value.Str)
		case "partial_json":
			if value.Str != "" && !b.streamed {
				b.part.Arguments, b.streamed = nil, true
			}
			r.AddArguments(b.part, value.Str)
		}
	}
}

// closeBlock keeps thinking to be sent back. Servers that sign none still want it.
func (r *reply) closeBlock(index int64) {
	if b := r.blocks[index]; b != nil && b.thinks && b.thinking.Len()+b.signature.Len() > 0 {
		b.part.Data = wire.JSON(`{"type":"thinking","thinking":`).String(b.thinking.String()).Raw(`,"signature":`).String(b.signature.String()).Raw("}")
	}
}

// takeUsage reads counts, which are running totals, and each of which may be left out.
func (r *reply) takeUsage(usage gjson.Result) {
	update := func(count *int, name string) {
		if n := int(usage.Get(name).Int()); n > 0 {
			*count = n
		}
	}
	update(&r.fresh, "input_tokens")
	update(&r.Usage.Cached, "cache_read_input_tokens")
	update(&r.Usage.CacheWrite, "cache_creation_input_tokens")
	update(&r.Usage.Output, "output_tokens")
	r.Usage.Input = r.fresh + r.Usage.Cached + r.Usage.CacheWrite
}
