package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// Chat is a model behind Chat Completions.
type Chat struct {
	*wire.Endpoint
	encoded wire.Memo[chatMessage]
	short   atomic.Bool // the service has refused longReply
}

// longReply, in tokens, holds a large file and the reasoning before it.
const longReply = 16_384

// A chatMessage is encoded with a comma before it.
type chatMessage struct {
	message wire.JSON
	// images is a user message with the images of a tool result, which can hold text only.
	images wire.JSON
}

// Stream implements llm.Provider.
func (c *Chat) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	client, exchange, err := begin(ctx, c.Endpoint, "messages", c.members(request))
	if err != nil {
		return llm.Reply{}, err
	}
	defer exchange.Close()

	// No temperature is sent, nor a length limit unless it is needed: services disagree on both.
	settings := sdk.ChatCompletionRequest{Model: c.Model}
	if c.Has(wire.NeedsMaxOutput) && !c.short.Load() {
		settings.MaxCompletionTokens = longReply
	}
	if !c.Has(wire.EffortObject | wire.NeverReasons) {
		settings.ReasoningEffort = c.Effort
	}
	if !c.Has(wire.NoStreamOptions) {
		settings.StreamOptions = &sdk.StreamOptions{IncludeUsage: true}
	}
	stream, err := client.CreateChatCompletionStream(ctx, settings)
	if err != nil {
		err = exchange.Failure(err)
		// A small plan counts the limit against a minute's allowance, and a small model has a lower one.
		if refusal, ok := errors.AsType[*wire.Error](err); ok && settings.MaxCompletionTokens > 0 &&
			(refusal.Status == http.StatusRequestEntityTooLarge || strings.Contains(refusal.Message, "max_completion_tokens")) {
			c.short.Store(true)
			return c.Stream(ctx, request, emit)
		}
		return llm.Reply{}, err
	}
	reply := chatReply{Draft: wire.Draft{Emit: emit}}
	for {
		chunk, err := stream.RecvRaw()
		if err != nil {
			if reply.finished || reply.started && exchange.Done() {
				reply.keepReasoning(c.Endpoint)
				return reply.Reply(c.Maker, request.Messages), nil
			}
			return llm.Reply{}, exchange.Failure(err)
		}
		if err := cmp.Or(reply.take(gjson.ParseBytes(chunk)), reply.Excess()); err != nil {
			return llm.Reply{}, err
		}
	}
}

// Rehearsal returns a body that asks Ollama for the prompt as it would read it, and for no reply.
func (c *Chat) Rehearsal(request llm.Request) []byte {
	body := wire.JSON(`{"_debug_render_only":true,"max_tokens":1,"model":`).String(c.Model)
	members := c.members(request)
	return append(append(body, members.Bytes()...), '}')
}

func (c *Chat) members(request llm.Request) (body wire.Body) {
	var head wire.JSON
	if key := cacheKey(c.Endpoint, request.Session); key != "" {
		head = head.Raw(`,"prompt_cache_key":`).String(key)
	}
	if c.Has(wire.CacheMark) {
		head = head.Raw(`,"cache_control":{"type":"ephemeral"}`)
	}
	if c.Has(wire.EffortObject) && c.Effort != "" {
		head = head.Raw(`,"reasoning":{"effort":`).String(c.Effort).Raw("}")
	}
	head = head.Tools(request.Tools, `{"type":"function","function":{`, "parameters", "}}").Raw(`,"messages":[`)
	if request.System != "" {
		head = head.Raw(`{"role":"system","content":`).String(request.System).Raw("}")
	}
	body.Add(head)

	first, last := request.System == "", llm.Role("")
	add := func(role llm.Role, message wire.JSON) {
		if len(message) == 0 {
			return
		}
		if role == llm.User && last == llm.Tool && c.Has(wire.NoUserAfterTool) {
			body.Text(`,{"role":"assistant","content":"I have the results."}`)
		}
		if role == llm.User && last == llm.User && c.Has(wire.Alternates) {
			if text, plain := bytes.CutPrefix(message, []byte(chatUser+`"`)); plain && body.CutSuffix(`"}`) {
				body.Text(`\n\n`)
				message = text
			}
		}
		if first {
			message = message[1:]
		}
		body.Add(message)
		first, last = false, role
	}
	var waiting []wire.JSON // nothing may come between the results of one reply
	for i, encoded := range c.encoded.All(request.Messages, c.encode) {
		add(request.Messages[i].Role, encoded.message)
		waiting = append(waiting, encoded.images)
		if i+1 == len(request.Messages) || request.Messages[i+1].Role != llm.Tool {
			for _, images := range waiting {
				add(llm.User, images)
			}
			waiting = waiting[:0]
		}
	}
	body.Text("]")
	return body
}

