package connect_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/tests/llmtest"
)

func TestSettingsPickTheModelItsWireAndItsKey(t *testing.T) {
	const own = "http://127.0.0.1:1/v1" // never reached
	keys := env{"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o", "GROQ_API_KEY": "g"}
	type options = connect.Options
	for _, test := range []struct {
		options
		env
		want string // name, wire, address and key; or the error
	}{
		{options{}, keys, "anthropic/claude-sonnet-5-5 messages https://api.anthropic.com/v1 ANTHROPIC_API_KEY"},
		{options{}, env{"GOOGLE_API_KEY": "k"}, "gemini/gemini-3.8-flash chat https://generativelanguage.googleapis.com/v1beta/openai GOOGLE_API_KEY"},
		{options{Model: " gpt-6-sol "}, keys, "openai/gpt-6-sol responses https://api.openai.com/v1 OPENAI_API_KEY"},
		{options{Model: "Groq"}, keys, "groq/openai/gpt-oss-120b chat https://api.groq.com/openai/v1 GROQ_API_KEY"},
		{options{Model: "groq/x", OpenAIBaseURL: own, Key: "k"}, keys, "groq/x chat https://api.groq.com/openai/v1 PATCHPAL_API_KEY"},
		{options{Model: "x", OpenAIBaseURL: own}, keys, "openai/x chat " + own + " OPENAI_API_KEY"},
		{options{Model: "Qwen/Qwen3", BaseURL: own + "/chat/completions/"}, keys, "Qwen/Qwen3 chat " + own + " ."},
		{options{Model: "anthropic/claude-x", BaseURL: "https://openrouter.ai/api/v1/"}, keys, "set OPENROUTER_API_KEY"},
		{options{Model: "openai/gpt-oss-20b", BaseURL: "https://api.groq.com/openai/v1"}, keys, "groq/openai/gpt-oss-20b chat https://api.groq.com/openai/v1 GROQ_API_KEY"},
		{options{Model: "groq/x", BaseURL: "https://api.groq.com/openai"}, keys, "groq/x chat https://api.groq.com/openai/v1 GROQ_API_KEY"},
		{options{Model: "a.gguf", BaseURL: own}, keys, "a.gguf chat " + own + " ."},
		{options{Model: "anthropic/x", BaseURL: own}, nil, "anthropic/x messages " + own + " ."},
		{options{Model: "azure/mine"}, env{"AZURE_OPENAI_ENDPOINT": "https://r.example/", "AZURE_API_KEY": "k"}, "azure/mine chat https://r.example/openai/v1 AZURE_API_KEY"},
		{options{Model: "ollama/q:7b"}, env{"OLLAMA_HOST": "0.0.0.0"}, "ollama/q:7b chat http://127.0.0.1:11434/v1 ."},
		{options{Model: "ollama/q"}, env{"OLLAMA_HOST": ":9"}, "http://127.0.0.1:9/v1"},
		{options{Model: "ollama/q"}, env{"OLLAMA_HOST": "::1"}, "http://[::1]:11434/v1"},
		{options{Model: "ollama/q"}, env{"OLLAMA_HOST": "https://box.example"}, "https://box.example/v1"},
		{options{Model: "lmstudio/q"}, keys, "http://127.0.0.1:1234/v1 ."},

		{options{}, env{"XAI_API_KEY": "k"}, "xai/grok-4.7 chat https://api.x.ai/v1 XAI_API_KEY"},
		{options{}, env{"ANTHROPIC_AUTH_TOKEN": "k"}, "messages https://api.anthropic.com/v1 ANTHROPIC_AUTH_TOKEN"},
		{options{Model: "bedrock"}, keys, "set AWS_REGION"},
		{options{Model: "bedrock"}, env{"AWS_REGION": "a.example/"}, "set AWS_REGION"},
		{options{Model: "vertex"}, env{"CLOUD_ML_REGION": "US East"}, "set CLOUD_ML_REGION"},
		{options{Model: "mistral/x"}, keys, "set MISTRAL_API_KEY"},
		{options{Model: "azure/x"}, keys, "set AZURE_OPENAI_ENDPOINT"},
		{options{Model: "antropic/x"}, keys, "names no provider"},
		{options{Model: "x", BaseURL: "localhost:8080"}, keys, "must look like"},
		{options{API: "grpc"}, keys, "use chat, responses or messages"},
		{options{ReasoningEffort: "lots"}, keys, "use none, minimal"},
		{options{Model: "local/-x/y"}, keys, "neither local/OWNER/REPO"},
		{options{Model: "missing.gguf"}, keys, "missing.gguf"},
	} {
		test.Getenv = test.get
		if m, err := connect.OpenUnmeasured(t.Context(), test.options); err != nil {
			contains(t, err, test.want)
		} else {
			contains(t, fmt.Sprint(m.Name, " ", m.API, " ", m.Address, " ", m.KeySource, "."), test.want)
		}
	}
}

