package connect_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tests/proptest"
)

func TestATurnWithReasoningCallsAndAResume(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		usage := llm.Usage{Input: 900, Cached: 500, CacheWrite: 100, Output: 7}
		c := start(t, connect.Options{API: api},
			Calls(Say("Looking <é😀>."), Call("read", `{"path":"a"}`), Call("list", `{}`)).WithReasoning("hm").WithUsage(usage),
			Call("read", `{"path":"b"}`), Stream(3), Say("Bye."))

		reply := c.step()
		equal(t, []string{c.shown.String(), reply.Message.Text, c.thought.String(), reply.Message.Reasoning}, []string{"Looking <é😀>.", "Looking <é😀>.", "hm", "hm"})
		equal(t, reply.Message.Calls, []llm.Call{{ID: "call_1", Name: "read", Arguments: `{"path":"a"}`}, {ID: "call_2", Name: "list", Arguments: "{}"}})
		equal(t, reply.Usage, usage)
		c.history = append(c.history, user("steer"), user("and again"))
		c.step()
		equal(t, c.step().Message.Text, "word word word ")
		c.step()

		requests := c.server.Requests()
		for i, next := range requests[1:] {
			if !bytes.HasPrefix(next.Body, bytes.TrimRight(requests[i].Body, "]}")) {
				t.Errorf("request %d does not extend the last:\n%s\n%s", i+1, requests[i].Body, next.Body)
			}
		}
		equal(t, c.server.Connections(), 1)
		equal(t, c.last().System, "Be brief.")
		equal(t, c.last().Tools, []string{"read", "list"})

		c.resume()
		c.switchTo(connect.Options{API: api})
		c.server.Add(Say("Back."))
		c.step()
		equal(t, c.last().Messages[1].Reasoning, "hm")
		equal(t, len(c.server.Requests()), 5)
	})
}

func TestOpaqueDataGoesOnlyToItsMaker(t *testing.T) {
	onEachWire(t, func(t *testing.T, first string) {
		onEachWire(t, func(t *testing.T, second string) {
			c := start(t, connect.Options{API: first}, Call("read", `{}`).WithReasoning("private"), Call("read", `{}`).WithReasoning("other"), Say("ok"))
			c.step()
			c.switchTo(connect.Options{API: second, Model: "another"})
			c.step()
			contains(t, c.last().Body, "!private", "!signature", `!"rs_1"`, "!fc_")
			c.switchTo(connect.Options{API: first})
			c.step()
			contains(t, c.last().Body, "private", `!"other"`)
		})
	})
}

func TestImagesGoWhereEachServiceTakesThem(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		picture := []llm.Image{{MediaType: "image/png", Data: []byte("\x89PNG")}}
		c := start(t, connect.Options{API: api}, Calls(Call("read", `{}`), Call("list", `{}`)), Say("Seen."))
		c.history[0].Images = picture
		c.step()
		c.history[2].Images = picture
		c.step()

		sent, holder := c.last().Messages, 2
		if api == "chat" {
			holder = 4 // a user message after both results
		}
		equal(t, sent[0].Images, picture)
		equal(t, sent[holder].Images, picture)
	})
}

func TestAnImageTooLargeForAnthropicIsNamedAndLeftOut(t *testing.T) {
	c := start(t, connect.Options{API: "messages"}, Say("ok"))
	c.history[0].Images = []llm.Image{{MediaType: "image/png", Data: make([]byte, 4<<20)}}
	c.step()
	contains(t, c.last().Body, "exceeds this service's 5 MB")
}

func TestACutCallIsMarkedAndTheHistoryStaysValid(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api}, Calls(Call("read", `{"path":"a"}`), Call("read", `{"path":"b`)).Cut(), Say("ok"))
		reply := c.step()
		equal(t, reply.Cut, true)
		equal(t, reply.Message.Calls, []llm.Call{{ID: "call_1", Name: "read", Arguments: `{"path":"a"}`}, {ID: "call_2", Name: "read", Arguments: `{"path":"b`, Cut: true}})
		c.step()
	})
}

func TestConversationsShareAModel(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api})
		var all sync.WaitGroup
		for i := range 8 {
			c.server.Add(Func(func(r Request) Step { return Say(r.Messages[1].Text) }))
			all.Go(func() {
				request := llm.Request{Messages: []*llm.Message{c.history[0], user(fmt.Sprint(i))}}
				if reply, err := c.model.Stream(t.Context(), request, func(llm.Delta) {}); err != nil || reply.Message.Text != fmt.Sprint(i) {
					t.Errorf("conversation %d got %+v, %v", i, reply.Message, err)
				}
			})
		}
		all.Wait()
	})
}

// Whatever models and tools have put into a history, each service takes it.
func TestAnyHistoryIsAccepted(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api})
		odd := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " \n", "\xff\x00", "null", "[1]", `{"a":1}`, `{"a":"` + "\xff" + `"}`, strings.Repeat("x", 99)}))
		proptest.Check(t, func(t *rapid.T) {
			c.history = nil
			for i := range rapid.IntRange(0, 5).Draw(t, "replies") {
				if rapid.Bool().Draw(t, "asked") {
					c.history = append(c.history, user(odd.Draw(t, "prompt")))
				}
				reply := &llm.Message{Role: llm.Assistant, Text: odd.Draw(t, "text"), Reasoning: odd.Draw(t, "reasoning")}
				c.history = append(c.history, reply)
				for j := range rapid.IntRange(0, 3).Draw(t, "calls") {
					id := fmt.Sprint(i, ":", j, odd.Draw(t, "id"))
					reply.Calls = append(reply.Calls, llm.Call{ID: id, Name: odd.Draw(t, "name"), Arguments: odd.Draw(t, "arguments")})
					c.history = append(c.history, &llm.Message{Role: llm.Tool, CallID: id, Text: odd.Draw(t, "result"), Failed: j == 1})
				}
			}
			prompt := "x" + rapid.String().Draw(t, "last")
			c.history = append(c.history, user(prompt))
			c.server.Add(Say("ok"))
			if _, err := c.try(); err != nil {
				t.Fatal(err)
			}
			if sent := c.last().Messages; sent[len(sent)-1].Text != prompt {
				t.Fatalf("the prompt arrived as %q", sent[len(sent)-1].Text)
			}
		})
	})
}

func TestTheScriptedModelRejectsWhatServicesReject(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api}, Call("read", `{}`).WithReasoning("hm"), Say("unreached"))
		reply := c.step().Message
		prompt, result, unsigned := c.history[0], c.history[2], *reply
		unsigned.Opaque = nil
		for want, history := range map[string][]*llm.Message{
			"no result right after": {prompt, reply, user("hello")},
			"no open call":          {prompt, result},
			"repeated":              {prompt, reply, result, reply, result},
			"signed reasoning":      {prompt, &unsigned, result},
		} {
			c.history = history
			_, err := c.try()
			contains(t, err, "400", want)
		}
	})
}
