package llmtest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"patchpal-lsp/agent/llm"
)

type messagesRequest struct {
	Model        string         `json:"model"`
	Stream       bool           `json:"stream"`
	MaxTokens    int            `json:"max_tokens"`
	System       content[block] `json:"system"`
	CacheControl cacheControl   `json:"cache_control"`
	Thinking     struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens"`
		Display string `json:"display"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config"`
	Tools []struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Schema      map[string]any `json:"input_schema"`
		Eager       bool           `json:"eager_input_streaming"`
	} `json:"tools"`
	Messages []struct {
		Role    llm.Role       `json:"role"`
		Content content[block] `json:"content"`
	} `json:"messages"`
}

type block struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
	ID           string         `json:"id"`
	Name         string         `json:"name"`
	Input        jsontext.Value `json:"input"`
	ToolUseID    string         `json:"tool_use_id"`
	Content      content[block] `json:"content"`
	IsError      bool           `json:"is_error"`
	Thinking     string         `json:"thinking"`
	Signature    string         `json:"signature"`
	Data         string         `json:"data"`
	CacheControl cacheControl   `json:"cache_control"`
}

func decodeMessages(request *Request) (signed []string, err error) {
	var body messagesRequest
	if err := strictly(request.Body, &body); err != nil {
		return nil, err
	}
	request.Model, request.System = body.Model, body.System.text
	switch {
	case !body.Stream || request.Header.Get("Anthropic-Version") == "":
		return nil, errors.New("stream must be true, and anthropic-version set")
	case body.MaxTokens <= body.Thinking.Budget:
		return nil, errors.New("max_tokens must be set, and exceed budget_tokens")
	case bytes.Count(request.Body, []byte(`"cache_control":{`)) > 4:
		return nil, errors.New("at most 4 blocks may have cache_control")
	}
	for _, part := range body.System.parts {
		request.System += part.Text
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Name)
		err = errors.Join(err, checkSchema(tool.Name, tool.Schema))
	}
	for _, in := range body.Messages {
		blocks := in.Content.parts
		if len(blocks) == 0 {
			blocks = []block{{Type: "text", Text: in.Content.text}}
		}
		if in.Role == llm.User {
			err = errors.Join(err, addUserBlocks(request, blocks))
			continue
		}
		reply := llm.Message{Role: in.Role}
		for _, b := range blocks {
			switch {
			case b.Type == "redacted_thinking":
			case b.Type == "thinking":
				reply.Reasoning += b.Thinking
				err = errors.Join(err, verify(body.Model, b.Thinking, b.Signature))
			case b.Type == "tool_use" && isName(b.ID):
				reply.Calls = append(reply.Calls, llm.Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
				if reply.Reasoning != "" {
					signed = append(signed, b.ID)
				}
			default:
				err = errors.Join(err, addBlock(&reply, b))
			}
		}
		request.Messages = append(request.Messages, reply)
	}
	if len(request.Messages) > 0 && request.Messages[0].Role != llm.User {
		err = errors.Join(err, errors.New("the first message must be the user's"))
	}
	return signed, err
}

// addUserBlocks makes a message of each result, and of each text with the images after it.
func addUserBlocks(request *Request, blocks []block) (err error) {
	for i, b := range blocks {
		switch {
		case b.Type == "tool_result":
			result := llm.Message{Role: llm.Tool, CallID: b.ToolUseID, Failed: b.IsError, Text: b.Content.text}
			for _, inner := range b.Content.parts {
				err = errors.Join(err, addBlock(&result, inner))
			}
			if b.IsError && len(result.Images) > 0 {
				err = errors.Join(err, errors.New("a result with is_error must be all text"))
			}
			request.Messages = append(request.Messages, result)
			continue
		case b.Type == "text" || i == 0 || blocks[i-1].Type == "tool_result":
			request.Messages = append(request.Messages, llm.Message{Role: llm.User})
		}
		err = errors.Join(err, addBlock(&request.Messages[len(request.Messages)-1], b))
	}
	return err
}

func addBlock(message *llm.Message, b block) error {
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		message.Text += b.Text
		return nil
	case b.Type == "image" && len(b.Source.Data) > 5<<20:
		return errors.New("a picture exceeds 5 MB")
	case b.Type == "image" && message.Role != llm.Assistant:
		return addImage(message, b.Source.MediaType+";base64,"+b.Source.Data)
	}
	return fmt.Errorf("a block of type %q is empty or invalid in a %s message", b.Type, message.Role)
}

func replyMessages(out *stream, step Step) {
	u := step.usage
	out.event("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","model":"scripted","content":[],`+
		`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":1}}`,
		u.Input-u.Cached-u.CacheWrite, u.Cached, u.CacheWrite)
	out.event("ping", "")
	index := 0
	start := func(members string, args ...any) {
		out.event("content_block_start", `,"index":%d,"content_block":{%s}`, index, fmt.Sprintf(members, args...))
	}
	delta := func(kind, field, text string) {
		out.event("content_block_delta", `,"index":%d,"delta":{"type":"%s_delta","%s":%s}`, index, kind, field, quote(text))
	}
	stop := func() {
		out.event("content_block_stop", `,"index":%d`, index)
		index++
	}
	if step.reasoning != "" {
		start(`"type":"thinking","thinking":"","signature":""`)
		delta("thinking", "thinking", step.reasoning)
		delta("signature", "signature", sign(out.model, step.reasoning))
		stop()
	}
	if len(step.deltas) > 0 {
		start(`"type":"text","text":""`)
		for _, text := range step.deltas {
			delta("text", "text", text)
		}
		stop()
	}
	if step.hang || step.broken {
		return
	}
	reason := "end_turn"
	for _, call := range step.calls {
		start(`"type":"tool_use","id":%q,"name":%s,"input":{}`, call.ID, quote(call.Name))
		for _, half := range halves(call.Arguments) {
			delta("input_json", "partial_json", half)
		}
		stop()
		reason = "tool_use"
	}
	if step.cut {
		reason = "max_tokens"
	}
	out.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, reason, u.Output)
	out.event("message_stop", "")
}