func (c *Chat) encode(m *llm.Message) (encoded chatMessage) {
	switch m.Role {
	case llm.Assistant:
		encoded.message = c.encodeAssistant(m)
	case llm.Tool:
		id := c.ID(m.CallID)
		encoded.message = wire.JSON(`,{"role":"tool","tool_call_id":`).String(id).Raw(`,"content":`).String(wire.Said(m)).Raw("}")
		if len(m.Images) > 0 {
			encoded.images = encodeChatUser("Images in the result of call "+id+":", m.Images)
		}
	default:
		encoded.message = encodeChatUser(wire.Said(m), m.Images)
	}
	return encoded
}

const chatUser = `,{"role":"user","content":`

func encodeChatUser(text string, images []llm.Image) wire.JSON {
	j := wire.JSON(chatUser)
	if len(images) == 0 {
		return j.String(text).Raw("}")
	}
	j = j.Raw(`[{"type":"text","text":`).String(text).Raw("}")
	for _, image := range images {
		j = j.Raw(`,{"type":"image_url","image_url":{"url":`).DataURL(image).Raw("}}")
	}
	return j.Raw("]}")
}

// foreignSignature is what Gemini takes for a call that it did not make.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (c *Chat) encodeAssistant(m *llm.Message) wire.JSON {
	pieces := c.Replay(m)
	if len(pieces) == 0 {
		return nil
	}
	var calls wire.JSON
	var kept gjson.Result
	for _, piece := range pieces {
		if piece.Call == nil {
			if len(piece.Data) > 0 {
				kept = gjson.ParseBytes(piece.Data)
			}
			continue
		}
		extra := string(piece.Data)
		if extra == "" && calls == nil && c.Has(wire.NeedsSignature) {
			extra = foreignSignature
		}
		calls = calls.Comma().Raw(`{"id":`).String(c.ID(piece.Call.ID)).Raw(`,"type":"function","function":{"name":`).
			String(wire.Name(piece.Call)).Raw(`,"arguments":`).String(wire.Arguments(piece.Call)).Raw("}")
		if extra != "" {
			calls = calls.Raw(`,"extra_content":`).Raw(extra)
		}
		calls = calls.Raw("}")
	}

	j := wire.JSON(`,{"role":"assistant","content":`)
	field := kept.Get("field").Str
	switch {
	case field == "content":
		j = j.Raw(`[{"type":"thinking","thinking":[{"type":"text","text":`).String(m.Reasoning).Raw("}]")
		if signature := kept.Get("signature"); signature.Exists() {
			j = j.Raw(`,"signature":`).Raw(signature.Raw)
		}
		j = j.Raw("}")
		if m.Text != "" {
			j = j.Raw(`,{"type":"text","text":`).String(m.Text).Raw("}")
		}
		j, field = j.Raw("]"), ""
	case m.Text == "" && !c.Has(wire.NeedsReasoning):
		j = j.Raw("null")
	default:
		j = j.String(m.Text)
	}
	if field != "" {
		j = j.Raw(",").String(field).Raw(":").String(m.Reasoning)
	} else if c.Has(wire.NeedsReasoning) {
		j = j.Raw(`,"reasoning_content":""`)
	}
	for _, name := range [...]string{"reasoning_details", "extra_content"} {
		if value := kept.Get(name); value.Exists() {
			j = j.Raw(",").String(name).Raw(":").Raw(value.Raw)
		}
	}
	if calls != nil {
		j = append(j.Raw(`,"tool_calls":[`), calls...).Raw("]")
	}
	return j.Raw("}")
}
