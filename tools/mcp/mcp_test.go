package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
)

// TestMain also plays the servers: the tests start this binary with a ROLE.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "good":
		fmt.Println("listening on stdio")
		fmt.Println(`{"level":"info"}`)
		_ = sampleServer().Run(context.Background(), &sdk.StdioTransport{})
	case "broken":
		fmt.Println(`[debug] got {"jsonrpc":"2.0"}`)
		fmt.Println(`{"jsonrpc":"2.0","id":1,"result":{"a":` + os.Getenv("VALUE") + "}}")
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "crash":
		fmt.Fprintln(os.Stderr, "the token", os.Getenv("TOKEN"), "has expired")
		os.Exit(3)
	case "deaf": // answers the opening and one list, in a batch, then reads no more
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var request struct {
				ID     int
				Method string
			}
			_ = json.Unmarshal(lines.Bytes(), &request)
			switch request.Method {
			case "initialize":
				fmt.Printf(`{"jsonrpc":"2.0","id":%d,"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}}`+"\n", request.ID)
			case "tools/list":
				fmt.Printf(`[{"jsonrpc":"2.0","id":%d,"result":{"tools":[{"name":"echo","inputSchema":{"required":null}}]}}]`+"\n", request.ID)
				<-time.After(time.Hour)
			}
		}
	case "parent":
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "ROLE=hang")
		_ = child.Start()
		fallthrough
	case "hang":
		signal.Ignore(syscall.SIGTERM)
		if address := os.Getenv("WITNESS"); address != "" {
			witness, _ := net.Dial("tcp", address)
			defer witness.Close()
		}
		<-time.After(time.Hour)
	default:
		goleak.VerifyTestMain(m)
	}
}

func sampleServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sample"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name string, run func(context.Context, *sdk.CallToolRequest) string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, r)}}}, nil
		})
	}
	add("echo", func(_ context.Context, r *sdk.CallToolRequest) string { return string(r.Params.Arguments) })
	add("env", func(context.Context, *sdk.CallToolRequest) string {
		return os.Getenv("BASE") + os.Getenv("OWN") + os.Getenv("PRIVATE")
	})
	add("die", func(context.Context, *sdk.CallToolRequest) string { os.Exit(7); return "" })
	add("grow", func(context.Context, *sdk.CallToolRequest) string {
		add("new", func(context.Context, *sdk.CallToolRequest) string { return "fresh" })
		return "grown"
	})
	add("stall", func(ctx context.Context, r *sdk.CallToolRequest) string {
		_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 4})
		<-ctx.Done()
		return ""
	})
	return server
}

func playing(role string, env ...string) Server {
	self, _ := os.Executable()
	server := Server{Command: self, Env: map[string]string{"ROLE": role, "GORACE": "atexit_sleep_ms=0"}}
	for i := 0; i < len(env); i += 2 {
		server.Env[env[i]] = env[i+1]
	}
	return server
}

var patient = timeLimits{firstLists: time.Minute, answer: time.Minute, call: time.Minute}

func started(t *testing.T, limits timeLimits, servers map[string]Server) (*Clients, chan string) {
	problems := make(chan string, 100)
	environ := []string{"BASE=b", "OWN=hidden", "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	c := start(servers, Options{Dir: t.TempDir(), Environ: environ, Report: func(problem string) { problems <- problem }}, limits)
	t.Cleanup(c.Close)
	c.Wait(t.Context())
	return c, problems
}

func allTools(c *Clients) (tools []Tool) {
	for _, offer := range c.Offers() {
		tools = append(tools, offer.Tools...)
	}
	return tools
}

func names(c *Clients) string {
	var all []string
	for _, tool := range allTools(c) {
		all = append(all, tool.Server+"/"+tool.Name)
	}
	return strings.Join(all, " ")
}

func named(c *Clients, name string) Tool {
	for _, tool := range allTools(c) {
		if tool.Server+"/"+tool.Name == name {
			return tool
		}
	}
	panic("no tool " + name + " among " + names(c))
}

// call returns the result's text, or the error's.
func call(t *testing.T, c *Clients, name, args string) string {
	result, err := named(c, name).Call(t.Context(), json.RawMessage(args), Caller{})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for tick, end := time.Tick(5*time.Millisecond), time.After(time.Minute); !holds(); {
		select {
		case <-tick:
		case <-end:
			t.Fatal("never: " + what)
		}
	}
}

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.500q lacks %q", got, part)
		}
	}
}

