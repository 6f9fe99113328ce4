package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
)

// A meter holds one attempt to its limits. It stands between the agent and the
// model, so that the limits mean the same for every agent.
type meter struct {
	steps  int    // requests; 0 for no limit
	tokens int    // of each reply; 0 for no limit
	stop   func() // ends the attempt

	mu       sync.Mutex
	requests [][]byte
	exceeded bool
}

// admit records a request and caps its reply. It ends the attempt at a request past the limit.
func (m *meter) admit(r *http.Request, route string) bool {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.steps > 0 && len(m.requests) == m.steps {
		m.exceeded = true
		m.stop()
		return false
	}
	if m.tokens > 0 {
		body = capReply(body, route, m.tokens)
	}
	m.requests = append(m.requests, body)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return true
}

// admitted returns the body of each request, and whether the agent wanted to make more.
func (m *meter) admitted() (requests [][]byte, exceeded bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests, m.exceeded
}

// capReply sets a request's limit on output tokens, under the name that the agent or else its wire uses.
func capReply(body []byte, route string, tokens int) []byte {
	var request map[string]json.RawMessage
	if json.Unmarshal(body, &request) != nil || request == nil {
		return body // the service will refuse it
	}
	name := "max_tokens"
	if route == "/responses" {
		name = "max_output_tokens"
	} else if request["max_completion_tokens"] != nil {
		name = "max_completion_tokens"
	}
	request[name], _ = json.Marshal(tokens)
	body, _ = json.Marshal(request) // it was made from JSON
	return body
}
