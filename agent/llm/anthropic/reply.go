package anthropic

import (
	"cmp"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

// A reply is assembled from events.
type reply struct {
	wire.Draft
	finished bool // a stop reason has come
	stopped  bool // message_stop has come

	blocks map[int64]*block
	fresh  int // input tokens that were neither read from the cache nor written to it
}

type block struct {
	part                *wire.DraftPart
	thinks, streamed    bool
	thinking, signature strings.Builder
}

func (r *reply) take(event gjson.Result) error {
	if event.Get("error").Type != gjson.Null {
		return wire.ParseError(event.Raw)
	}
	index, delta := event.Get("index").Int(), event.Get("delta")
	switch event.Get("type").Str {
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
	r.CountBytes(len(content.Raw))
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
			r.AddText(b.part, value.Str)
		case "thinking":
			b.thinking.WriteString(value.Str)
			r.AddReasoning(value.Str)
		case "signature":
			r.CountBytes(len(value.Str))
			b.signature.WriteString(value.Str)
		case "partial_json":
			if value.Str != "" && !b.streamed {
				b.part.Arguments, b.streamed = nil, true
			}
			r.AddArguments(b.part, value.Str)
		}
	}
}

// closeBlock keeps thinking to be sent back. Servers that do not sign their thinking want it back too.
func (r *reply) closeBlock(index int64) {
	if b := r.blocks[index]; b != nil && b.thinks && b.thinking.Len()+b.signature.Len() > 0 {
		b.part.Data, _ = wire.Marshal(sdk.NewThinkingBlock(b.signature.String(), b.thinking.String())) // two strings always encode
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
	r.Usage.Dollars = cmp.Or(wire.ReportedCost(usage), r.Usage.Dollars)
	r.Usage.Input = r.fresh + r.Usage.Cached + r.Usage.CacheWrite
}
