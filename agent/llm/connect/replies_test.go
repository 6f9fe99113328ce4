package connect_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
)

const (
	blockStop   = `{"type":"content_block_stop","index":0}`
	messageStop = `{"type":"message_stop"}`
	completed   = `{"type":"response.completed","response":{}}`
)

func block(members string) string {
	return `{"type":"content_block_start","index":0,"content_block":{` + members + `}}`
}

func item(members string) string {
	return `{"type":"response.output_item.done","item":{` + members + `}}`
}

// oddReplies are streams as services send them, each with its text and calls.
var oddReplies = []struct{ name, api, stream, want string }{
	{"every index 0", "chat", events(calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":1}"}}`), calls(`{"index":0,"id":"b","function":{"name":"read","arguments":"{\"n\":"}}`), calls(`{"index":0,"function":{"arguments":"2}"}}`), finish("stop")), `read{"n":1}read{"n":2}`},
	{"no index, no id", "chat", events(calls(`{"function":{"name":"read","arguments":"{\"n\":1}"}},{"id":"","function":{"name":"read","arguments":"{\"n\":1}"}}`), finish("eos")), `read{"n":1}read{"n":1}`},
	{"one id for all", "chat", events(calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{}"}}`), calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":2}"}}`), calls(`{"index":1,"id":"a","function":{"name":"list"}}`), "[DONE]"), `read{}read{"n":2}list{}`},
	{"name in each delta", "chat", events(calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":"}}`), calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{}}"}}`), calls(`{"index":0,"id":"a","function":{"name":"read","arguments":""}}`), "[DONE]"), `read{"n":{}}`},
	{"one id and index, streamed", "chat", strings.Repeat(events(calls(`{"index":0,"id":"a","function":{"name":"read","arguments":""}}`), calls(`{"index":0,"function":{"arguments":"{\"n\":1}"}}`)), 2) + events("[DONE]"), `read{"n":1}read{"n":1}`},
	{"interleaved", "chat", events(calls(`{"index":0,"id":"a","function":{"name":"read"}},{"index":1,"id":"b","function":{"name":"list"}}`), calls(`{"index":1,"function":{"arguments":"{\"b\":1}"}}`), calls(`{"index":0,"function":{"arguments":"{\"a\":1}"}}`), "[DONE]"), `read{"a":1}list{"b":1}`},
	{"arguments of any type", "chat", events(calls(`{"index":0,"function":{"name":"a","arguments":null}},{"index":1,"function":{"name":"b","arguments":{"n":1}}},{"index":2,"function":{"name":"c","arguments":"null"}}`), finish("tool_calls")), `a{}b{"n":1}c{}`},
	{"no arguments, twice", "chat", events(calls(`{"function":{"name":"list","arguments":""}},{"function":{"name":"list","arguments":""}}`), "[DONE]"), `list{}list{}`},
	{"content as an array", "chat", events(delta(`"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"a"},"b"]`), finish("stop")), "ab"},
	{"pings and empty chunks", "chat", strings.Repeat(": ping\n\n", 5000) + events(`{"choices":[],"prompt_filter_results":[]}`, `{"error":null}`, delta(`"content":"a","tool_calls":null`), finish("stop"), "[DONE]"), "a"},
	{"CRLF, BOM, split data, no last newline", "chat", "\uFEFFdata:{\"choices\":\r\ndata: [{\"delta\":{\"content\":\"a\"}}]}\r\n\r\ndata: [DONE]", "a"},
	{"an event of many lines", "chat", `data: {"choices":[{"delta":{"content":"a"}}],"pad":[0` + strings.Repeat("\ndata: ,0", 50_000) + "]}\n\n" + events("[DONE]"), "a"},
	{"empty reply", "chat", events(finish("stop"), "[DONE]"), ""},

	{"no ids, any arguments", "responses", strings.Repeat(": ping\n\n", 5000) + events(item(`"type":"function_call","name":"a","arguments":""`), item(`"type":"function_call","name":"a","arguments":{"n":1}`), completed), `a{}a{"n":1}`},
	{"one id for all", "responses", events(item(`"type":"function_call","call_id":"x","name":"a","arguments":"{}"`), item(`"type":"function_call","call_id":"x","name":"b","arguments":null`), completed), `a{}b{}`},
	{"only the last event", "responses", events(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]},{"type":"message","content":[{"text":"b"}]},{"type":"function_call","call_id":"x","name":"c"}]}}`), `abc{}`},
	{"deltas that name no item", "responses", events(`{"type":"response.output_text.delta","delta":"a"}`, item(`"type":"message","id":"m","content":[{"text":"a"}]`), completed), "a"},

	{"every index 0, one id", "messages", strings.Repeat(": ping\n\n", 5000) + events(block(`"type":"tool_use","id":"x","name":"a","input":{}`), blockStop, block(`"type":"tool_use","id":"x","name":"b","input":{"n":1}`), blockStop, `{"type":"message_delta","delta":{"stop_reason":"odd"}}`, messageStop), `a{}b{"n":1}`},
	{"unknown events and blocks", "messages", events(`{"type":"novel"}`, block(`"type":"novel"`), blockStop, block(`"type":"text","text":"a"`), blockStop, messageStop), "a"},
}

func TestOddRepliesAreUnderstoodAndReplayed(t *testing.T) {
	for _, test := range oddReplies {
		t.Run(test.api+"/"+test.name, func(t *testing.T) {
			// Twice, so that the second reply repeats the ids of the first.
			c := start(t, connect.Options{API: test.api}, Raw(test.stream), Raw(test.stream), Say("ok"))
			for range 2 {
				message := c.step().Message
				got := message.Text
				for _, call := range message.Calls {
					got += call.Name + call.Arguments
				}
				equal(t, got, test.want)
			}
			c.step()
			equal(t, c.notices, []string(nil))
		})
	}
}

func TestWhatAServiceWantsBackComesBack(t *testing.T) {
	call := calls(`{"index":0,"id":"functions.read:0","function":{"name":"read","arguments":"{}"}}`)
	thinking := events(delta(`"reasoning_content":"hm"`), call, "[DONE]")
	for _, test := range []struct {
		model, api, stream string
		want               []string
	}{
		{"deepseek/x", "", thinking, []string{`"content":"","reasoning_content":"hm"`}},
		{"deepseek/x", "", events(call, "[DONE]"), []string{`"reasoning_content":""`}},
		{"groq/x", "", thinking, []string{"!reasoning"}},
		{"mistral/x", "", thinking, []string{"!reasoning", "!stream_options", "!functions.read", `"I have the results."},{"role":"user"`}},
		{"mistral/x", "", events(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]`), delta(`"content":"a"`), call, "[DONE]"),
			[]string{`"content":[{"thinking":[{"type":"text","text":"hm"}],"type":"thinking"},{"type":"text","text":"a"}],"role":"assistant","tool_calls"`, `"prompt_cache_key":"s1"`}},
		{"mistral/x", "", events(delta(`"content":[{"type":"thinking","thinking":[{"text":"hm"}]}]`), delta(`"content":[{"type":"thinking","thinking":[],"signature":"S"}]`), call, "[DONE]"),
			[]string{`"content":[{"signature":"S","thinking":[{"type":"text","text":"hm"}],"type":"thinking"}],"role":"assistant","tool_calls"`}},
		{"m", "responses", events(item(`"type":"reasoning","id":"rs_9","summary":[],"encrypted_content":"E"`),
			item(`"type":"message","id":"msg_9","content":[{"text":""}]`), item(`"type":"function_call","id":"fc_9","call_id":"x","name":"read"`), completed),
			[]string{`{"content":[{"annotations":[],"text":"","type":"output_text"}],"id":"msg_9",`, `!{"id":"msg_9"}`}},
		{"vllm/x", "", events(delta(`"reasoning":"hm"`), call, "[DONE]"), []string{`"reasoning":"hm"`, `"functions.read:0"`, `"one\n\ntwo"`}},
		{"gemini/x", "", events(call, "[DONE]"), []string{"skip_thought_signature_validator"}},
		{"gemini/x", "", events(calls(`{"id":"a","function":{"name":"read"},"extra_content":{"google":{"thought_signature":"c2ln"}}},{"id":"b","function":{"name":"read"}}`), "[DONE]"),
			[]string{`{"extra_content":{"google":{"thought_signature":"c2ln"}},"function":{"name":"read","arguments":"{}"},"id":"a","type":"function"},{"id":"b"`, "!skip_thought"}},
		{"openrouter/anthropic/claude-sonnet-5.5", "", events(
			delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0,"signature":null}]`),
			delta(`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D"}]`), call, "[DONE]"),
			[]string{`"reasoning_details":[{"index":0,"signature":"S","text":"hm","type":"reasoning.text"},{"data":"D","type":"reasoning.encrypted"}]`, `"cache_control"`}},
		{"m", "responses", events(item(`"type":"reasoning","id":"rs_9","status":"completed","summary":[],"encrypted_content":"E"`),
			item(`"type":"message","id":"msg_9","phase":"commentary","content":[{"text":"a"}]`), item(`"type":"function_call","id":"fc_9","call_id":"x","name":"read"`), completed),
			[]string{`{"type":"reasoning","id":"rs_9","summary":[],"encrypted_content":"E"},{"content":[{"annotations":[],"text":"a"`, `"id":"msg_9","phase":"commentary"`, `"id":"fc_9"`}},
		{"anthropic/x", "", events(block(`"type":"text","text":"a"`), blockStop, block(`"type":"redacted_thinking","data":"D"`), blockStop,
			block(`"type":"thinking","thinking":"","signature":"S"`), blockStop, block(`"type":"tool_use","id":"x.1","name":"read"`), blockStop, messageStop),
			[]string{`{"text":"a","type":"text"},{"type":"redacted_thinking","data":"D"},{"signature":"S","thinking":"","type":"thinking"},{"id":"call_`}},
	} {
		t.Run(test.model, func(t *testing.T) {
			c := start(t, connect.Options{Model: test.model, API: test.api}, Raw(test.stream), Say("ok"))
			c.server.Unchecked() // it did not sign these
			c.step()
			c.history = append(c.history, user("one"), user("two"))
			c.resume()
			c.step()
			contains(t, c.last().Body, test.want...)
		})
	}
}

