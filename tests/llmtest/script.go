package llmtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"patchpal-lsp/agent/llm"
)

// ParseScript reads steps from JSON, for tests in other languages. The members of one step combine:
//
//	[{"say":"hi","reasoning":"hm"}, {"calls":[{"name":"read_file","arguments":{"path":"a"}}]},
//	 {"stream":20000}, {"hang":true}, {"fail":500,"body":"down"}]
func ParseScript(data []byte) ([]Step, error) {
	var script []struct {
		Say       string `json:"say"`
		Reasoning string `json:"reasoning"`
		Calls     []struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
		} `json:"calls"`
		Stream uint32 `json:"stream"`
		Hang   bool   `json:"hang"`
		Fail   int    `json:"fail"`
		Body   string `json:"body"`
	}
	if err := strictly(data, &script); err != nil {
		return nil, fmt.Errorf("the script: %w", err)
	}
	var steps []Step
	for _, in := range script {
		step := Stream(int(in.Stream))
		if in.Say != "" {
			step = Calls(Say(in.Say), step)
		}
		for _, call := range in.Calls {
			step = Calls(step, Call(call.Name, string(call.Arguments)))
		}
		step.reasoning, step.hang, step.status, step.raw = in.Reasoning, in.Hang, in.Fail, in.Body
		steps = append(steps, step)
	}
	return steps, nil
}

// routeScript serves POST /script and GET /requests, at the root and below the base URL.
func (s *Server) routeScript(routes *http.ServeMux) {
	for _, base := range []string{"", "/v1"} {
		routes.HandleFunc("POST "+base+"/script", s.addScript)
		routes.HandleFunc("GET "+base+"/requests", s.listRequests)
	}
}

func (s *Server) addScript(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part of it does not parse
	steps, err := ParseScript(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.Add(steps...)
}

func (s *Server) listRequests(w http.ResponseWriter, _ *http.Request) {
	type listed struct {
		API      string        `json:"api"`
		Model    string        `json:"model"`
		System   string        `json:"system"`
		Tools    []string      `json:"tools"`
		Messages []llm.Message `json:"messages"`
		Rejected string        `json:"rejected,omitempty"`
		Body     string        `json:"body"`
	}
	list := []listed{}
	for _, r := range s.Requests() {
		list = append(list, listed{r.API, r.Model, r.System, append([]string{}, r.Tools...), r.Messages, r.Rejected, string(r.Body)})
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(list)
}
