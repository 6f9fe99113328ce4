package tools_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/documenttest"
	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// webProject points every service at one loopback server.
func webProject(t *testing.T, handler http.HandlerFunc) (*tooltest.Project, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	p := tooltest.New(t, nil)
	p.Env.Options.WebAddresses = map[string]string{"duckduckgo": server.URL, "exa": server.URL, "gemini": server.URL + "/v1beta"}
	return p, server.URL
}

// checkWeb wants a result, marked as data, to end in want; or an error with the part after "error: ".
func checkWeb(t *testing.T, p *tooltest.Project, tool string, args map[string]any, want string) {
	t.Helper()
	result, err := p.Run(tool, args)
	if cause, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s %v: got %.100q, %v; want an error with %q", tool, args, result.Text, err, cause)
		}
		return
	}
	mark, text, _ := strings.Cut(result.Text, "\n")
	if err != nil || text != want || !strings.Contains(mark, "untrusted data") {
		t.Errorf("%s %v: got %.400q, %v; want %.400q", tool, args, result.Text, err, want)
	}
}

func TestWebFetchFormats(t *testing.T) {
	const page = "<title>T</title><nav>Menu</nav><h1>Guide</h1><p>See <b>this</b>."
	lateAccent := `"` + strings.Repeat("a", 2000) + `é"`
	var contentType, body string
	p, address := webProject(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		_, _ = io.WriteString(packed, body)
	})
	for _, c := range []struct{ contentType, body, format, want string }{
		{"text/html", page, "", "Title: T\n\n# Guide\n\nSee **this**."},
		{"Text/HTML", page, "text", "Title: T\n\nGuide\nSee this."},
		{"text/html", page, "html", page},
		{"", page, "text", "Title: T\n\nGuide\nSee this."},
		{"text/html", page, "pdf", "error: use markdown, text or html"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "", "日本"},
		{"text/html", "<script>app()</script>", "", "[The page has no text; it probably needs JavaScript.]"},
		{"text/html", strings.Repeat("<div>", 9000), "", "error: try the format html"},
		{"text/html", "<!--" + strings.Repeat(" ", 2000) + "--><p>café", "", "café"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "", "café"},
		{"text/plain", "\xff\xfea\x00", "", "a"},
		{"application/json", lateAccent, "", lateAccent},
		{"application/xml", "<a>b</a>", "", "<a>b</a>"},
		{"text/plain", "", "", "[empty]"},
		{"application/octet-stream", documenttest.DOCX(documenttest.Paragraph("Terms"), nil), "", "Terms\n"},
		{"image/png", readTestPNG(), "", "error: binary file (image/png"},
		{"text/plain", strings.Repeat("a", 6<<20), "", "error: over 5 MB"},
	} {
		contentType, body = c.contentType, c.body
		checkWeb(t, p, "web_fetch", map[string]any{"url": address, "format": c.format}, c.want)
	}
}

func TestWebFetchAsksAtARedirectToAnotherHost(t *testing.T) {
	arrivals := 0
	p, address := webProject(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/near": "/end", "/loop": "/loop", "/file": "file:///notes", "/far": "http://" + strings.Replace(r.Host, "127.0.0.1", "localhost", 1) + "/end"}
		switch {
		case to[r.URL.Path] != "":
			http.Redirect(w, r, to[r.URL.Path], http.StatusFound)
		case r.URL.Path == "/end":
			arrivals++
			fmt.Fprint(w, "arrived")
		default:
			http.Error(w, "moved to v2", http.StatusNotFound)
		}
	})
	_, err := p.Run("web_fetch", map[string]any{"url": address + "/far"})
	if wanted, ok := errors.AsType[*need.Need](err); !ok || wanted.Kind != need.Web || wanted.Host != "localhost" || arrivals > 0 {
		t.Errorf("got %v after %d arrivals, want a need for localhost", err, arrivals)
	}
	checkWeb(t, p, "web_fetch", map[string]any{"url": address + "/near"}, "arrived")
	checkWeb(t, p, "web_fetch", map[string]any{"url": address + "/loop"}, "error: redirects more than 10 times")
	checkWeb(t, p, "web_fetch", map[string]any{"url": address + "/file"}, "error: not an http or https URL")
	p.Env.Permits = func(n *need.Need) bool { return n.Host == "localhost" }
	checkWeb(t, p, "web_fetch", map[string]any{"url": address + "/far"}, "arrived")

	result, _ := p.Run("web_fetch", map[string]any{"url": address + "/gone"})
	if !result.Failed || !strings.Contains(result.Text, "HTTP 404") || !strings.Contains(result.Text, "moved to v2") {
		t.Errorf("a missing page gave %+v", result)
	}
}

func TestWebToolsNeedTheirHosts(t *testing.T) {
	p := tooltest.New(t, nil)
	p.Env.Options.GeminiKey = "key"
	for _, c := range [][3]string{
		{"web_fetch", `{"url":"HTTPS://Example.com:8443/a"}`, "example.com"},
		{"web_search", `{"query":"q"}`, "html.duckduckgo.com"},
		{"exa_web_search", `{"query":"q"}`, "mcp.exa.ai"},
		{"codesearch", `{"query":"q"}`, "mcp.exa.ai"},
		{"google_web_search", `{"query":"q"}`, "generativelanguage.googleapis.com"},
		{"google_web_fetch", `{"prompt":"Compare (https://a.example), https://a.example/x,https://b.example."}`, "generativelanguage.googleapis.com a.example b.example"},
	} {
		plan, err := p.Plan(c[0], c[1]) // and never run
		var hosts []string
		for _, n := range plan.Needs {
			hosts = append(hosts, n.Host)
		}
		if got := strings.Join(hosts, " "); err != nil || got != c[2] {
			t.Errorf("%s needs %q, %v; want %q", c[0], got, err, c[2])
		}
		tool := tools.Builtin()[slices.IndexFunc(tools.Builtin(), func(tool *tools.Tool) bool { return tool.Name == c[0] })]
		if keyless := tool.Offered == nil || tool.Offered(tools.Options{}); tool.Effect != tools.Browses || keyless == strings.HasPrefix(c[0], "google") {
			t.Errorf("%s has the effect %d; offered without a key: %v", c[0], tool.Effect, keyless)
		}
	}
}