func TestReasoningEffortInEachServicesWords(t *testing.T) {
	for _, test := range []struct {
		model, api, effort string
		want               []string
	}{
		{"m", "", "High", []string{`"reasoning_effort":"high"`, "!temperature", "!max_"}},
		{"m", "", "", []string{"!reasoning"}},
		{"openai/gpt-4o", "responses", "high", []string{"!reasoning"}},
		{"openai/gpt-6-sol", "responses", "low", []string{`"reasoning":{"effort":"low","summary":"auto"}`, "reasoning.encrypted_content"}},
		{"openrouter/a/b", "", "low", []string{`"reasoning":{"effort":"low"}`, "!reasoning_effort", "!cache_control"}},
		{"anthropic/claude-sonnet-5-5", "", "max", []string{`"adaptive"`, `"effort":"max"`, `"max_tokens":64000`, `"system":[{"text":"Be brief.","cache_control":{"type":"ephemeral"}`}},
		{"anthropic/claude-haiku-4-5-20251001", "", "medium", []string{`"budget_tokens":8192`, "!effort"}},
		{"anthropic/claude-sonnet-5-5", "", "none", []string{`"effort":"low"`, "!disabled"}},
		{"anthropic/claude-sonnet-4-6", "", "none", []string{`"disabled"`, "!effort"}},
		{"anthropic/claude-sonnet-4-6", "", "", []string{"!thinking"}},
	} {
		c := start(t, connect.Options{Model: test.model, API: test.api, ReasoningEffort: test.effort}, Say("ok"))
		c.step()
		contains(t, c.last().Body, test.want...)
	}
}

