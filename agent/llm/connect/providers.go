package connect

import (
	"net/http"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm/cloud"
	"patchpal-lsp/agent/llm/wire"
)

// The wire formats, as the api setting names them.
const (
	chatAPI      = "chat"
	responsesAPI = "responses"
	messagesAPI  = "messages"
)

// A provider is a service that a model's name can start with.
type provider struct {
	name            string
	address         string
	addressVariable string   // overrides address
	path            string   // is added to an address that names a host alone
	keys            []string // environment variables for the key; the first that is set counts
	api             string   // chat if empty
	model           string   // the default; if empty, the server is asked
	families        []string // a model whose name starts with one of these needs no provider prefix
	traits

	// A cloud has an address for each region, and a transport that adapts and signs requests.
	regionalAddress func(getenv func(string) string) (string, error)
	transport       func(next http.RoundTripper, getenv func(string) string) http.RoundTripper
}

// traits belong to the service, under whichever name it is reached.
type traits struct {
	quirks         wire.Quirks
	selfHosted     bool   // needs no key, and costs nothing
	contextSetting string // the server's own setting for its context window, to name in messages
	windowAPI      windowAPI
}

// providers is in the order in which keys are looked for.
var providers = []provider{
	{name: "anthropic", address: anthropicAddress, addressVariable: "ANTHROPIC_BASE_URL", path: "/v1",
		keys: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, api: messagesAPI, model: "claude-sonnet-5-5", families: []string{"claude-"}},
	{name: "openai", address: openAIAddress, path: "/v1", keys: []string{"OPENAI_API_KEY"},
		model: "gpt-6.1-sol", families: []string{"gpt-", "o1", "o3", "o4"}},
	{name: "gemini", address: "https://generativelanguage.googleapis.com/v1beta/openai",
		keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, model: "gemini-3.8-flash", families: []string{"gemini-"},
		traits: traits{quirks: wire.NeedsSignature}},
	{name: "openrouter", address: "https://openrouter.ai/api/v1", keys: []string{"OPENROUTER_API_KEY"},
		model: "anthropic/claude-sonnet-5.5", traits: traits{quirks: wire.EffortObject}},
	{name: "deepseek", address: "https://api.deepseek.com/v1", keys: []string{"DEEPSEEK_API_KEY"},
		model: "deepseek-flash", traits: traits{quirks: wire.NeedsReasoning}},
	{name: "groq", address: "https://api.groq.com/openai/v1", keys: []string{"GROQ_API_KEY"},
		model: "openai/gpt-oss-120b", traits: traits{quirks: wire.RejectsReasoning | wire.NeedsMaxOutput | wire.CompletionTokens}},
	{name: "mistral", address: "https://api.mistral.ai/v1", keys: []string{"MISTRAL_API_KEY"}, model: "mistral-medium-latest",
		traits: traits{quirks: wire.ShortIDs | wire.NoUserAfterTool | wire.NoStreamOptions | wire.RejectsReasoning | wire.ThinkingContent | wire.CacheKey}},
	{name: "xai", address: "https://api.x.ai/v1", keys: []string{"XAI_API_KEY"}, model: "grok-4.7", traits: traits{quirks: wire.CacheKey}},
	{name: "bedrock", addressVariable: "ANTHROPIC_BEDROCK_BASE_URL", keys: []string{"AWS_BEARER_TOKEN_BEDROCK"}, api: messagesAPI,
		model: "global.anthropic.claude-sonnet-5-5", regionalAddress: cloud.BedrockAddress, transport: cloud.Bedrock},
	{name: "vertex", addressVariable: "ANTHROPIC_VERTEX_BASE_URL", path: "/v1", api: messagesAPI,
		model: "claude-sonnet-5-5", regionalAddress: cloud.VertexAddress, transport: cloud.Vertex, traits: traits{quirks: wire.NeedsSignature}},
	{name: "azure", addressVariable: "AZURE_OPENAI_ENDPOINT", path: "/openai/v1", keys: []string{"AZURE_OPENAI_API_KEY", "AZURE_API_KEY"},
		traits: traits{quirks: wire.CompletionTokens}},
	{name: "ollama", address: "http://127.0.0.1:" + ollamaPort + "/v1", addressVariable: "OLLAMA_HOST", path: "/v1", keys: []string{"OLLAMA_API_KEY"},
		traits: traits{selfHosted: true, contextSetting: "OLLAMA_CONTEXT_LENGTH for `ollama serve`, or the context length in Ollama's app",
			windowAPI: windowAPI{path: "/api/ps", models: "models", name: "name", window: "context_length", load: "/api/generate", expiry: "expires_at", truncates: true, renders: true}}},
	{name: "lmstudio", address: "http://127.0.0.1:1234/v1", path: "/v1", keys: []string{"LM_API_TOKEN"},
		traits: traits{selfHosted: true, contextSetting: "the model's Context Length in LM Studio",
			windowAPI: windowAPI{path: "/api/v0/models", models: "data", name: "id", window: "loaded_context_length", truncates: true,
				load: "/v1/chat/completions", loadFields: wire.Fields{"max_tokens": 1, "messages": []wire.Fields{{"role": "user", "content": "hi"}}}}}},
	{name: "vllm", address: "http://127.0.0.1:8000/v1", path: "/v1", keys: []string{"VLLM_API_KEY"},
		traits: traits{selfHosted: true, contextSetting: "--max-model-len", windowAPI: windowAPI{path: "/v1/models", models: "data", name: "id", window: "max_model_len"}}},
	{name: "llamacpp", address: "http://127.0.0.1:8080/v1", path: "/v1", keys: []string{"LLAMA_API_KEY"},
		traits: traits{selfHosted: true, contextSetting: "--ctx-size", windowAPI: windowAPI{path: "/props", window: "default_generation_settings.n_ctx"}}},
}

