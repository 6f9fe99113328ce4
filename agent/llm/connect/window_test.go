package connect_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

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

// droppingServer counts a token for each byte, and drops the oldest messages until the rest fit 4,096.
func droppingServer(t *testing.T, renders bool) (address string, answeredCut *atomic.Bool) {
	answeredCut = new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		prompt, cut := "", false
		for _, text := range slices.Backward(gjson.GetBytes(body, `messages.#(role!="system")#.content`).Array()) {
			if cut = cut || len(prompt)+len(text.Str) > 4096; !cut {
				prompt = text.Str + prompt
			}
		}
		switch {
		case gjson.GetBytes(body, "stream").Bool():
			answeredCut.Store(cut)
			fmt.Fprint(w, events(delta(`"content":"ok"`), fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":50}}`, len(prompt)), "[DONE]"))
		case renders && gjson.GetBytes(body, "_debug_render_only").Bool():
			fmt.Fprintf(w, `{"_debug_info":{"rendered_template":%q}}`, prompt)
		default:
			fmt.Fprint(w, ollamaAt4k)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, answeredCut
}

func TestDroppedMessagesOfDenseTextAreNoticed(t *testing.T) {
	for name, test := range map[string]struct {
		renders, sent bool
		sizes         []int // of the prompts; only the last is too much
	}{
		"while the count still grows":     {true, false, []int{1000, 1000, 2500}},
		"by a server that cannot render":  {false, true, []int{2000, 1000, 1500}},
		"to make room for a longer reply": {true, false, []int{1000, 3060}},
	} {
		t.Run(name, func(t *testing.T) {
			address, answeredCut := droppingServer(t, test.renders)
			c := &talk{TB: t, model: open(t, connect.Options{Model: "ollama/m", BaseURL: address})}
			for i, size := range test.sizes {
				c.history = append(c.history, user(strings.Repeat("7", size)))
				if i < len(test.sizes)-1 {
					c.step()
				}
			}
			_, err := c.try()
			equal(t, errors.Is(err, llm.ErrOverflow), true)
			equal(t, answeredCut.Load(), test.sent)
		})
	}
}
