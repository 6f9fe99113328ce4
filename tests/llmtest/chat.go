package llmtest

import (
	"errors"
	"fmt"

	"patchpal-lsp/agent/llm"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
	Reasoning           struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	PromptCacheKey string `json:"prompt_cache_key"`
	Tools          []struct {
		Type     string `json:"type"`
		Function struct {
			Name        string         `json:"name"`
			Description string         `json:"description"`
			Parameters  map[string]any `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	Messages []chatMessage `json:"messages"`
}

type chatMessage struct {
	Role       llm.Role           `json:"role"`
	Content    *content[chatPart] `json:"content"`
	ToolCallID string             `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra struct {
			Google struct {
				Signature string `json:"thought_signature"`
			} `json:"google"`
		} `json:"extra_content"`
	} `json:"tool_calls"`
	ReasoningContent string           `json:"reasoning_content"`
	Reasoning        string           `json:"reasoning"`
	ReasoningDetails []map[string]any `json:"reasoning_details"`
	Extra            map[string]any   `json:"extra_content"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	CacheControl cacheControl `json:"cache_control"`
}

func decodeChat(request *Request) (signed []string, err error) {
	var body chatRequest
	if err := strictly(request.Body, &body); err != nil {
		return nil, err
	}
	request.Model = body.Model
	if !body.Stream || body.Tools != nil && len(body.Tools) == 0 {
		return nil, errors.New("stream must be true, and tools must not be an empty list")
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
		err = errors.Join(err, checkSchema(tool.Function.Name, tool.Function.Parameters))
	}
	for _, in := range body.Messages {
		message, contentErr := in.decode()
		err = errors.Join(err, contentErr)
		for _, call := range in.ToolCalls {
			message.Calls = append(message.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
			if len(call.ID) > 40 {
				err = errors.Join(err, fmt.Errorf("the id %s is too long", call.ID))
			}
			if signature := call.Extra.Google.Signature; signature != "" && signature != "skip_thought_signature_validator" {
				err = errors.Join(err, verify(body.Model, "", signature))
				signed = append(signed, call.ID)
			}
		}
		if in.Role == "system" {
			request.System += message.Text
		} else {
			request.Messages = append(request.Messages, message)
		}
	}
	return signed, err
}

func (in chatMessage) decode() (message llm.Message, err error) {
	message = llm.Message{Role: in.Role, CallID: in.ToolCallID, Reasoning: in.ReasoningContent + in.Reasoning}
	if in.Content == nil {
		if in.Role != llm.Assistant {
			err = fmt.Errorf("a %s message has no content", in.Role)
		}
		return message, err
	}
	message.Text = in.Content.text
	for _, part := range in.Content.parts {
		switch {
		case part.Type == "text":
			message.Text += part.Text
		case part.Type == "image_url" && in.Role == llm.User:
			err = errors.Join(err, addImage(&message, part.ImageURL.URL))
		default:
			err = errors.Join(err, fmt.Errorf("a %s message has a part that it cannot hold", in.Role))
		}
	}
	return message, err
}

func replyChat(out *stream, step Step) {
	const head = `{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"scripted","choices":`
	delta := func(members string, args ...any) {
		out.data(head+`[{"index":0,"delta":{`+members+`},"finish_reason":null}]}`, args...)
	}
	delta(`"role":"assistant","content":""`)
	if step.reasoning != "" {
		delta(`"reasoning_content":%s`, quote(step.reasoning))
	}
	for _, text := range step.deltas {
		delta(`"content":%s`, quote(text))
	}
	if step.hang || step.broken {
		return
	}
	finish := "stop"
	for i, call := range step.calls {
		extra := ""
		if i == 0 && step.reasoning != "" {
			extra = `,"extra_content":{"google":{"thought_signature":"` + sign(out.model, "") + `"}}`
		}
		delta(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%s,"arguments":""}%s}]`, i, call.ID, quote(call.Name), extra)
		for _, half := range halves(call.Arguments) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quote(half))
		}
		finish = "tool_calls"
	}
	if step.cut {
		finish = "length"
	}
	out.data(head+`[{"index":0,"delta":{},"finish_reason":%q}]}`, finish)
	u := step.usage
	out.data(head+`[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`,
		u.Input, u.Output, u.Input+u.Output, u.Cached, u.CacheWrite)
	out.data("[DONE]")
}
