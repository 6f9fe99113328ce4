package connect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/tests/llmtest"
)

// describe opens a model without contacting it, and returns its name, wire format, address and key, or the error.
func describe(t *testing.T, o connect.Options) string {
	m, err := connect.OpenUnmeasured(t.Context(), o)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(m.Name, " ", m.API, " ", m.Address, " ", m.KeySource, ".")
}

func TestAChosenModelGetsOnlyItsOwnServicesSettings(t *testing.T) {
	const gateway, anthropic, ollama = "http://127.0.0.1:1/v1", "https://api.anthropic.com/v1", "http://127.0.0.1:11434/v1"
	type options = connect.Options
	for _, test := range []struct {
		options
		choice, want string
	}{
		{options{Model: "m", BaseURL: gateway, API: "responses"}, "ollama/q@" + ollama, "ollama/q@" + ollama + " chat " + ollama + " ."},
		{options{Model: "m", BaseURL: gateway}, "anthropic/c@" + anthropic, " messages " + anthropic + " ANTHROPIC_API_KEY."},
		{options{BaseURL: "https://openrouter.ai/api/v1"}, "anthropic/c@" + anthropic, " messages " + anthropic + " ANTHROPIC_API_KEY."},
		{options{Model: "m", BaseURL: gateway, API: "responses"}, "n@" + gateway, "n responses " + gateway + " PATCHPAL_API_KEY."},
		{options{Model: "m", BaseURL: gateway}, "anthropic/c", "anthropic/c messages " + gateway + " PATCHPAL_API_KEY."},
		{options{BaseURL: gateway}, "custom/openai/gpt-oss", "custom/openai/gpt-oss chat " + gateway + " PATCHPAL_API_KEY."},

		{options{Model: "groq/x"}, "groq/y", "groq/y chat https://api.groq.com/openai/v1 PATCHPAL_API_KEY."},
		{options{Model: "groq/x", API: "responses"}, "anthropic/c", "anthropic/c@" + anthropic + " messages " + anthropic + " ANTHROPIC_API_KEY."},
		{options{Model: "groq/x"}, "ollama/q", ollama + " ."},
		{options{Model: "groq/x"}, "mistral/y", "set MISTRAL_API_KEY (PATCHPAL_API_KEY and apiKeyCommand are only for"},
		{options{Model: "anthropic/c@" + anthropic}, "", anthropic + " ANTHROPIC_API_KEY."},
		{options{}, "mistral/y", "https://api.mistral.ai/v1 PATCHPAL_API_KEY."},
		{options{}, "deepseek/y", "https://api.deepseek.com/v1 DEEPSEEK_API_KEY."},
		{options{}, "ollama/q", ollama + " ."},

		// A conversation that was held at an address that the settings no longer name.
		{options{}, "claude-x@" + gateway, "set baseURL to that address"},
		{options{BaseURL: "http://127.0.0.1:2/v1"}, "anthropic/c@" + gateway, "set baseURL to that address"},
	} {
		test.Choice, test.Key, test.Getenv = test.choice, "k", env{"ANTHROPIC_API_KEY": "a", "DEEPSEEK_API_KEY": "d"}.get
		contains(t, describe(t, test.options), test.want)
	}
}

func TestEachListedOrStoredNameLeadsToItsOwnAddress(t *testing.T) {
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"models":[{"name":"q"}]}`) }))
	defer ollama.Close()
	plain := connect.Options{Getenv: env{"OLLAMA_HOST": ollama.URL, "GROQ_API_KEY": "g"}.get}
	gateway := plain
	server := llmtest.Start()
	defer server.Close()
	gateway.BaseURL, gateway.Key = server.URL, "k"

	groq, local := "groq/openai/gpt-oss-120b@https://api.groq.com/openai/v1", "ollama/q@"+ollama.URL+"/v1"
	equal(t, connect.Suggestions(t.Context(), gateway), []string{groq, "scripted", local, "local@this-machine"})
	for name, stored := range map[string]string{"groq": groq, "ollama/q": local} {
		plain.Model, gateway.Choice = name, stored
		first, resumed := open(t, plain), open(t, gateway)
		equal(t, first.NameWithAddress, stored)
		equal(t, []any{resumed.Address, resumed.KeySource, resumed.Is(stored)}, []any{first.Address, first.KeySource, true})
	}

	keyed := plain
	keyed.Model, keyed.Key = "ollama/q", "k"
	equal(t, connect.Suggestions(t.Context(), keyed), []string{groq, "ollama/q", "local@this-machine"})

	t.Setenv("PATH", t.TempDir())
	gateway.Choice = "local@this-machine"
	contains(t, describe(t, gateway), "needs llama-server")
}
