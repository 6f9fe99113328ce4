package openai

import (
	"encoding/json"
	"slices"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

func (c *Chat) body(request llm.Request) (body wire.Body, err error) {
	body = wire.Body{HistoryName: "messages", Extra: wire.Fields{}}
	if key := cacheKey(c.Endpoint, request.Session); key != "" {
		body.Extra["prompt_cache_key"] = key
	}
	if c.Has(wire.EffortObject) && c.Effort != "" {
		body.Extra["reasoning"] = sdk.ResponseReasoning{Effort: c.Effort}
	}
	if body.Tools, err = c.cache.Tools(request.Tools, chatTool); err != nil {
		return body, err
	}
	if request.System != "" {
		system, err := wire.Elements(c.marked(sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleSystem, Content: request.System}))
		if err != nil {
			return body, err
		}
		body.History = [][]byte{system}
	}
	body.History, err = c.cache.History(body.History, wire.Groups(request.Messages), c.Has(wire.CacheMark), c.messages)
	return body, err
}

// marked puts a cache mark on the message's last part, if the model needs one.
func (c *Chat) marked(message sdk.ChatCompletionMessage) any {
	if !c.Has(wire.CacheMark) {
		return message
	}
	if message.Content != "" {
		message.MultiContent = []sdk.ChatMessagePart{{Type: sdk.ChatMessagePartTypeText, Text: message.Content}}
	}
	var parts []wire.Extended
	for _, part := range message.MultiContent {
		parts = append(parts, wire.Extended{Value: part})
	}
	parts[len(parts)-1].Extra = wire.Fields{"cache_control": wire.Fields{"type": "ephemeral"}}
	message.Content, message.MultiContent = "", nil
	return wire.Extended{Value: message, Extra: wire.Fields{"content": parts}}
}

func chatTool(spec llm.ToolSpec) any {
	return sdk.Tool{Type: sdk.ToolTypeFunction, Function: new(function(spec))}
}

// messages converts one of wire.Groups.
func (c *Chat) messages(group []*llm.Message, cacheMark bool) (messages []any) {
	if group[0].Role == llm.Assistant {
		for _, m := range group {
			messages = append(messages, c.assistantMessage(m))
		}
		return messages
	}
	// A tool result can hold only text, and nothing may come between the
	// results of one reply. So their images follow them, as the user's.
	var fromUser []llm.Message
	for _, m := range group {
		last := len(fromUser) - 1
		switch {
		case m.Role == llm.Tool:
			id := c.CallID(m.CallID)
			messages = append(messages, sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleTool, ToolCallID: id, Content: wire.NonEmptyText(m)})
			if len(m.Images) > 0 {
				fromUser = append(fromUser, llm.Message{Text: "Images in the result of call " + id + ":", Images: m.Images})
			}
		case last >= 0 && c.Has(wire.Alternates):
			fromUser[last].Text += "\n\n" + wire.NonEmptyText(m)
			fromUser[last].Images = slices.Concat(fromUser[last].Images, m.Images)
		default:
			fromUser = append(fromUser, llm.Message{Text: wire.NonEmptyText(m), Images: m.Images})
		}
	}
	if len(messages) > 0 && len(fromUser) > 0 && c.Has(wire.NoUserAfterTool) {
		messages = append(messages, sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleAssistant, Content: "I have the results."})
	}
	for _, m := range fromUser {
		messages = append(messages, userMessage(m.Text, m.Images))
	}
	if last, ok := messages[len(messages)-1].(sdk.ChatCompletionMessage); ok && cacheMark {
		messages[len(messages)-1] = c.marked(last)
	}
	return messages
}

func userMessage(text string, images []llm.Image) sdk.ChatCompletionMessage {
	if len(images) == 0 {
		return sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleUser, Content: text}
	}
	parts := []sdk.ChatMessagePart{{Type: sdk.ChatMessagePartTypeText, Text: text}}
	for _, image := range images {
		parts = append(parts, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeImageURL, ImageURL: &sdk.ChatMessageImageURL{URL: dataURL(image)}})
	}
	return sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleUser, MultiContent: parts}
}

// placeholderSignature is what Gemini accepts on a call that another model made.
const placeholderSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (c *Chat) assistantMessage(m *llm.Message) wire.Extended {
	var calls []wire.Extended
	var stored gjson.Result // by chatReply.storeReasoning
	for _, piece := range c.Pieces(m) {
		if piece.Call == nil {
			if len(piece.Data) > 0 {
				stored = gjson.ParseBytes(piece.Data)
			}
			continue
		}
		call := wire.Extended{Value: sdk.ToolCall{
			ID: c.CallID(piece.Call.ID), Type: sdk.ToolTypeFunction,
			Function: sdk.FunctionCall{Name: wire.CallName(piece.Call), Arguments: wire.Arguments(piece.Call)},
		}}
		if len(piece.Data) > 0 {
			call.Extra = wire.Fields{"extra_content": json.RawMessage(piece.Data)}
		} else if calls == nil && c.Has(wire.NeedsSignature) {
			call.Extra = wire.Fields{"extra_content": json.RawMessage(placeholderSignature)}
		}
		calls = append(calls, call)
	}

	extra := wire.Fields{}
	if calls != nil {
		extra["tool_calls"] = calls
	}
	if c.Has(wire.NeedsReasoning) {
		extra["content"], extra["reasoning_content"] = m.Text, ""
	} else if m.Text == "" {
		extra["content"] = nil
	}
	switch field := stored.Get("field").Str; field {
	case "":
	case thinkOpen: // some models, such as MiniMax's, need it back as they wrote it
		extra["content"] = thinkOpen + m.Reasoning + thinkClose + "\n\n" + m.Text
	case "content":
		extra[field] = contentWithThinking(m, stored.Get("signature").Str)
	default:
		extra[field] = m.Reasoning
	}
	for _, name := range [...]string{"reasoning_details", "extra_content"} {
		if value := stored.Get(name); value.Exists() {
			extra[name] = json.RawMessage(value.Raw)
		}
	}
	return wire.Extended{Value: sdk.ChatCompletionMessage{Role: sdk.ChatMessageRoleAssistant, Content: m.Text}, Extra: extra}
}

// contentWithThinking is Mistral's form, in which the reasoning is a part of the content.
func contentWithThinking(m *llm.Message, signature string) []any {
	thinking := wire.Fields{"type": "thinking", "thinking": []sdk.ChatMessagePart{{Type: sdk.ChatMessagePartTypeText, Text: m.Reasoning}}}
	if signature != "" {
		thinking["signature"] = signature
	}
	if m.Text == "" {
		return []any{thinking}
	}
	return []any{thinking, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeText, Text: m.Text}}
}
