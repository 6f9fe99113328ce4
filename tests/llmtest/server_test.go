package llmtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

func check(t *testing.T, method, url, body, want string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, _ := io.ReadAll(response.Body); !strings.Contains(response.Status+string(got), want) {
		t.Errorf("%s %s gave %s %s, want %q", url, body, response.Status, got, want)
	}
}

func TestMalformedRequestsAreRejectedUnlessUnchecked(t *testing.T) {
	s := llmtest.Start(llmtest.Say("hi"))
	defer s.Close()
	const user, empty = `{"type":"message","role":"user","content":"a"}`, `{"type":"message","role":"assistant","content":""}`
	for path, head := range map[string]string{"/chat/completions": `"messages"`, "/responses": `"store":false,"input"`, "/messages": `"max_tokens":9,"messages"`} {
		list := user + "," + empty + "," + user
		if path != "/responses" {
			list = strings.ReplaceAll(list, `"type":"message",`, "")
		}
		check(t, "POST", s.URL+path, `{"model":"m","stream":true,`+head+`:[`+list+`]}`, "is empty")
		check(t, "POST", s.URL+path, `{"model":"m","novel":1}`, `unknown object member name \"novel\"`)
	}
	check(t, "POST", s.Unchecked().URL+"/responses", `{"novel":1}`, `"delta":"hi"`)
}

func TestAScriptComesOverHTTP(t *testing.T) {
	s := llmtest.Start()
	defer s.Close()
	check(t, "POST", s.URL+"/script", `[{"sya":"hi"}]`, "400")
	check(t, "POST", s.URL+"/script", `[{"calls":[{"name":"edit_file","arguments":{"path":"a"}}]}]`, "200")
	check(t, "POST", s.URL+"/chat/completions", `{"model":"m","stream":true,"messages":[{"role":"user","content":"go"}]}`, `"name":"edit_file"`)
	s.Await(1)
	check(t, "GET", s.URL+"/requests", "", `"messages":[{"role":"user","text":"go"}]`)
}
