package connect_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
)

func TestAModelThatCallsToolsOnlyOnResponsesIsMovedThere(t *testing.T) {
	refusal := Fail(400, `{"error":{"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses"}}`)
	c := start(t, connect.Options{Model: "azure/mine"}, refusal, Call("read", "{}").WithReasoning("hm"), Say("ok"))
	c.step()
	c.step()
	equal(t, c.last().API, "responses")
	equal(t, len(c.server.Requests()), 3)

	_, err := start(t, connect.Options{API: "chat"}, refusal).try()
	contains(t, err, "use /v1/responses")
}

func TestGroqIsAskedForALongReplyWhereThePlanAllows(t *testing.T) {
	for _, refusal := range []Step{
		Fail(413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 8000, Requested 18500","code":"rate_limit_exceeded"}}`),
		Fail(400, `{"error":{"message":"max_completion_tokens must be less than or equal to 8192"}}`),
	} {
		c := start(t, connect.Options{Model: "groq/m"}, Say("a"), refusal, Say("b"), Say("c"))
		c.step()
		contains(t, c.last().Body, `"max_completion_tokens":16384`)
		c.step()
		c.step()
		contains(t, c.last().Body, "!max_completion_tokens")
	}
}

func TestARateLimitInsideAStreamIsWaitedFor(t *testing.T) {
	limited := func(message string) Step {
		return Raw(events(`{"type":"error","error":{"type":"invalid_request_error","code":"rate_limit_exceeded","message":"` + message + `"}}`))
	}
	onEachWire(t, func(t *testing.T, api string) {
		for message, want := range map[string]string{
			"Over the token limit. Please try again in 7m12.5s. Visit us": "try again in 7m13s, or switch",
			"Please retry after 600 seconds.":                             "try again in 10m0s, or switch",
		} {
			_, err := start(t, connect.Options{API: api}, limited(message)).try()
			contains(t, err, want)
			equal(t, errors.Is(err, llm.ErrOverflow), false)
		}
		equal(t, start(t, connect.Options{API: api}, limited("Please try again in 2ms."), Say("ok")).step().Message.Text, "ok")
	})
}

func TestGeminisOwnWordsForAFailure(t *testing.T) {
	c := start(t, connect.Options{Model: "gemini/m", Key: "k"},
		Raw(events(finish("function_call_filter: MALFORMED_FUNCTION_CALL"), "[DONE]")), Say("ok"),
		Raw(events(finish("content_filter: PROHIBITED_CONTENT"), "[DONE]")),
		Fail(400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key.","status":"INVALID_ARGUMENT"}}]`))
	equal(t, c.step().Message.Text, "ok")
	for _, want := range []string{"content filter", "check the key from PATCHPAL_API_KEY"} {
		_, err := c.try()
		contains(t, err, want)
	}
}

func TestANoticeOfARetryHoldsNothingOfTheAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	c := &talk{TB: t, history: []*llm.Message{user("go")}}
	c.model = open(t, connect.Options{Model: "m", BaseURL: strings.Replace(server.URL, "//", "//token-as-user@", 1)})
	_, err := c.try()
	contains(t, append(c.notices, err.Error()), "retry 1 of 5", "!token-as-user")
}
