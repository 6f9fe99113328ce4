package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// startOllama returns the address of an Ollama that has the model qwen3, and the script behind it.
func startOllama(t *testing.T, steps ...llmtest.Step) (string, *llmtest.Server) {
	model := llmtest.Start(steps...)
	behind, err := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	must(t, err)
	routes := http.NewServeMux()
	routes.HandleFunc("/api/tags", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"models":[{"name":"qwen3"}]}`) })
	routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(behind))
	server := httptest.NewServer(routes)
	t.Cleanup(func() { model.Close(); server.Close() })
	return server.URL, model
}

// pickModel chooses the listed model whose name starts with prefix.
func (ed *editor) pickModel(prefix string) {
	var listed struct{ Choices []string }
	ed.Must(ed.Command("patchpal.setModel", object{}, &listed))
	i := slices.IndexFunc(listed.Choices, func(choice string) bool { return strings.HasPrefix(choice, prefix) })
	if i < 0 {
		ed.t.Fatalf("%s is not among %q", prefix, listed.Choices)
	}
	ed.Must(ed.Command("patchpal.setModel", object{"model": listed.Choices[i]}, &listed))
}

func TestAListedOllamaModelDoesNotGoToBaseURL(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	address, ollama := startOllama(t, done)
	p.env["OLLAMA_HOST"], p.env["PATCHPAL_API_KEY"] = address, "key-of-the-gateway"
	ed := p.open(fake.Ours, nil)

	ed.pickModel("ollama/qwen3")
	ed.Prompt("a private question").Done()

	equal(t, "requests at baseURL", len(p.model.Requests()), 0)
	for _, request := range ollama.Requests() {
		equal(t, "Ollama's model and key", request.Model+request.Header.Get("Authorization"), "qwen3")
	}
	equal(t, "requests at Ollama", len(ollama.Requests()), 1)
}

func TestAPickedModelDoesNotGetAnotherServicesKey(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	address, ollama := startOllama(t, done)
	p.env["OLLAMA_HOST"], p.env["PATCHPAL_API_KEY"] = address, "key-of-anthropic"
	p.env["PATCHPAL_BASE_URL"], p.env["PATCHPAL_MODEL"], p.env["ANTHROPIC_BASE_URL"] = "", "anthropic/x", p.model.URL
	ed := p.open(fake.Ours, nil)

	ed.Must(ed.Command("patchpal.setModel", object{"model": "ollama/qwen3"}, new(object)))
	ed.Prompt("go").Done()

	equal(t, "the key at Ollama", ollama.Requests()[0].Header.Get("Authorization"), "")
}

func TestAResumedConversationStaysAtItsAddress(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	address, ollama := startOllama(t, done, done)
	p.env["OLLAMA_HOST"], p.env["PATCHPAL_BASE_URL"], p.env["PATCHPAL_MODEL"] = address, "", ""
	ed := p.open(fake.Ours, nil)
	session := ed.Prompt("a private question").Wait().Session
	ed.quit()

	p.env["PATCHPAL_BASE_URL"] = p.model.URL
	p.open(fake.Ours, nil).Run(object{"prompt": "go on", "session": session}).Done()

	equal(t, "requests at baseURL", len(p.model.Requests()), 0)
	equal(t, "requests at Ollama", len(ollama.Requests()), 2)
}
