package connect_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
)

func TestHeadersGoToTheirOwnServiceAndStayOutOfErrors(t *testing.T) {
	variables := env{"ANTHROPIC_AUTH_TOKEN": "my-token", "ANTHROPIC_WORKSPACE_ID": "wrkspc_1", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: a:b\r\n\nX-Gate: from-variable\n"}
	o := connect.Options{Model: "anthropic/x", Getenv: variables.get, Headers: map[string]string{"x-gate": "gate-secret"}}
	c := start(t, o, Say("ok"), Fail(403, "gate-secret is wrong"), Fail(400, "anthropic-workspace-id is required"), Say("ok"))
	c.step()
	contains(t, c.last().Header, "Authorization:[Bearer my-token]", "!X-Api-Key", "Anthropic-Workspace-Id:[wrkspc_1]", "X-Team:[a:b]", "X-Gate:[gate-secret]")
	for _, want := range []string{"[key] is wrong", "set ANTHROPIC_WORKSPACE_ID"} {
		_, err := c.try()
		contains(t, err, want)
	}

	variables["OLLAMA_HOST"] = c.server.URL
	o.Choice = "ollama/q"
	c.model = open(t, o)
	c.step()
	contains(t, c.last().Header, "!token", "!wrkspc", "!X-Team", "!X-Gate")

	o.Choice, o.Headers = "", map[string]string{"X-Gate": "a\nsecret"}
	contains(t, describe(t, o), "X-Gate", "line break", "!secret")
	variables["ANTHROPIC_CUSTOM_HEADERS"] = "secret"
	contains(t, describe(t, o), "Name: value", "!secret")
}

func TestAWrongKeyIsNamedByWhereTheUserPutIt(t *testing.T) {
	origins := env{"PATCHPAL_KEY_ORIGINS": `{"PATCHPAL_API_KEY":"the editor's keyring"}`}
	_, err := start(t, connect.Options{Key: "k", Getenv: origins.get}, Fail(400, `{"error":"Incorrect API key provided"}`)).try()
	contains(t, err, "check the key from the editor's keyring", "!PATCHPAL_API_KEY")
}

func TestClaudeBehindAGatewayGetsCacheMarksUnlessTheyAreRefused(t *testing.T) {
	const mark = `"cache_control":{"type":"ephemeral"}`
	for api, refusal := range map[string]string{"chat": "content must be a string", "messages": "cache_control: Extra inputs are not permitted"} {
		c := start(t, connect.Options{Model: "team-sonnet", API: api}, Call("read", "{}"), Say("a"), Fail(400, refusal), Say("b"), Say("c"))
		for _, last := range []string{`"go"`, `"result"`} {
			c.step()
			body := c.last().Body
			equal(t, bytes.Count(body, []byte(mark)), 2) // on the system prompt, and on the last message
			contains(t, body[bytes.LastIndex(body, []byte(`{"content":[`)):], mark)
			contains(t, body[bytes.LastIndex(body, []byte(mark))-120:], last)
		}
		c.step()
		c.step()
		contains(t, c.last().Body, "!cache_control")
		equal(t, len(c.notices), 1)
		contains(t, c.notices, "refuses cache marks")
	}

	// A refusal with another cause does not cost the marks.
	c := start(t, connect.Options{Model: "claude-x"}, Fail(400, "no"), Fail(400, "no"), Say("ok"))
	_, err := c.try()
	contains(t, err, "400")
	c.step()
	contains(t, c.last().Body, mark)
}

func TestClaudeStreamsItsArgumentsUnlessThatIsRefused(t *testing.T) {
	c := start(t, connect.Options{Model: "anthropic/claude-x"}, Say("a"), Fail(400, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted"), Say("b"), Say("c"))
	c.step()
	contains(t, c.last().Body, `"eager_input_streaming":true`)
	c.step()
	c.step()
	contains(t, c.last().Body, "!eager_input_streaming", "cache_control")
}

func TestMaxOutputTokensInEachServicesWords(t *testing.T) {
	for _, test := range [][3]string{
		{"mistral/x", "", "max_tokens"}, {"groq/x", "", "max_completion_tokens"}, {"gpt-5.5", "chat", "max_completion_tokens"},
		{"m", "responses", "max_output_tokens"}, {"anthropic/claude-haiku-4-5", "", "max_tokens"},
	} {
		c := start(t, connect.Options{Model: test[0], API: test[1], MaxOutputTokens: 1500, ReasoningEffort: "high"}, Say("ok"))
		c.step()
		contains(t, c.last().Body, `"`+test[2]+`":1500`, "!budget_tokens")
	}
}

func TestLowCreditLimitsTheReplyOnlyWhileItIsLow(t *testing.T) {
	afford := func(tokens int) Step {
		return Fail(402, fmt.Sprintf(`{"error":{"code":402,"message":"This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford %d. To increase, visit us"}}`, tokens))
	}
	c := start(t, connect.Options{Model: "openrouter/a/b"}, afford(30104), Say("a"), Say("b"), afford(12))
	c.step()
	contains(t, c.last().Body, `"max_tokens":30104`)
	contains(t, c.notices, "credit is low", "30104")
	c.step()
	contains(t, c.last().Body, "!max_tokens")
	_, err := c.try()
	contains(t, err, "more credits")
}

func TestAnOverloadIsWaitedOutLongerThanOtherFailures(t *testing.T) {
	overloaded := `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
	steps := slices.Concat(slices.Repeat([]Step{Fail(529, overloaded), Raw(events(overloaded))}, 5), []Step{Say("ok")})
	c := start(t, connect.Options{API: "messages"}, steps...)
	equal(t, c.step().Message.Text, "ok")
	contains(t, c.notices[9], "retry 10 of 11")
}

func TestTheCostThatAServiceReportsCounts(t *testing.T) {
	cost := func(o connect.Options, usage string) string {
		c := start(t, o, Raw(events(delta(`"content":"a"`), `{"usage":{"prompt_tokens":1000000,`+usage+`}}`, "[DONE]")))
		return fmt.Sprint(c.model.Cost(c.step().Usage))
	}
	for usage, want := range map[string]string{
		`"cost":0.25,"cost_details":{"upstream_inference_cost":0.25}`:             "0.25 true",
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`: "5.25 true",
		`"cost_in_usd_ticks":5000000000`:                                          "0.5 true",
		`"cost":-1`:                                                               "0 false",
		`"cost":1e999`:                                                            "0 false",
	} {
		equal(t, cost(connect.Options{}, usage), want)
	}
	equal(t, cost(connect.Options{Prices: map[string]connect.Price{"m": {Input: 3}}}, `"cost":0.25`), "3 true")
}

func TestAServicesListGivesChoicesWindowsAndPrices(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" || r.Header.Get("Authorization") != "Bearer k" && r.Header.Get("X-Api-Key") != "k" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"data":[{"id":"big","context_length":400000,"pricing":{"prompt":"0.000002","completion":"0.00001"}},
			{"id":"text-embedding-3"},{"id":"openai/mini","max_input_tokens":64000},{"id":"tiny","meta":{"n_ctx":16384,"n_ctx_train":32768}}]}`)
	}))
	defer server.Close()
	o := connect.Options{BaseURL: server.URL + "/v1", Key: "k", Getenv: env{"OLLAMA_HOST": server.URL + "/none"}.get}
	_, err := connect.Open(t.Context(), o)
	contains(t, err, "has 3", "model picker", "big, custom/openai/mini")
	choices := []string{"big", "custom/openai/mini", "tiny", "local@this-machine"}
	equal(t, connect.Suggestions(t.Context(), o), choices)
	o.Model = "local@this-machine"
	equal(t, connect.Suggestions(t.Context(), o), choices)

	for model, want := range map[string]string{"big": "400000 2 true", "custom/openai/mini": "64000 0 false", "anthropic/big": "400000 2 true", "tiny": "16384 0 false", "unlisted": "128000 0 false"} {
		o.Model = model
		m := open(t, o)
		dollars, known := m.Cost(llm.Usage{Input: 1_000_000})
		equal(t, fmt.Sprint(m.Window, dollars, known), want)
	}
}
