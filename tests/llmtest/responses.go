package llmtest

import (
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
)

type responsesRequest struct {
	Model           string   `json:"model"`
	Stream          bool     `json:"stream"`
	Store           *bool    `json:"store"`
	Include         []string `json:"include"`
	Instructions    string   `json:"instructions"`
	MaxOutputTokens int      `json:"max_output_tokens"`
	PromptCacheKey  string   `json:"prompt_cache_key"`
	Reasoning       struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	Tools []struct {
		Type        string         `json:"type"`
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  map[string]any `json:"parameters"`
		Strict      *bool          `json:"strict"`
	} `json:"tools"`
	Input []responsesItem `json:"input"`
}

type responsesItem struct {
	Type      string                  `json:"type"`
	ID        string                  `json:"id"`
	Role      llm.Role                `json:"role"`
	Status    string                  `json:"status"`
	Phase     string                  `json:"phase"`
	Content   content[responsesPart]  `json:"content"`
	CallID    string                  `json:"call_id"`
	Name      string                  `json:"name"`
	Arguments string                  `json:"arguments"`
	Output    *content[responsesPart] `json:"output"`
	Summary   []responsesPart         `json:"summary"`
	Encrypted string                  `json:"encrypted_content"`
}

type responsesPart struct {
	Type        string `json:"type"`
	Text        string `json:"text"`
	ImageURL    string `json:"image_url"`
	Detail      string `json:"detail"`
	Annotations []any  `json:"annotations"`
}

func decodeResponses(request *Request) (signed []string, err error) {
	var body responsesRequest
	if err := strictly(request.Body, &body); err != nil {
		return nil, err
	}
	request.Model, request.System = body.Model, body.Instructions
	if !body.Stream || body.Store == nil || *body.Store {
		return nil, errors.New("stream must be true, and store false")
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Name)
		err = errors.Join(err, checkSchema(tool.Name, tool.Parameters))
		if tool.Strict == nil {
			err = errors.Join(err, fmt.Errorf("%s is strict by default, which makes each of its parameters required", tool.Name))
		}
	}
	// The items of one reply make one message.
	message := func(role llm.Role) *llm.Message {
		if n := len(request.Messages); role != llm.Assistant || n == 0 || request.Messages[n-1].Role != role {
			request.Messages = append(request.Messages, llm.Message{Role: role})
		}
		return &request.Messages[len(request.Messages)-1]
	}
	for _, item := range body.Input {
		switch {
		case item.Role == llm.Assistant && item.Content.parts != nil && (item.ID == "" || item.Status == ""):
			err = errors.Join(err, errors.New("an output message needs an id and a status"))
		case item.Type == "message" && item.Role == llm.Assistant:
			err = errors.Join(err, addResponsesContent(message(item.Role), item.Content, "output_text"))
		case item.Type == "message" && item.Role == llm.User:
			err = errors.Join(err, addResponsesContent(message(item.Role), item.Content, "input_text"))
		case item.Type == "reasoning" && len(item.Summary) > 0:
			message(llm.Assistant).Reasoning = item.Summary[0].Text
			err = errors.Join(err, verify(body.Model, item.Summary[0].Text, item.Encrypted))
		case item.Type == "function_call" && len(item.CallID) <= 64:
			reply := message(llm.Assistant)
			reply.Calls = append(reply.Calls, llm.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			if reply.Reasoning != "" {
				signed = append(signed, item.CallID)
			}
		case item.Type == "function_call_output" && item.Output != nil:
			result := message(llm.Tool)
			result.CallID = item.CallID
			err = errors.Join(err, addResponsesContent(result, *item.Output, "input_text"))
		default:
			err = errors.Join(err, fmt.Errorf("an item of type %q is invalid", item.Type))
		}
	}
	return signed, err
}

func addResponsesContent(message *llm.Message, in content[responsesPart], textType string) (err error) {
	message.Text += in.text
	for _, part := range in.parts {
		switch {
		case part.Type == textType:
			message.Text += part.Text
		case part.Type == "input_image" && message.Role != llm.Assistant:
			err = errors.Join(err, addImage(message, part.ImageURL))
		default:
			err = errors.Join(err, fmt.Errorf("a %s message has a part that it cannot hold", message.Role))
		}
	}
	return err
}

func replyResponses(out *stream, step Step) {
	out.event("response.created", `,"response":{"id":"resp_1","object":"response","status":"in_progress","output":[]}`)
	var items []string
	added := func(item string, args ...any) {
		out.event("response.output_item.added", `,"output_index":%d,"item":%s`, len(items), fmt.Sprintf(item, args...))
	}
	done := func(item string, args ...any) {
		item = fmt.Sprintf(item, args...)
		out.event("response.output_item.done", `,"output_index":%d,"item":%s`, len(items), item)
		items = append(items, item)
	}
	if step.reasoning != "" {
		added(`{"type":"reasoning","id":"rs_1","summary":[]}`)
		out.event("response.reasoning_summary_text.delta", `,"item_id":"rs_1","output_index":0,"summary_index":0,"delta":%s`, quote(step.reasoning))
		done(`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`, quote(step.reasoning), sign(out.model, step.reasoning))
	}
	if len(step.deltas) > 0 {
		added(`{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}`)
		for _, text := range step.deltas {
			out.event("response.output_text.delta", `,"item_id":"msg_1","output_index":%d,"content_index":0,"delta":%s`, len(items), quote(text))
		}
	}
	if step.hang || step.broken {
		return
	}
	if len(step.deltas) > 0 {
		done(`{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":%s}]}`, quote(strings.Join(step.deltas, "")))
	}
	for _, call := range step.calls {
		const item = `{"type":"function_call","id":"fc_%s","call_id":%[1]q,"name":%s,"arguments":%s}`
		added(item, call.ID, quote(call.Name), `""`)
		for _, half := range halves(call.Arguments) {
			out.event("response.function_call_arguments.delta", `,"item_id":"fc_%s","output_index":%d,"delta":%s`, call.ID, len(items), quote(half))
		}
		done(item, call.ID, quote(call.Name), quote(call.Arguments))
	}
	status, details := "completed", "null"
	if step.cut {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	u := step.usage
	out.event("response."+status, `,"response":{"id":"resp_1","object":"response","status":%q,"incomplete_details":%s,"output":[%s],"usage":{"input_tokens":%d,`+
		`"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}}`,
		status, details, strings.Join(items, ","), u.Input, u.Cached, u.CacheWrite, u.Output, u.Input+u.Output)
}
