package tests

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// acpSchemas holds the protocol's own schema for each method: of the result where the agent
// serves it, and of the parameters where the client does. The SDK's module carries a copy.
var acpSchemas = sync.OnceValues(func() (func(method string) (*jsonschema.Resolved, error), error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.json"))
	if err != nil {
		return nil, err
	}
	var whole jsonschema.Schema
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	resolve := func(name string) func() (*jsonschema.Resolved, error) {
		return sync.OnceValues(func() (*jsonschema.Resolved, error) {
			return (&jsonschema.Schema{Ref: "#/$defs/" + name, Defs: whole.Defs}).CloneSchemas().Resolve(nil)
		})
	}
	byMethod := map[string]func() (*jsonschema.Resolved, error){"error": resolve("Error")}
	for name, def := range whole.Defs {
		if method, ok := def.Extra["x-method"].(string); ok && strings.HasSuffix(name, "Response") == (def.Extra["x-side"] == "agent") {
			byMethod[method] = resolve(name)
		}
	}
	return func(method string) (*jsonschema.Resolved, error) {
		if byMethod[method] == nil {
			return nil, errors.New("ACP has no such method")
		}
		return byMethod[method]()
	}, nil
})

func validACP(method string, value json.RawMessage) error {
	schemaOf, err := acpSchemas()
	if err != nil {
		return err
	}
	schema, err := schemaOf(method)
	if err != nil {
		return err
	}
	var decoded any
	if err := json.Unmarshal(value, &decoded); err != nil {
		return err
	}
	return schema.Validate(decoded)
}

type acpMessage struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          json.RawMessage
}

type acpPermission struct {
	ToolCall json.RawMessage
	Options  []struct{ OptionID, Name, Kind string }
}

// An acpClient drives the built binary, and checks every message from it against the schema.
// As Zed does, it saves a buffer that the agent writes, and refuses files outside its folder.
type acpClient struct {
	*project
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	ended   chan struct{}
	session string

	mu           sync.Mutex
	methods      []string // of the requests sent, by id
	replies      map[string]acpMessage
	known        map[string]bool // the sessions that the client has heard of
	updates      []string
	permissions  []acpPermission
	answers      []string // names of options, or a raw outcome; "wait" gives none
	allowWaiting func()   // gives the first choice to the dialog that got "wait"
	unsaved      files
	stale        map[string][]string // by file: what the next reads get, since the buffer has not been reloaded yet
	onSave       func(string) string
}

func (p *project) acp(hasFiles bool, flags ...string) *acpClient {
	c := &acpClient{project: p, cmd: p.command(append([]string{"acp"}, flags...)...), ended: make(chan struct{}),
		replies: map[string]acpMessage{}, known: map[string]bool{}, unsaved: files{}}
	c.cmd.Dir, c.cmd.Stdout = p.home, nil
	var err error
	c.stdin, err = c.cmd.StdinPipe()
	must(p.t, err)
	out, err := c.cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, c.cmd.Start())
	go func() {
		defer close(c.ended)
		lines := bufio.NewScanner(out)
		for lines.Buffer(nil, 64<<20); lines.Scan(); {
			c.receive(lines.Bytes())
		}
	}()
	p.t.Cleanup(c.quit)
	c.must("initialize", "protocolVersion", 1, "clientCapabilities", object{"fs": object{"readTextFile": hasFiles, "writeTextFile": hasFiles}})
	return c
}

func (c *acpClient) quit() {
	c.stdin.Close()
	if <-c.ended; c.cmd.ProcessState == nil {
		if err := c.cmd.Wait(); err != nil {
			c.t.Errorf("the agent ended with %v:\n%s", err, c.cmd.Stderr)
		}
	}
}

func (c *acpClient) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *acpClient) sendLine(line string) { _, _ = io.WriteString(c.stdin, line+"\n") }