func TestAServiceIsKnownByItsAddress(t *testing.T) {
	traits := func(o connect.Options) string {
		o.Key, o.Getenv = "k", env{}.get
		m, err := connect.OpenUnmeasured(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(connect.Traits(m))
	}
	for provider, address := range map[string]string{
		"deepseek": "https://api.deepseek.com", "mistral": "https://api.mistral.ai/v1/", "ollama": "http://localhost:11434/v1",
		"openrouter": "https://openrouter.ai/api/v1/chat/completions",
	} {
		want := traits(connect.Options{Model: provider + "/claude-x"})
		equal(t, traits(connect.Options{Model: "claude-x", BaseURL: address}), want)
		equal(t, traits(connect.Options{Model: "claude-x", OpenAIBaseURL: address}), want)
	}
}

func TestAProvidersKeyGoesOnlyToItsModels(t *testing.T) {
	for _, name := range connect.KeyVariables() {
		t.Setenv(name, "secret-"+name) // where an SDK would look by itself
	}
	getenv := func(name string) string {
		return env{"ANTHROPIC_API_KEY": "secret-a", "GROQ_API_KEY": "secret-g"}[name]
	}
	onEachWire(t, func(t *testing.T, api string) {
		for model, want := range map[string][]string{"claude-x": {"!secret"}, "ollama/x": {"!secret"}, "groq/x": {"secret-g", "!secret-a", "!_KEY", "!_TOKEN"}} {
			c := start(t, connect.Options{Model: model, API: api, Getenv: getenv}, llmtest.Say("ok"))
			c.step()
			contains(t, c.last().Header, want...)
		}
	})
}

func TestWithNoKeyARunningOllamaIsUsed(t *testing.T) {
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "")
		if r.URL.Path != "/api/tags" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"models":[{"name":"nomic-embed-text"},{"name":"llama3:8b"},{"name":"qwen3-coder:30b"}]}`)
	}))
	defer ollama.Close()
	variables := env{"OLLAMA_HOST": strings.TrimPrefix(ollama.URL, "http://")}
	o := connect.Options{Getenv: variables.get, Key: "for-another"}
	equal(t, open(t, o).Name, "ollama/qwen3-coder:30b")
	variables["DEEPSEEK_API_KEY"] = "k"
	equal(t, connect.Suggestions(t.Context(), connect.Options{Getenv: variables.get, Model: "ollama/llama3:8b"}), []string{"deepseek/deepseek-flash", "ollama/qwen3-coder:30b", "ollama/llama3:8b", "local"})

	delete(variables, "DEEPSEEK_API_KEY")
	ollama.Close()
	_, err := connect.Open(t.Context(), o)
	equal(t, errors.Is(err, connect.ErrNoModel), true)
	contains(t, err, "PATCHPAL_MODEL", "`local`")
}

func TestAServerWithOneModelNeedsNoName(t *testing.T) {
	server := llmtest.Start()
	defer server.Close()
	equal(t, open(t, connect.Options{BaseURL: server.URL}).Name, "scripted")
}

func TestWindowsAndPrices(t *testing.T) {
	usage := llm.Usage{Input: 1_000_000, Cached: 500_000, CacheWrite: 100_000, Output: 100_000}
	for model, want := range map[string]string{
		"anthropic/claude-haiku-4-5-20251001":                 "200000 1.075 true",
		"openrouter/anthropic/claude-sonnet-5.5":              "1000000 2.100 true",
		"anthropic/claude-sonnet-5-6":                         "1000000 2.100 true",
		"openai/gpt-6-sol":                                    "922000 3.800 true", // at the rate of a long prompt
		"openai/gpt-6-sol-next":                               "922000 0.000 false",
		"openai/gpt-5-chat-latest":                            "128000 0.000 false",
		"anthropic/claude-novel-9":                            "200000 0.000 false",
		"bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0": "200000 1.075 true",
		"vertex/claude-haiku-4-5@20251001":                    "200000 1.075 true",
		"ollama/gpt-4o":                                       "128000 0.000 true",
		"groq/mine":                                           "128000 1.200 true",
	} {
		m, err := connect.OpenUnmeasured(t.Context(), connect.Options{Model: model, Key: "k", Getenv: env{"AWS_REGION": "us-east-1"}.get, Prices: map[string]connect.Price{"mine": {Input: 1, Output: 2}}})
		if err != nil {
			t.Fatal(err)
		}
		dollars, known := m.Cost(usage)
		equal(t, fmt.Sprintf("%d %.3f %v", m.Window, dollars, known), want)
	}
	equal(t, open(t, connect.Options{Model: "gpt-6-sol", Key: "k", ContextWindow: 9000}).Window, 9000)
}
