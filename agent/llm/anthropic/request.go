package anthropic

import (
	"encoding/base64"
	"encoding/json"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// maxImageBytes is Anthropic's limit on an image in base64.
const maxImageBytes = 5 << 20

func (m *Messages) body(request llm.Request) (body wire.Body, err error) {
	body.HistoryName = "messages"
	if body.Tools, err = m.cache.Tools(request.Tools, m.tool); err != nil {
		return body, err
	}
	groups := wire.Groups(request.Messages)
	if len(groups) > 0 && groups[0][0].Role == llm.Assistant { // the first message must be the user's
		groups = append([][]*llm.Message{{{Role: llm.User, Text: "(continued)"}}}, groups...)
	}
	body.History, err = m.cache.History(nil, groups, m.Has(wire.CacheMark), m.message)
	return body, err
}

func (m *Messages) tool(spec llm.ToolSpec) any {
	tool := sdk.ToolParam{Name: spec.Name, Description: sdk.String(spec.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](spec.Schema)}
	if m.Has(wire.EagerInput) {
		tool.EagerInputStreaming = sdk.Bool(true)
	}
	return tool
}

// message converts one of wire.Groups to a single message: the results of a
// reply, and what the user said after them, must be sent together.
func (m *Messages) message(group []*llm.Message, cacheMark bool) []any {
	var blocks []sdk.ContentBlockParamUnion
	for _, message := range group {
		switch message.Role {
		case llm.Assistant:
			blocks = append(blocks, m.replyBlocks(message)...)
		case llm.Tool:
			blocks = append(blocks, m.resultBlock(message))
		default:
			blocks = append(blocks, contentBlocks(message)...)
		}
	}
	if group[0].Role == llm.Assistant {
		return []any{sdk.NewAssistantMessage(blocks...)}
	}
	if cacheMark {
		*blocks[len(blocks)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
	}
	return []any{sdk.NewUserMessage(blocks...)}
}

func (m *Messages) replyBlocks(reply *llm.Message) (blocks []sdk.ContentBlockParamUnion) {
	for _, piece := range m.Pieces(reply) {
		switch {
		case piece.Call != nil:
			blocks = append(blocks, sdk.NewToolUseBlock(m.CallID(piece.Call.ID), json.RawMessage(wire.Arguments(piece.Call)), wire.CallName(piece.Call)))
		case !wire.Blank(piece.Text):
			blocks = append(blocks, sdk.NewTextBlock(piece.Text))
		case len(piece.Data) > 0: // thinking, as it was received
			blocks = append(blocks, param.Override[sdk.ContentBlockParamUnion](json.RawMessage(piece.Data)))
		}
	}
	return blocks
}

func (m *Messages) resultBlock(message *llm.Message) sdk.ContentBlockParamUnion {
	result := sdk.ToolResultBlockParam{ToolUseID: m.CallID(message.CallID)}
	if message.Failed && len(message.Images) == 0 { // an error may hold only text
		result.IsError = sdk.Bool(true)
	}
	for _, block := range contentBlocks(message) {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: block.OfText, OfImage: block.OfImage})
	}
	return sdk.ContentBlockParamUnion{OfToolResult: &result}
}

func contentBlocks(message *llm.Message) []sdk.ContentBlockParamUnion {
	blocks := []sdk.ContentBlockParamUnion{sdk.NewTextBlock(wire.NonEmptyText(message))}
	for _, image := range message.Images {
		if base64.StdEncoding.EncodedLen(len(image.Data)) > maxImageBytes {
			blocks = append(blocks, sdk.NewTextBlock("[An image is left out here: it exceeds this service's 5 MB.]"))
		} else {
			blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
		}
	}
	return blocks
}