const (
	anthropicAddress = "https://api.anthropic.com/v1"
	openAIAddress    = "https://api.openai.com/v1"
	ollamaPort       = "11434"
)

// hostedAt returns the hosted service whose address this is, with or without its /v1.
func hostedAt(address string) (provider, bool) {
	root := func(address string) string { return strings.TrimSuffix(withoutRoute(address), "/v1") }
	i := slices.IndexFunc(providers, func(p provider) bool {
		return p.address != "" && !p.selfHosted && strings.EqualFold(root(p.address), root(address))
	})
	if i < 0 {
		return provider{}, false
	}
	return providers[i], true
}

// withoutRoute cuts a route such as /chat/completions off an address, since users often paste a full URL.
func withoutRoute(address string) string {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	for _, route := range [...]string{"/chat/completions", "/responses", "/messages"} {
		address = strings.TrimSuffix(address, route)
	}
	return address
}

func providerNamed(name string) (provider, bool) {
	name = strings.ToLower(name)
	switch name {
	case "google":
		name = "gemini"
	case "llama.cpp", "llama-cpp":
		name = "llamacpp"
	case "lm-studio", "lm_studio":
		name = "lmstudio"
	case "amazon-bedrock":
		name = "bedrock"
	case "vertex_ai", "google-vertex":
		name = "vertex"
	case "ollama_chat":
		name = "ollama"
	}
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		return provider{}, false
	}
	return providers[i], true
}

func isProvider(name string) bool {
	_, ok := providerNamed(name)
	return ok
}

// key returns the provider's key from the environment, and the variable that holds it.
func (p provider) key(getenv func(string) string) (key, variable string) {
	for _, variable := range p.keys {
		if key := strings.TrimSpace(getenv(variable)); key != "" {
			return key, variable
		}
	}
	return "", ""
}

// KeyVariables lists every variable that may hold a model's key.
func KeyVariables() []string {
	variables := []string{"PATCHPAL_API_KEY", "ANTHROPIC_CUSTOM_HEADERS"}
	for _, p := range providers {
		variables = append(variables, p.keys...)
	}
	return variables
}
