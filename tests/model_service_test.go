package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestRefusedReasoningIsNotSentAgainAfterARestart(t *testing.T) {
	t.Parallel()
	refusal := llmtest.Fail(400, `{"error":{"message":"messages.1.content.0: Invalid signature in thinking block"}}`)
	p := newProject(t, nil, say("One.").WithReasoning("old thought"), refusal, say("Two.").WithReasoning("new thought"), done)
	p.env["PATCHPAL_MODEL"] = "anthropic/claude-x"
	p.succeeds("run", "one")
	p.succeeds("run", "--continue", "two")
	p.succeeds("run", "--continue", "three")

	contains(t, string(p.model.Requests()[1].Body), "old thought")
	lacks(t, string(p.lastRequest().Body), "old thought")
	contains(t, string(p.lastRequest().Body), "One.", "new thought")
}

func TestReasoningWithNoOpeningTagIsNeitherTheAnswerNorBilledTwice(t *testing.T) {
	ed := start(t, nil, llmtest.Calls(say("Let me see."), say("\n</think>\n\n"), say("Yes.")))
	equal(t, "the answer", ed.Prompt("go").Done(), "Yes.")
	var status struct{ Usage struct{ Requests int } }
	ed.Must(ed.Command("patchpal.status", object{}, &status))
	equal(t, "requests", status.Usage.Requests, 1)
}

func TestHeadersAndAnOutputLimitComeFromTheSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	p.configure(`{"headers": {"X-Gateway-Key": "${GATEWAY_KEY}"}, "maxOutputTokens": 5000}`)
	contains(t, p.open(fake.Ours, nil).Prompt("go").Wait().Error, "headers", "GATEWAY_KEY")

	p.env["GATEWAY_KEY"] = "from-the-environment"
	p.succeeds("run", "go")
	equal(t, "the header", p.lastRequest().Header.Get("X-Gateway-Key"), "from-the-environment")
	contains(t, string(p.lastRequest().Body), `"max_tokens":5000`)
}

func TestMaxCostCountsWhatTheServiceReports(t *testing.T) {
	t.Parallel()
	costly := llmtest.Raw("data: " + strings.Join([]string{
		`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"read_file","arguments":"{\"path\":\"f\"}"}}]},"finish_reason":"tool_calls"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":1,"cost":0.75}}`, "[DONE]\n\n",
	}, "\n\ndata: "))
	p := newProject(t, files{"f": "a\n"}, costly, done)
	ed := p.open(fake.Ours, object{"maxCost": 0.5})
	equal(t, "the cost", *ed.Prompt("go").Wait().Usage.Cost, 0.75)
	equal(t, "requests", len(p.model.Requests()), 1)
}