func (c *acpClient) receive(line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var m acpMessage
	if err := json.Unmarshal(line, &m); err != nil {
		c.t.Errorf("the agent sent %q: %v", line, err)
	}
	method, value := m.Method, m.Params
	if m.Error != nil {
		method, value = "error", m.Error
	} else if id := 0; method == "" && json.Unmarshal(m.ID, &id) == nil {
		method, value = c.methods[id], m.Result
	}
	if err := validACP(method, value); err != nil {
		c.t.Errorf("%s is not valid: %.1000v", line, err)
	}
	var params struct {
		SessionID, Path, Content string
		Update                   json.RawMessage
	}
	_ = json.Unmarshal(value, &params)
	reply := func(pairs ...any) { go c.sendLine(arguments(append(pairs, "jsonrpc", "2.0", "id", m.ID)...)) }
	name, _ := filepath.Rel(c.root, params.Path)
	if strings.HasPrefix(m.Method, "fs/") && !filepath.IsLocal(name) {
		reply("error", object{"code": -32002, "message": "Resource not found"})
		return
	}
	switch m.Method {
	case "":
		c.replies[string(m.ID)], c.known[params.SessionID] = m, true
	case "session/update":
		if c.updates = append(c.updates, string(params.Update)); !c.known[params.SessionID] {
			c.t.Errorf("an update came before the session's id: %s", line)
		}
	case "session/request_permission":
		if outcome := c.answer(value); outcome != "wait" {
			reply("result", object{"outcome": json.RawMessage(outcome)})
		} else {
			c.allowWaiting = func() { reply("result", object{"outcome": object{"outcome": "selected", "optionId": "0"}}) }
		}
	case "fs/read_text_file":
		if old := c.stale[name]; len(old) > 0 {
			reply("result", object{"content": old[0]})
			c.stale[name] = old[1:]
		} else if text, open := c.unsaved[name]; open {
			reply("result", object{"content": text})
		} else if data, err := os.ReadFile(params.Path); err == nil {
			reply("result", object{"content": strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")})
		} else {
			reply("error", object{"code": -32002, "message": "Resource not found"})
		}
	case "fs/write_text_file":
		if c.onSave != nil {
			params.Content = c.onSave(params.Content)
		}
		delete(c.unsaved, name)
		_ = os.WriteFile(params.Path, []byte(params.Content), 0o644)
		reply("result", object{})
	}
}

func (c *acpClient) answer(request json.RawMessage) (outcome string) {
	var asked acpPermission
	_ = json.Unmarshal(request, &asked)
	c.permissions = append(c.permissions, asked)
	if len(c.answers) == 0 {
		c.t.Errorf("the agent asked, and the test has no answer: %s", request)
		return `{"outcome":"cancelled"}`
	}
	outcome, c.answers = c.answers[0], c.answers[1:]
	for _, option := range asked.Options {
		if option.Name == outcome {
			return arguments("outcome", "selected", "optionId", option.OptionID)
		}
	}
	return outcome
}

func (c *acpClient) willAnswer(answers ...string) {
	c.locked(func() { c.answers = append(c.answers, answers...) })
}

func (c *acpClient) await(what string, happened func() bool) {
	c.t.Helper()
	for deadline, now := time.Now().Add(time.Minute), false; ; time.Sleep(5 * time.Millisecond) {
		if c.locked(func() { now = happened() }); now {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("%s never came; the updates:\n%s", what, c.shown(""))
		}
	}
}

// start sends a request, and returns the wait for its result.
func (c *acpClient) start(method string, pairs ...any) func() (string, error) {
	var id int
	c.locked(func() { id, c.methods = len(c.methods), append(c.methods, method) })
	c.sendLine(arguments("jsonrpc", "2.0", "id", id, "method", method, "params", json.RawMessage(arguments(pairs...))))
	return func() (string, error) {
		c.t.Helper()
		var reply acpMessage
		c.await("the reply to "+method, func() (came bool) { reply, came = c.replies[fmt.Sprint(id)]; return came })
		if reply.Error != nil {
			return "", errors.New(string(reply.Error))
		}
		return string(reply.Result), nil
	}
}

func (c *acpClient) must(method string, pairs ...any) string {
	c.t.Helper()
	result, err := c.start(method, pairs...)()
	must(c.t, err)
	return result
}

func (c *acpClient) fails(part, method string, pairs ...any) {
	c.t.Helper()
	_, err := c.start(method, pairs...)()
	fails(c.t, err, part)
}

func (c *acpClient) newSession(servers ...object) *acpClient {
	c.t.Helper()
	var reply struct{ SessionID string }
	must(c.t, json.Unmarshal([]byte(c.must("session/new", "cwd", c.root, "mcpServers", append([]object{}, servers...))), &reply))
	c.session = reply.SessionID
	return c
}

func (c *acpClient) load(id string) {
	c.t.Helper()
	c.locked(func() { c.session, c.known[id] = id, true })
	c.must("session/load", "sessionId", id, "cwd", c.root, "mcpServers", []object{})
}

func (c *acpClient) send(text string, more ...object) func() (string, error) {
	return c.start("session/prompt", "sessionId", c.session, "prompt", append([]object{{"type": "text", "text": text}}, more...))
}

func (c *acpClient) prompt(text string, more ...object) {
	c.t.Helper()
	result, err := c.send(text, more...)()
	must(c.t, err)
	contains(c.t, result, "end_turn")
}

// shown returns the updates of one kind so far, as JSON, one on a line.
func (c *acpClient) shown(kind string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(slices.DeleteFunc(slices.Clone(c.updates), func(u string) bool { return !strings.Contains(u, `"sessionUpdate":"`+kind) }), "\n")
}

func (c *acpClient) awaitShown(part string) {
	c.t.Helper()
	c.await(part, func() bool { return strings.Contains(strings.Join(c.updates, "\n"), part) })
}
