package main

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestLimitsHoldWhateverTheAgentAsksFor(t *testing.T) {
	stopped := false
	m := &meter{steps: 3, tokens: 50, stop: func() { stopped = true }}
	for _, c := range []struct{ route, sent, want string }{
		{"/chat/completions", `{"model":"m"}`, `{"max_tokens":50,"model":"m"}`},
		{"/chat/completions", `{"max_completion_tokens":9000}`, `{"max_completion_tokens":50}`},
		{"/responses", `{}`, `{"max_output_tokens":50}`},
	} {
		r := httptest.NewRequest("POST", c.route, strings.NewReader(c.sent))
		if !m.admit(r, c.route) || stopped {
			t.Fatalf("%s was refused", c.sent)
		}
		if got, _ := io.ReadAll(r.Body); string(got) != c.want || r.ContentLength != int64(len(got)) {
			t.Errorf("%s became %s (length %d), want %s", c.sent, got, r.ContentLength, c.want)
		}
	}
	admitted := m.admit(httptest.NewRequest("POST", "/messages", strings.NewReader("{}")), "/messages")
	if requests, exceeded := m.admitted(); admitted || !stopped || !exceeded || len(requests) != 3 {
		t.Errorf("a fourth request: admitted %v, stopped %v, exceeded %v, %d recorded", admitted, stopped, exceeded, len(requests))
	}
}