func TestAServerThatCutsTheContextIsNamedOnce(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		cut := Say("ok").WithUsage(llm.Usage{Input: 4096, Output: 1})
		c := start(t, connect.Options{Model: "ollama/m", API: api}, Say("ok"), cut, cut)
		c.history = append(c.history, user(strings.Repeat("some words ", 5000)))
		c.step()
		equal(t, len(c.notices), 0)
		c.step()
		c.step()
		equal(t, len(c.notices), 1)
		contains(t, c.notices, "4096", "OLLAMA_CONTEXT_LENGTH")
	})
}

// Any stream gives an error, or a reply that can be stored and sent back as JSON.
func FuzzReply(f *testing.F) {
	for _, test := range oddReplies {
		f.Add(strings.NewReplacer(": ping\n\n", "", "\ndata: ,0", "").Replace(test.stream))
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for _, api := range wires {
			c := start(t, connect.Options{API: api, StallTimeout: time.Second}, Raw(stream), Say("ok"))
			c.server.Unchecked()
			reply, err := c.try()
			if err != nil {
				continue
			}
			equal(t, c.shown.String(), reply.Message.Text)
			c.history = append(c.history, reply.Message)
			c.resume()
			if _, _ = c.try(); !json.Valid(c.last().Body) {
				t.Errorf("%s sent %s", api, c.last().Body)
			}
		}
	})
}

// BenchmarkStep is one step on a history of 100 reads of 10 KB, the server's side included.
func BenchmarkStep(b *testing.B) {
	for _, api := range wires {
		b.Run(api, func(b *testing.B) {
			c := start(b, connect.Options{API: api})
			c.server.Unchecked()
			for i := range 100 {
				id := fmt.Sprint("c", i)
				c.history = append(c.history, &llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: id, Name: "read", Arguments: "{}"}}},
					&llm.Message{Role: llm.Tool, CallID: id, Text: strings.Repeat("\tsome \"source\" text\n", 500)})
			}
			for b.Loop() {
				c.server.Add(Call("read", "{}"))
				if _, err := c.try(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