func TestWebSearch(t *testing.T) {
	hit := func(class, link, title string) string {
		return `<div class="result ` + class + `"><h2><a class="result__a" href="` + link + `">` + title + `</a></h2><a class="result__snippet">On <b>` + title + "</b>\n.</a></div>"
	}
	p, _ := webProject(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.PostFormValue("q") {
		case "a&b=c":
			fmt.Fprint(w, hit("", "//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2F%3Fx%3D1&amp;rut=0", "A"), hit("result--ad", "https://ad.example", "Ad"), hit("", "https://b.example", "B &amp; C"))
		case "nothing":
			fmt.Fprint(w, `<div class="result result--no-result"><span class="no-results">No results.</span></div>`)
		case "slow down":
			w.WriteHeader(http.StatusAccepted)
			fallthrough
		default:
			fmt.Fprint(w, `<form id="challenge-form">Pick the ducks.</form>`)
		}
	})
	checkWeb(t, p, "web_search", map[string]any{"query": "a&b=c"}, "1. A\nhttps://a.example/?x=1\nOn A .\n\n2. B & C\nhttps://b.example\nOn B & C .")
	checkWeb(t, p, "web_search", map[string]any{"query": "a&b=c", "max_results": 1}, "1. A\nhttps://a.example/?x=1\nOn A .")
	checkWeb(t, p, "web_search", map[string]any{"query": "slow down"}, "error: block page or an error (HTTP 202")
	checkWeb(t, p, "web_search", map[string]any{"query": "other"}, "error: block page")
	checkWeb(t, p, "web_search", map[string]any{"query": " "}, "error: empty")
	checkRead(t, p, "web_search", `{"query":"nothing"}`, "No results; try fewer or other words.")
}

func TestExaTools(t *testing.T) {
	handler := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		server, name := sdk.NewServer(&sdk.Implementation{Name: "exa"}, nil), r.URL.Query().Get("tools")
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, args struct {
			Query string `json:"query"`
		}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + " " + args.Query + " " + r.Header.Get("x-api-key")}}}, nil, nil
		})
		return server
	}, &sdk.StreamableHTTPOptions{Stateless: true})
	p, _ := webProject(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("x-api-key") == "spent" {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		handler.ServeHTTP(w, r)
	})
	checkWeb(t, p, "exa_web_search", map[string]any{"query": "owls"}, "web_search_exa owls ")
	p.Env.Options.ExaKey = "k"
	checkWeb(t, p, "codesearch", map[string]any{"query": "sort"}, "get_code_context_exa sort k")
	p.Env.Options.ExaKey = "spent"
	checkWeb(t, p, "codesearch", map[string]any{"query": "sort"}, "error: Too Many Requests")
}

func TestGoogleTools(t *testing.T) {
	var reply, request string
	p, _ := webProject(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request = r.URL.String() + " " + r.Header.Get("x-goog-api-key") + " " + string(body)
		if strings.HasPrefix(reply, `{"error"`) {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, reply)
	})
	search, fetch := map[string]any{"query": "who"}, map[string]any{"prompt": "Sum up https://a.example"}
	checkWeb(t, p, "google_web_search", search, "error: GEMINI_API_KEY")
	p.Env.Options.GeminiKey = "hush"
	answer := func(more string) string {
		return `{"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true},{"text":"It "},{"text":"is."}]},"finishReason":"STOP"` + more + `}]}`
	}
	retrieval := func(status string) string {
		return answer(`,"urlContextMetadata":{"urlMetadata":[{"retrievedUrl":"https://a.example","urlRetrievalStatus":"URL_RETRIEVAL_STATUS_` + status + `"}]}`)
	}
	for _, c := range []struct{ tool, reply, want string }{
		{"googleSearch", answer(`,"groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://a.example","title":"A"}}]}`), "It is.\n\nSources:\n- A https://a.example"},
		{"googleSearch", answer(""), "It is.\n\nSources: none, so this may come from the model's memory."},
		{"googleSearch", `{"promptFeedback":{"blockReason":"SAFETY"}}`, "error: SAFETY"},
		{"googleSearch", `{"error":{"message":"the key hush is bad"}}`, "error: HTTP 400 Bad Request: the key … is bad"},
		{"urlContext", retrieval("SUCCESS"), "It is.\n\nSources:\n- https://a.example"},
		{"urlContext", retrieval("PAYWALL"), "error: Not retrieved: https://a.example (paywall)"},
	} {
		tool, args, text := "google_web_search", search, "who"
		if reply = c.reply; c.tool == "urlContext" {
			tool, args, text = "google_web_fetch", fetch, "Sum up https://a.example"
		}
		checkWeb(t, p, tool, args, c.want)
		want := `/v1beta/models/gemini-flash-latest:generateContent hush {"contents":[{"parts":[{"text":"` + text + `"}],"role":"user"}],"tools":[{"` + c.tool + `":{}}]}`
		if request != want {
			t.Errorf("sent %s\nwant %s", request, want)
		}
	}
	checkWeb(t, p, "google_web_fetch", map[string]any{"prompt": "the news"}, "error: holds 0 URLs")
}
