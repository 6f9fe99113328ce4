package openai

import (
	"cmp"
	"context"
	"encoding/json"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// Responses is a model behind the Responses API. Nothing is stored at the
// service: reasoning comes encrypted, and goes back with the history.
type Responses struct {
	*wire.Endpoint
	cache wire.Cache
}

// Stream implements llm.Provider.
func (r *Responses) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	body, err := r.body(request)
	if err != nil {
		return llm.Reply{}, err
	}
	client, exchange, err := begin(ctx, r.Endpoint, body)
	if err != nil {
		return llm.Reply{}, err
	}
	defer exchange.Close()

	settings := sdk.CreateResponseRequest{
		Model: r.Model, Instructions: request.System, MaxOutputTokens: r.MaxOutput,
		Store: new(false), PromptCacheKey: cacheKey(r.Endpoint, request.Session),
	}
	if !r.Has(wire.NeverReasons) {
		settings.Include = []sdk.ResponseInclude{"reasoning.encrypted_content"}
		if r.Effort != "" || r.Has(wire.Reasons|wire.ReasoningSummary) {
			settings.Reasoning = &sdk.ResponseReasoning{Effort: r.Effort}
		}
		if r.Has(wire.ReasoningSummary) {
			settings.Reasoning.Summary = "auto"
		}
	}
	stream, err := client.CreateResponseStream(ctx, settings)
	if err != nil {
		return llm.Reply{}, exchange.Failure(err)
	}
	reply := responsesReply{Draft: wire.Draft{Emit: emit}, items: map[string]*outputItem{}}
	for !reply.finished {
		event, err := stream.RecvRaw()
		if err != nil {
			return llm.Reply{}, exchange.Failure(err)
		}
		if err := cmp.Or(reply.take(gjson.ParseBytes(event)), reply.CheckSize()); err != nil {
			return llm.Reply{}, err
		}
	}
	return reply.Reply(r.Maker, request.Messages), nil
}

func (r *Responses) body(request llm.Request) (body wire.Body, err error) {
	body.HistoryName = "input"
	if body.Tools, err = r.cache.Tools(request.Tools, responsesTool); err != nil {
		return body, err
	}
	body.History, err = r.cache.History(nil, wire.Groups(request.Messages), false, r.items)
	return body, err
}

func responsesTool(spec llm.ToolSpec) any {
	tool := sdk.NewResponseFunctionTool(function(spec))
	tool.Parameters["strict"] = false // the default, true, would make every parameter required
	return tool
}

// items converts one of wire.Groups.
func (r *Responses) items(group []*llm.Message, _ bool) (items []any) {
	for _, m := range group {
		switch m.Role {
		case llm.Assistant:
			for _, piece := range r.Pieces(m) {
				items = append(items, r.outputItem(piece))
			}
		case llm.Tool:
			result := sdk.ResponseFunctionCallOutput{Type: "function_call_output", CallID: r.CallID(m.CallID), Output: wire.NonEmptyText(m)}
			if len(m.Images) > 0 {
				result.Output = inputContent(m)
			}
			items = append(items, result)
		default:
			items = append(items, sdk.ResponseInputMessage{Type: "message", Role: sdk.ChatMessageRoleUser, Content: inputContent(m)})
		}
	}
	return items
}

func inputContent(m *llm.Message) []any {
	content := []any{sdk.ResponseInputText{Type: "input_text", Text: wire.NonEmptyText(m)}}
	for _, image := range m.Images {
		content = append(content, sdk.ResponseInputImage{Type: "input_image", Detail: "auto", ImageURL: dataURL(image)})
	}
	return content
}

// outputItem converts a piece of an earlier reply. Its data is a whole
// reasoning item, or the fields that responsesReply.storeIdentity chose.
func (r *Responses) outputItem(piece wire.Piece) any {
	stored, _ := gjson.ParseBytes(piece.Data).Value().(wire.Fields)
	item := wire.Extended{Extra: stored}
	switch {
	case piece.Call != nil:
		item.Value = sdk.ResponseOutputItem{
			Type: "function_call", CallID: r.CallID(piece.Call.ID), Name: wire.CallName(piece.Call), Arguments: wire.Arguments(piece.Call),
		}
	case piece.Text == "" && stored["type"] != nil:
		return json.RawMessage(piece.Data)
	case stored["id"] != nil:
		// The API requires both fields even when they are empty, and the SDK would omit them.
		text := wire.Extended{Value: sdk.ResponseOutputContent{Type: "output_text"}, Extra: wire.Fields{"text": piece.Text, "annotations": []any{}}}
		item.Value = sdk.ResponseInputMessage{Type: "message", Role: sdk.ChatMessageRoleAssistant, Status: "completed", Content: []any{text}}
	default: // output_text is allowed only in an item with an id
		item.Value = sdk.ResponseInputMessage{Type: "message", Role: sdk.ChatMessageRoleAssistant, Content: piece.Text}
	}
	return item
}
