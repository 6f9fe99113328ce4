package connect_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
)

func TestPassingFailuresAreRetriedVisibly(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		for want, failure := range map[string]Step{
			"slow down":              Fail(429, `{"error":{"message":"slow down"}}`).WithHeader("Retry-After", "0"),
			"a date that has gone":   Fail(503, `a date that has gone`).WithHeader("Retry-After", time.Now().UTC().Format(http.TimeFormat)),
			"Bad gateway nginx":      Fail(502, `<html><style>p{}</style><h1>Bad gateway</h1><hr>nginx</html>`),
			"529: Overloaded":        Fail(529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`),
			"upstream died":          Raw(": ping\n\n" + events(`{"error":{"message":"upstream died","code":502}}`)),
			"an event":               Raw("event: error\n" + events(`{"type":"error","error":{"message":"an event"}}`)),
			"not JSON: [[[":          Raw(events(strings.Repeat("[", 15<<20))),
			"garbled":                Fail(400, `{"error":{"message":"garbled","type":"invalid_request_error","code":"tool_use_failed"}}`),
			"provisioning":           Raw(events(`{"error":{"message":"provisioning"}}`)),
			"broke off":              Say("half").ThenBreak(),
			"broke off before":       Raw(""),
			"broke off before its":   Raw(events("[DONE]")),
			"not JSON: {\"choices\"": Raw(events(`{"choices"`)),
		} {
			c := start(t, connect.Options{API: api}, failure, Say("whole"))
			equal(t, c.step().Message.Text, "whole")
			equal(t, c.shown.String(), "whole")
			limit := "5"
			if strings.Contains(want, "Overloaded") {
				limit = "11"
			}
			contains(t, c.notices, want, "retry 1 of "+limit)
		}
	})
}

func TestLastingFailuresAreReportedAtOnce(t *testing.T) {
	const key = "sk-secret-123"
	onEachWire(t, func(t *testing.T, api string) {
		for want, failure := range map[string]Step{
			"400 Bad Request: in an array":   Fail(400, `[{"error":{"code":400,"message":"in an array"}}]`),
			"flat":                           Fail(422, `{"object":"error","message":"flat"}`),
			"a string":                       Fail(400, `{"error":"a string"}`),
			"check the model's name":         Fail(404, `{"detail":"Not Found"}`),
			"xxx…":                           Fail(403, "<p>"+strings.Repeat("x", 1<<20)),
			"[key]; check the key from PATC": Fail(401, `{"error":{"message":"Wrong key `+key+`"}}`),
			"pay up":                         Fail(429, `{"error":{"message":"pay up","code":"insufficient_quota"}}`),
			"try again in 24h":               Fail(429, "").WithHeader("Retry-After", "86400"),
			"try again in 2h":                Fail(429, "").WithHeader("Retry-After", time.Now().Add(150*time.Minute).UTC().Format(http.TimeFormat)),
			"try again in 1h0m":              Fail(429, `{"error":{"message":"later","details":[{"a":1},{"retryDelay":"3600s"}]}}`),
			"not a stream":                   Fail(200, "<html>Sign in</html>"),
			"redirects to":                   Fail(307, "").WithHeader("Location", "http://127.0.0.1:1/v1"),
			"against policy":                 Raw(events(`{"error":{"code":"bio_policy","message":"against policy"}}`)),
			"for good":                       Fail(500, "for good").WithHeader("X-Should-Retry", "false"),
			"--no-tools":                     Fail(400, `{"error":{"message":"m does not support tools"}}`),
			"turn off an MCP server":         Fail(400, `{"error":{"message":"Invalid 'tools': array too long"}}`),
			"one event of the reply is over": Raw("data: " + strings.Repeat("x", 17<<20)),
			"in a 200":                       Raw(events(`{"error":{"type":"invalid_request_error","message":"in a 200"}}`)),
		} {
			c := start(t, connect.Options{API: api, Key: key}, failure)
			_, err := c.try()
			contains(t, err, want, "!"+key)
			if n := len(c.server.Requests()); n != 1 || errors.Is(err, llm.ErrOverflow) || len(err.Error()) > 1000 {
				t.Errorf("%s: %d requests, and %v", want, n, err)
			}
		}
	})
}

func TestAFilteredReplyIsNoAnswer(t *testing.T) {
	for api, stream := range map[string]string{
		"chat":      events(finish("content_filter")),
		"responses": events(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`),
		"messages":  events(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, messageStop),
	} {
		_, err := start(t, connect.Options{API: api}, Raw(stream)).try()
		contains(t, err, "reword the request")
	}
}

func TestAReplyThatTheServiceDisownsIsAskedForAgain(t *testing.T) {
	call := calls(`{"id":"a","function":{"name":"read","arguments":"{}"}}`)
	for _, test := range []struct{ api, stream, want string }{
		{"chat", events(call, `{"choices":[],"x_groq":{"error":"over_capacity"}}`, "[DONE]"), "over_capacity"},
		{"chat", events(finish("MALFORMED_FUNCTION_CALL"), "[DONE]"), "MALFORMED"},
		{"messages", events(block(`"type":"tool_use","id":"a","name":"read"`), `{"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}`, messageStop), "schema"},
	} {
		c := start(t, connect.Options{API: test.api}, Raw(test.stream), Say("whole"))
		equal(t, c.step().Message.Text, "whole")
		contains(t, c.notices, test.want)
	}
}

func TestAnEndlessReplyIsRefusedWhateverItHolds(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, test := range []struct{ api, first, repeated string }{
		{"chat", "{}", delta(`"content":"` + long + `"`)},
		{"chat", "{}", calls(`{"index":0,"function":{"name":"a","arguments":"` + long + `"}}`)},
		{"chat", "{}", calls(strings.Repeat(`{"function":{"name":"a"}},`, 2000) + "{}")},
		{"chat", "{}", delta(`"reasoning_details":[` + strings.Repeat(`{},`, 2000) + `{}]`)},
		{"responses", `{"type":"response.output_item.added","item":{"type":"function_call"}}`, `{"type":"response.function_call_arguments.delta","delta":"` + long + `"}`},
		{"messages", block(`"type":"thinking"`), `{"type":"content_block_delta","delta":{"thinking":"` + long + `"}}`},
	} {
		_, err := start(t, connect.Options{API: test.api}, Raw(events(test.first)+strings.Repeat(events(test.repeated), 17))).try()
		contains(t, err, "grown to over 16 MB")
	}
}

func TestAKeyCommandThatNeverEndsIsStopped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	_, err := start(t, connect.Options{KeyCommand: "yes"}).try()
	contains(t, err, "over 64 KB")
}

