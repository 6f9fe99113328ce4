package connect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/tests/llmtest"
)

func TestMain(m *testing.M) {
	serveAsLlamaServer()
	// Every client is a clone of this transport, so no test can reach a real service by mistake.
	transport := http.DefaultTransport.(*http.Transport)
	transport.Proxy, transport.DialContext = nil, func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			panic("a test tried to reach " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	goleak.VerifyTestMain(m)
}

var wires = []string{"chat", "responses", "messages"}

func onEachWire(t *testing.T, test func(t *testing.T, api string)) {
	t.Helper()
	for _, api := range wires {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

// A talk is a conversation with a scripted model.
type talk struct {
	testing.TB
	server  *llmtest.Server
	model   *connect.Model
	history []*llm.Message

	shown, thought strings.Builder // as a user would see them
	notices        []string
}

func start(t testing.TB, o connect.Options, steps ...llmtest.Step) *talk {
	t.Helper()
	c := &talk{TB: t, server: llmtest.Start(steps...), history: []*llm.Message{user("go")}}
	t.Cleanup(c.server.Close)
	c.switchTo(o)
	return c
}

func (c *talk) switchTo(o connect.Options) {
	c.Helper()
	if o.Model == "" {
		o.Model = "m"
	}
	o.BaseURL = c.server.URL
	c.model = open(c, o)
}

func open(t testing.TB, o connect.Options) *connect.Model {
	t.Helper()
	if o.Getenv == nil {
		o.Getenv = env{}.get
	}
	o.FirstRetryDelay = time.Millisecond
	model, err := connect.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	return model
}

func user(text string) *llm.Message { return &llm.Message{Role: llm.User, Text: text} }

func (c *talk) request() llm.Request {
	read := llm.ToolSpec{Name: "read", Description: "Reads a file.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}
	return llm.Request{Session: "s1", System: "Be brief.", Tools: []llm.ToolSpec{read, {Name: "list"}}, Messages: c.history}
}

func (c *talk) try() (llm.Reply, error) {
	c.shown.Reset()
	c.thought.Reset()
	return c.model.Stream(c.Context(), c.request(), func(d llm.Delta) {
		if d.Restart {
			c.shown.Reset()
			c.thought.Reset()
		}
		c.shown.WriteString(d.Text)
		c.thought.WriteString(d.Reasoning)
		if d.Notice != "" {
			c.notices = append(c.notices, d.Notice)
		}
	})
}

// step gets a reply, and answers its calls; or, if it has none, says more.
func (c *talk) step() llm.Reply {
	c.Helper()
	reply, err := c.try()
	if err != nil {
		c.Fatal(err)
	}
	c.history = append(c.history, reply.Message)
	for _, call := range reply.Message.Calls {
		c.history = append(c.history, &llm.Message{Role: llm.Tool, CallID: call.ID, Text: "result"})
	}
	if len(reply.Message.Calls) == 0 {
		c.history = append(c.history, user("more"))
	}
	return reply
}

// resume stores the history and loads it again, as a session does.
func (c *talk) resume() {
	stored, err := json.Marshal(c.history)
	c.history = nil
	if err != nil || json.Unmarshal(stored, &c.history) != nil {
		c.Fatalf("the history does not survive as JSON: %v", err)
	}
}

func (c *talk) last() llmtest.Request {
	requests := c.server.Requests()
	return requests[len(requests)-1]
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		want, banned := strings.CutPrefix(want, "!")
		if text := fmt.Sprintf("%s", got); strings.Contains(text, want) == banned {
			t.Errorf("has %q: %v, in %.1500s", want, banned, text)
		}
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// events is a stream of these data.
func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func calls(list string) string { return delta(`"tool_calls":[` + list + `]`) }
