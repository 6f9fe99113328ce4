package connect_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
)

// ownServer answers a GET of path with idle until a POST has loaded the model, and then with loaded.
func ownServer(t *testing.T, path, idle, loaded string) (address string, chats *atomic.Int32) {
	var isLoaded atomic.Bool
	chats = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case strings.Contains(string(body), "absent"):
			http.Error(w, `{"error":"model 'absent' not found"}`, http.StatusNotFound)
		case strings.Contains(string(body), "dense"):
			fmt.Fprint(w, events(delta(`"content":"what?"`), `{"usage":{"prompt_tokens":4096}}`, "[DONE]"))
		case strings.Contains(string(body), `"stream":true`):
			chats.Add(1)
			fmt.Fprint(w, events(delta(`"content":"ok"`), "[DONE]"))
		case r.Method == http.MethodPost:
			isLoaded.Store(true)
		case r.URL.Path != path:
			http.NotFound(w, r)
		case isLoaded.Load():
			fmt.Fprint(w, loaded)
		default:
			fmt.Fprint(w, idle)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, chats
}

const ollamaAt4k = `{"models":[{"name":"other:latest","context_length":9},{"name":"m:latest","context_length":4096}]}`

func TestAServerOfYourOwnIsAskedForItsWindow(t *testing.T) {
	for _, test := range []struct {
		model, path, idle, loaded string
		setting, want             int
		notice                    string
	}{
		{"ollama/m", "/api/ps", `{"models":[]}`, ollamaAt4k, 0, 4096, "OLLAMA_CONTEXT_LENGTH"},
		{"ollama/M:latest", "/api/ps", `{"models":[]}`, ollamaAt4k, 64_000, 4096, "4096 tokens"},
		{"ollama/m", "/api/ps", `{"models":[]}`, `{"models":[{"name":"m:latest"}]}`, 0, 128_000, "!tokens"}, // too old to tell
		{"ollama/copy", "/api/ps", `{"models":[]}`, `{"models":[{"name":"old","context_length":9,"expires_at":"2027-01-02T12:20:00Z"},
			{"name":"m:latest","context_length":4096,"expires_at":"2027-01-02T12:23:58.3Z"}]}`, 0, 4096, "4096 tokens"},
		{"ollama/m", "/elsewhere", "", "", 50_000, 50_000, "!tokens"},
		{"lmstudio/m", "/api/v0/models", `{"data":[{"id":"m","max_context_length":131072}]}`, `{"data":[{"id":"m","loaded_context_length":8192}]}`, 0, 8192, "Context Length"},
		{"vllm/a/m", "/v1/models", `{"data":[{"id":"a/m","max_model_len":262144}]}`, "", 0, 262_144, "!tokens"},
		{"vllm/a/m", "/v1/models", `{"data":[{"id":"a/m","max_model_len":262144}]}`, "", 9000, 9000, "!tokens"},
		{"llamacpp/m", "/props", `{"default_generation_settings":{"n_ctx":32768}}`, "", 0, 32_768, "!tokens"},
	} {
		address, _ := ownServer(t, test.path, test.idle, test.loaded)
		notices := ""
		model := open(t, connect.Options{Model: test.model, BaseURL: address, ContextWindow: test.setting, Notice: func(text string) { notices += text }})
		equal(t, model.Window, test.want)
		contains(t, notices, test.notice)
	}
}

func TestWhatOllamaWouldCutIsNotSent(t *testing.T) {
	address, chats := ownServer(t, "/api/ps", `{"models":[]}`, ollamaAt4k)
	c := &talk{TB: t, model: open(t, connect.Options{Model: "ollama/m", BaseURL: address}), history: []*llm.Message{user("go")}}
	c.step()
	c.history = append(c.history, user(strings.Repeat("some words ", 2000)))
	_, err := c.try()
	equal(t, errors.Is(err, llm.ErrOverflow), true)
	contains(t, err, "4096", "OLLAMA_CONTEXT_LENGTH")
	equal(t, chats.Load(), int32(1))
}

func TestAnAnswerToACutPromptIsNoAnswer(t *testing.T) {
	address, _ := ownServer(t, "/api/ps", `{"models":[]}`, ollamaAt4k)
	c := &talk{TB: t, model: open(t, connect.Options{Model: "ollama/m", BaseURL: address}), history: []*llm.Message{user("dense")}}
	_, err := c.try()
	equal(t, errors.Is(err, llm.ErrOverflow), true)
	equal(t, c.shown.String(), "")
}

// An open model is kept, so one that could not be measured yet must not open.
func TestAnOllamaThatIsNotReadyIsNamedAtOnce(t *testing.T) {
	address, _ := ownServer(t, "/api/ps", `{"models":[]}`, "")
	_, err := connect.Open(t.Context(), connect.Options{Model: "ollama/absent", BaseURL: address, Getenv: env{}.get})
	contains(t, err, "model 'absent' not found")

	stopped := httptest.NewServer(nil)
	stopped.Close()
	_, err = connect.Open(t.Context(), connect.Options{Model: "ollama/m", BaseURL: stopped.URL, Getenv: env{}.get})
	contains(t, err, "cannot reach")
}