func served(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func overHTTP(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func TestPagedAndChangingListsOnBothTransports(t *testing.T) {
	for _, server := range []Server{playing("good"), {URL: served(t, overHTTP(sampleServer()))}} {
		c, problems := started(t, patient, map[string]Server{"s": server})
		if got := names(c); got != "s/die s/echo s/env s/grow s/stall" || c.Status()[0] != "s: 5 tools" {
			t.Fatalf("tools %q, status %q", got, c.Status())
		}
		wantIn(t, call(t, c, "s/echo", `{"id":9007199254740993}`), `{"id":9007199254740993}`)
		wantIn(t, call(t, c, "s/grow", `{}`), "grown")
		eventually(t, "the new tool is listed", func() bool { return strings.Contains(names(c), "s/new") })
		wantIn(t, call(t, c, "s/new", `{}`), "fresh")

		ctx, cancel := context.WithCancel(t.Context())
		_, err := named(c, "s/stall").Call(ctx, json.RawMessage(`{}`), Caller{Progress: func(progress string) {
			wantIn(t, progress, "1 of 4")
			cancel()
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gave %v", err)
		}
		wantIn(t, call(t, c, "s/echo", `{"still":1}`), "still")
		if c.Close(); len(problems) > 0 {
			t.Error(<-problems)
		}
	}
}

func TestAProgramGetsOnlyTheEnvironmentMeantForIt(t *testing.T) {
	t.Setenv("PRIVATE", "leaked")
	c, _ := started(t, patient, map[string]Server{"s": playing("good", "OWN", "o")})
	if got := call(t, c, "s/env", "{}"); got != "bo" {
		t.Errorf("it saw %q", got)
	}
}

func TestABadServerCostsOnlyItsOwnTools(t *testing.T) {
	locked := served(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	dropping := served(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	c, problems := started(t, patient, map[string]Server{
		"a-missing": {Command: "no-such-mcp-server"},
		"b-crash":   playing("crash", "TOKEN", "hush-hush-1"),
		"c-empty":   {},
		"d-locked":  {URL: locked},
		"e-drop":    {URL: dropping + "?key=hush-hush-2"},
		"good":      playing("good"),
		"mortal":    playing("good"),
	})
	status := strings.Join(c.Status(), "\n")
	wantIn(t, status, "a-missing: it could not be started", "b-crash: it ended with exit status 3", "has expired", "c-empty: it needs a command", "check its key", "good: 5 tools")
	if strings.Contains(status, "hush") || len(problems) != 5 {
		t.Errorf("%d problems, status:\n%s", len(problems), status)
	}
	for len(problems) > 0 {
		<-problems
	}

	wantIn(t, call(t, c, "mortal/die", "{}"), "error: MCP server mortal failed")
	wantIn(t, <-problems, "mortal is started again", "exit status 7")
	wantIn(t, call(t, c, "good/echo", `{"a":1}`), `{"a":1}`)
	eventually(t, "it answers again", func() bool { return call(t, c, "mortal/echo", `{"a":1}`) == `{"a":1}` })
}

func TestEveryWaitIsBounded(t *testing.T) {
	silent := served(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	brief := 50 * time.Millisecond
	c, _ := started(t, timeLimits{firstLists: time.Minute, answer: brief}, map[string]Server{"a": playing("hang"), "b": {URL: silent}})
	wantIn(t, strings.Join(c.Status(), "\n"), "a: no answer within 50ms", "b: no answer within 50ms")

	c, _ = started(t, timeLimits{time.Minute, time.Minute, brief}, map[string]Server{"s": playing("good"), "deaf": playing("deaf")})
	wantIn(t, call(t, c, "s/stall", "{}"), "no answer within 50ms")
	if got := string(named(c, "deaf/echo").Schema); got != `{"properties":{},"type":"object"}` {
		t.Errorf("schema %s", got)
	}
	wantIn(t, call(t, c, "deaf/echo", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`), "error: MCP server deaf failed")
}

func TestCloseEndsAHungServerAndItsChild(t *testing.T) {
	witness, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer witness.Close()
	c, problems := started(t, timeLimits{answer: time.Minute}, map[string]Server{"s": playing("parent", "WITNESS", witness.Addr().String())})
	c.Wait(t.Context())
	if wantIn(t, <-problems, "has not answered yet"); len(problems) > 0 {
		t.Error("it was reported twice")
	}
	var alive [2]net.Conn
	for i := range alive {
		if alive[i], err = witness.Accept(); err != nil {
			t.Fatal(err)
		}
		defer alive[i].Close()
	}
	c.Close()
	for _, process := range alive {
		_ = process.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := process.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a process outlived Close")
		}
	}
}

func TestHeadersGoToTheirOwnServerAlone(t *testing.T) {
	elsewhere := served(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	inner := overHTTP(sampleServer())
	home := served(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "k" {
			t.Errorf("%s came without the header", r.Method)
		}
		inner.ServeHTTP(w, r)
	}))
	key := map[string]string{"x-key": "k"}
	c, _ := started(t, patient, map[string]Server{
		"home":  {URL: home, Headers: key},
		"moved": {URL: served(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), Headers: key},
	})
	wantIn(t, strings.Join(c.Status(), "\n"), "home: 5 tools", "it redirects to")
}

func TestAnExpiredSessionIsRenewed(t *testing.T) {
	var current atomic.Value
	first := sampleServer()
	current.Store(overHTTP(first))
	c, problems := started(t, patient, map[string]Server{"s": {URL: served(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current.Load().(http.Handler).ServeHTTP(w, r)
	}))}})
	current.Store(overHTTP(sampleServer()))
	eventually(t, "a call works again", func() bool { return call(t, c, "s/echo", `{"a":1}`) == `{"a":1}` })
	for session := range first.Sessions() {
		session.Close()
	}
	if len(problems) > 0 {
		t.Error(<-problems)
	}
}

func TestAServerOfTheNewestProtocolAlone(t *testing.T) {
	server := sampleServer()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "too old"}
			}
			return next(ctx, method, request)
		}
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	c, _ := started(t, patient, map[string]Server{"s": {URL: served(t, handler)}})
	if status := c.Status()[0]; status != "s: 5 tools" {
		t.Fatal(status)
	}
	wantIn(t, call(t, c, "s/echo", `{"a":1}`), `{"a":1}`)
}

func TestAServerOfTheOlderEventStream(t *testing.T) {
	inner := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return sampleServer() }, nil)
	c, _ := started(t, patient, map[string]Server{"s": {URL: served(t, inner)}})
	if status := c.Status()[0]; status != "s: 5 tools" {
		t.Fatal(status)
	}
	wantIn(t, call(t, c, "s/echo", `{"a":1}`), `{"a":1}`)
}

func TestTooMuchFromAServerIsRefused(t *testing.T) {
	offering := func(count int, description string) Server {
		server := sdk.NewServer(&sdk.Implementation{Name: "large"}, nil)
		for i := range count {
			server.AddTool(&sdk.Tool{Name: fmt.Sprint("t", i), Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
		}
		inner := overHTTP(server)
		return Server{URL: served(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("tools/call")) {
				inner.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "data: "+strings.Repeat("x", maxMessageSize))
		}))}
	}
	c, _ := started(t, patient, map[string]Server{"a": offering(1001, ""), "b": offering(2, strings.Repeat("x", maxListBytes/2)), "c": offering(1000, "")})
	wantIn(t, strings.Join(c.Status(), "\n"), "a: it lists more than 1000 tools", "b: it lists more", "c: 1000 tools")
	wantIn(t, call(t, c, "c/t0", "{}"), "a message of over 32 MB")
}

func TestABrokenMessageIsNotWaitedOut(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	c, _ := started(t, patient, map[string]Server{
		"a": playing("broken", "VALUE", "NaN"), "b": playing("broken", "VALUE", nested(1001)), "c": playing("broken", "VALUE", nested(20_000)),
	})
	wantIn(t, strings.Join(c.Status(), "\n"), "invalid character 'N'", "nesting depth of 1000", "exceeded max depth")
}

func TestAProgramStartsInItsOwnFolder(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "sub"), 0o755); err != nil {
		t.Fatal(err)
	}
	server := Server{Command: "sh", Args: []string{"-c", ": > started"}, Cwd: "sub"}
	if runtime.GOOS == "windows" {
		server.Command, server.Args = "cmd", []string{"/c", "echo>started"}
	}
	c := Start(map[string]Server{"s": server}, Options{Dir: root, Environ: os.Environ(), Report: func(string) {}})
	defer c.Close()
	c.Wait(t.Context())
	if _, err := os.Stat(filepath.Join(root, "sub", "started")); err != nil {
		t.Error(err)
	}
}