func TestRetriesEnd(t *testing.T) {
	c := start(t, connect.Options{})
	for range 6 {
		c.server.Add(Fail(500, "down"))
	}
	_, err := c.try()
	contains(t, err, "500", "down")
	equal(t, len(c.notices), 5)
}

func TestEachWordingOfAnOverflow(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		steps := []Step{Fail(413, ""), Raw(events(`{"type":"response.failed","error":{"code":"context_length_exceeded","message":"no"}}`))}
		for _, message := range []string{
			"This model's maximum context length is 8192 tokens", "Your input exceeds the context window of this model",
			"prompt is too long: 210000 tokens > 200000 maximum", "input length and `max_tokens` exceed context limit",
			"The input token count (1200000) exceeds the maximum number of tokens allowed", "Please reduce the length of the messages or completion",
			"request (9000 tokens) exceeds the available context size (8192 tokens)", "Prompt contains 40000 tokens, too large for model",
			"This model's maximum prompt length is 131072", "Input is too long for requested model",
		} {
			steps = append(steps, Fail(400, `{"error":{"message":"`+message+`"}}`))
		}
		c := start(t, connect.Options{API: api}, steps...)
		for range steps {
			if _, err := c.try(); !errors.Is(err, llm.ErrOverflow) {
				t.Errorf("not an overflow: %v", err)
			}
		}
	})
}

func TestCancellingEndsAWaitOrAStream(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		for want, step := range map[string]Step{"in 2m0s": Fail(429, "").WithHeader("Retry-After", "120"), "half": Say("half").ThenHang()} {
			c := start(t, connect.Options{API: api}, step, Say("next"))
			ctx, cancel := context.WithCancel(t.Context())
			_, err := c.model.Stream(ctx, c.request(), func(d llm.Delta) {
				contains(t, d.Notice+d.Text, want)
				cancel()
			})
			equal(t, err, context.Canceled)
			equal(t, c.step().Message.Text, "next")
		}
	})
}

func TestASilentServiceTimesOut(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api, StallTimeout: 100 * time.Millisecond}, Hang(), Gate(make(chan struct{}), Say("never")))
		_, err := c.try()
		contains(t, err, "has sent nothing for 100ms")
	})
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api})
		c.server.Close()
		c.model = open(t, connect.Options{API: api, Model: "m", BaseURL: strings.Replace(c.server.URL, "//", "//me:hunter22@", 1)})
		_, err := c.try()
		contains(t, err, "cannot reach "+c.server.URL, "!hunter22")
	})
}

func TestARefusedPartDoesNotEndTheConversation(t *testing.T) {
	onEachWire(t, func(t *testing.T, api string) {
		c := start(t, connect.Options{API: api}, Say("a").WithReasoning("stale"),
			Fail(400, "Invalid `signature` in `thinking` block"), Fail(500, "image input is not supported"), Say("b").WithReasoning("fresh"), Say("c"))
		c.history[0].Images = []llm.Image{{MediaType: "image/png", Data: []byte("png")}}
		c.step()
		c.step()
		c.step()
		contains(t, c.last().Body, "!stale", "fresh", "!image/png", "An image is left out")
		contains(t, c.notices, "without the images")
		equal(t, len(c.history[0].Images), 1)
	})
}

func TestAnUnverifiedOrganisationGoesWithoutSummaries(t *testing.T) {
	c := start(t, connect.Options{Model: "gpt-6-sol", API: "responses"}, Fail(400, "Your organization must be verified to generate reasoning summaries"), Say("ok"))
	c.step()
	contains(t, c.last().Body, "!summary")
}

func TestAKeyCommandRunsOnceAndAgainWhenItsKeyExpires(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	file := filepath.Join(t.TempDir(), "key")
	store := func(text string) { equal(t, os.WriteFile(file, []byte(text), 0o600), nil) }
	c := start(t, connect.Options{KeyCommand: "cat '" + file + "'"}, Say("a"), Say("b"), Fail(401, "expired"), Say("c"))
	store("first-key\r\nuser: me\n")
	c.step()
	store("second-key")
	c.step()
	equal(t, c.last().Header.Get("Authorization"), "Bearer first-key")
	c.step()
	equal(t, c.last().Header.Get("Authorization"), "Bearer second-key")

	c.switchTo(connect.Options{KeyCommand: "echo hunter22; echo hunter22 >&2; exit 3"})
	_, err := c.try()
	contains(t, err, "apiKeyCommand failed", "exit status 3", "!hunter22")
}
