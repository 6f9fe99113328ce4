package openai

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// Responses is a model behind the Responses API. Nothing is stored at the
// service: reasoning comes encrypted, and goes back with the history.
type Responses struct {
	*wire.Endpoint
	encoded    wire.Memo[wire.JSON]
	unverified atomic.Bool
}

// Stream implements llm.Provider.
func (r *Responses) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	client, exchange, err := begin(ctx, r.Endpoint, "input", r.members(request))
	if err != nil {
		return llm.Reply{}, err
	}
	defer exchange.Close()

	settings := sdk.CreateResponseRequest{Model: r.Model, Store: new(false), PromptCacheKey: cacheKey(r.Endpoint, request.Session)}
	if !r.Has(wire.NeverReasons) {
		settings.Include = []sdk.ResponseInclude{"reasoning.encrypted_content"}
		if r.Effort != "" || r.Has(wire.Reasons) {
			settings.Reasoning = &sdk.ResponseReasoning{Effort: r.Effort}
		}
		if r.Has(wire.Reasons) && !r.unverified.Load() {
			settings.Reasoning.Summary = "auto"
		}
	}
	stream, err := client.CreateResponseStream(ctx, settings)
	if err != nil {
		err = exchange.Failure(err)
		// OpenAI shows summaries to verified organisations alone.
		if refusal, ok := errors.AsType[*wire.Error](err); ok && strings.Contains(refusal.Message, "reasoning summar") && !r.unverified.Swap(true) {
			return r.Stream(ctx, request, emit)
		}
		return llm.Reply{}, err
	}
	reply := responsesReply{Draft: wire.Draft{Emit: emit}, items: map[string]*outputItem{}}
	for !reply.finished {
		event, err := stream.RecvRaw()
		if err != nil {
			return llm.Reply{}, exchange.Failure(err)
		}
		if err := cmp.Or(reply.take(gjson.ParseBytes(event)), reply.Excess()); err != nil {
			return llm.Reply{}, err
		}
	}
	return reply.Reply(r.Maker, request.Messages), nil
}

func (r *Responses) members(request llm.Request) (body wire.Body) {
	var head wire.JSON
	if request.System != "" {
		head = head.Raw(`,"instructions":`).String(request.System)
	}
	// Strict, the default here, would make every parameter required.
	body.Add(head.Tools(request.Tools, `{"type":"function","strict":false,`, "parameters", "}").Raw(`,"input":[`))
	first := true
	for _, items := range r.encoded.All(request.Messages, r.encode) {
		if first && len(items) > 0 {
			items, first = items[1:], false
		}
		body.Add(items)
	}
	body.Text("]")
	return body
}

// encode returns the message's items, each after a comma.
func (r *Responses) encode(m *llm.Message) (j wire.JSON) {
	switch m.Role {
	case llm.Assistant:
		for _, piece := range r.Replay(m) {
			j = r.appendOutput(j, piece)
		}
		return j
	case llm.Tool:
		j = j.Raw(`,{"type":"function_call_output","call_id":`).String(r.ID(m.CallID)).Raw(`,"output":`)
		if len(m.Images) == 0 {
			return j.String(wire.Said(m)).Raw("}")
		}
	default:
		j = j.Raw(`,{"type":"message","role":"user","content":`)
	}
	j = j.Raw(`[{"type":"input_text","text":`).String(wire.Said(m)).Raw("}")
	for _, image := range m.Images {
		j = j.Raw(`,{"type":"input_image","detail":"auto","image_url":`).DataURL(image).Raw("}")
	}
	return j.Raw("]}")
}

func (r *Responses) appendOutput(j wire.JSON, piece wire.Piece) wire.JSON {
	switch {
	case piece.Call != nil:
		j = j.Raw(`,{"type":"function_call","call_id":`).String(r.ID(piece.Call.ID)).
			Raw(`,"name":`).String(wire.Name(piece.Call)).Raw(`,"arguments":`).String(wire.Arguments(piece.Call))
	case piece.Text == "" && gjson.GetBytes(piece.Data, "type").Exists(): // reasoning
		return append(j.Raw(","), piece.Data...)
	case gjson.GetBytes(piece.Data, "id").Exists():
		j = j.Raw(`,{"type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":`).String(piece.Text).Raw("}]")
	default: // output_text belongs only in an item with an id
		j = j.Raw(`,{"type":"message","role":"assistant","content":`).String(piece.Text)
	}
	for name, value := range gjson.ParseBytes(piece.Data).ForEach {
		j = j.Raw(",").Raw(name.Raw).Raw(":").Raw(value.Raw)
	}
	return j.Raw("}")
}
