package tests

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// A guardedServer is an MCP server and its authorization server. A refresh token works once.
type guardedServer struct {
	*httptest.Server
	mu              sync.Mutex
	serial          int
	access, refresh string
	scope, pkce     string
}

func startGuardedServer(t *testing.T) *guardedServer {
	g, mux, tools := &guardedServer{}, http.NewServeMux(), newMCPServer("")
	tools.echo(&mcp.Tool{Name: "get"})
	tools.echo(&mcp.Tool{Name: "put"})
	inner := tools.handler(t)
	serve := func(path string, reply func(r *http.Request) (int, object)) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			defer g.mu.Unlock()
			status, body := reply(r)
			w.Header().Set("Content-Type", "application/json")
			if location, ok := body["location"].(string); ok {
				w.Header().Set("Location", location)
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	serve("/.well-known/oauth-protected-resource/mcp", func(*http.Request) (int, object) {
		return 200, object{"resource": g.URL + "/mcp", "authorization_servers": []string{g.URL}, "scopes_supported": []string{"read"}}
	})
	serve("/.well-known/oauth-authorization-server", func(*http.Request) (int, object) {
		return 200, object{"issuer": g.URL, "authorization_endpoint": g.URL + "/allow", "token_endpoint": g.URL + "/token",
			"registration_endpoint": g.URL + "/clients", "code_challenge_methods_supported": []string{"S256"}}
	})
	serve("/clients", func(*http.Request) (int, object) {
		return 201, object{"client_id": "c1", "token_endpoint_auth_method": "none"}
	})
	serve("/allow", func(r *http.Request) (int, object) {
		g.scope, g.pkce = r.FormValue("scope"), r.FormValue("code_challenge")
		return 302, object{"location": r.FormValue("redirect_uri") + "?code=c&state=" + url.QueryEscape(r.FormValue("state"))}
	})
	serve("/token", func(r *http.Request) (int, object) {
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		proven := base64.RawURLEncoding.EncodeToString(sum[:]) == g.pkce || r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == g.refresh
		if !proven || r.FormValue("resource") != g.URL+"/mcp" || r.FormValue("client_id") != "c1" {
			return 400, object{"error": "invalid_grant"}
		}
		g.serial++
		g.access, g.refresh = fmt.Sprint("access-secret-", g.serial), fmt.Sprint("refresh-secret-", g.serial)
		return 200, object{"access_token": g.access, "refresh_token": g.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		g.mu.Lock()
		known, mayWrite := g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access, strings.Contains(g.scope, "write")
		g.mu.Unlock()
		switch {
		case !known:
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(string(body), `"put"`) && !mayWrite:
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			inner.ServeHTTP(w, r)
		}
	})
	g.Server = httptest.NewServer(mux)
	t.Cleanup(g.Close)
	return g
}

func (g *guardedServer) change(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

func guardedProject(t *testing.T, mode string, steps ...llmtest.Step) (*project, *guardedServer) {
	t.Parallel()
	g := startGuardedServer(t)
	p := newProject(t, nil, steps...)
	p.configure(arguments("mode", mode, "mcpServers", object{"docs": object{"url": g.URL + "/mcp"}}))
	return p, g
}

// browse plays a user who allows whatever a page on this machine asks.
func browse(t *testing.T, address string) {
	t.Helper()
	transport := &http.Transport{DisableKeepAlives: true, Proxy: func(r *http.Request) (*url.URL, error) {
		if host := r.URL.Hostname(); host != "127.0.0.1" && host != "localhost" {
			return nil, fmt.Errorf("%s is not on this machine", host)
		}
		return nil, nil
	}}
	response, err := (&http.Client{Transport: transport}).Get(address)
	must(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	contains(t, string(page), "You can close this page")
}

// agree takes the first choice of a dialog, and signs in where the dialog waits for that.
func (ed *editor) agree(d *fake.Dialog) {
	if pages := ed.pagesOpened(); d.Titles()[0] == "Cancel" {
		browse(ed.t, pages[len(pages)-1])
	} else {
		d.Choose(d.Titles()[0])
	}
}

func TestSignInToAnMCPServerFromTheEditor(t *testing.T) {
	get := call("mcp__docs__get")
	p, g := guardedProject(t, "yolo", get, done, get, done, call("mcp__docs__put"), done, get, done, get, done)
	ed := p.open(fake.Ours, nil)
	signsIn := func(prompt, result string, times int) {
		t.Helper()
		before := len(ed.pagesOpened())
		ed.Prompt(prompt).Attend(ed.agree)
		equal(t, prompt, ed.lastResult(), result)
		equal(t, prompt+": sign-ins", len(ed.pagesOpened())-before, times)
	}

	signsIn("the first prompt", "get got {}", 1)
	g.change(func() { g.access = "" })
	signsIn("after the token has expired", "get got {}", 0)
	signsIn("a call that needs more access", "put got {}", 1)
	g.change(func() { contains(t, g.scope, "read", "write") })
	g.change(func() { g.access, g.refresh = "", "revoked" })
	signsIn("after the sign-in was revoked", "get got {}", 1)
	ed.quit()
	ed = p.open(fake.Ours, nil)
	signsIn("in a new editor", "get got {}", 0)
	lacks(t, ed.told()+ed.notices(), "-secret-")
}

func TestSignInToAnMCPServerFromTheTerminal(t *testing.T) {
	p, _ := guardedProject(t, "ask", done, done, done)
	ed := p.open(fake.Ours, nil)
	turn := ed.Prompt("hello")
	ed.AwaitDialog().Choose("Sign in")
	ed.AwaitDialog().Choose("Cancel")
	turn.Done()
	contains(t, ed.notices(), "patchpal-lsp login docs")
	ed.Prompt("no second dialog").Done()
	contains(t, p.exits(1, "tool", "--yolo", "mcp__docs__get").stderr, "patchpal-lsp login docs")
	contains(t, p.exits(1, "login", "dosc").stderr, "the settings name docs")

	login := p.command("login", "docs")
	login.Env, login.Stderr = append(login.Env, "BROWSER=no-such-browser"), nil
	stderr, err := login.StderrPipe()
	must(t, err)
	must(t, login.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http") {
			browse(t, lines.Text())
		}
	}
	must(t, login.Wait())
	contains(t, fmt.Sprint(login.Stdout), "docs: 2 tools")

	ed.Prompt("the editor needs no restart").Done()
	if !slices.Contains(ed.lastRequest().Tools, "mcp__docs__get") {
		t.Errorf("tools = %v", ed.lastRequest().Tools)
	}

	stored, _ := filepath.Glob(filepath.Join(p.home, "state/patchpal/mcp/*/credentials.json"))
	equal(t, "token files", len(stored), 1)
	data, err := os.ReadFile(stored[0])
	must(t, err)
	contains(t, string(data), `"format":1`, "access-secret-")
	if info, _ := os.Stat(stored[0]); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens have the mode %v", info.Mode())
	}
	for _, args := range [][]string{
		{"read_file", arguments("path", stored[0])},
		{"run_shell", arguments("command", "cat "+filepath.ToSlash(stored[0]))},
		{"run_shell", arguments("command", "make")},
	} {
		p.write("Makefile", "all:\n\tcat "+filepath.ToSlash(stored[0])+"\n")
		cmd := p.command("tool", args[0], args[1])
		shown := p.finished(cmd, cmd.Run()).stdout
		if !strings.Contains(shown, "denied") && !strings.Contains(shown, "{}") {
			t.Errorf("%v neither asked nor saw an empty file: %s", args, shown)
		}
		lacks(t, shown, "-secret-")
	}

	p.succeeds("logout", "docs")
	contains(t, p.exits(1, "tool", "--yolo", "mcp__docs__get").stderr, "patchpal-lsp login docs")
}

func TestSignInToAnMCPServerFromNeovim(t *testing.T) {
	g := startGuardedServer(t)
	nv := newNeovim(t, "yolo", files{"a.txt": "a\n"}, call("mcp__docs__get"), done)
	nv.configure(arguments("mode", "yolo", "mcpServers", object{"docs": object{"url": g.URL + "/mcp"}}))
	nv.start("a.txt")
	nv.awaitAttached()
	nv.lua(`(function() vim.ui.open = function(address) vim.g.page = address end end)()`)

	nv.ex("PatchPal get it")
	nv.sees("needs you to sign")
	nv.ex("PatchPal answer 1")
	nv.sees("in your browser")
	browse(t, nv.lua("vim.g.page"))
	nv.awaitEnd()

	equal(t, "result", nv.lastResult(), "get got {}")
}
