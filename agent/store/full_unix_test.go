//go:build unix

package store

import (
	"strings"
	"syscall"
	"testing"

	"patchpal-lsp/agent/llm"
)

// A limit on file size cuts a write short, as a full disk does.
func TestWritesCutShortByAFullDisk(t *testing.T) {
	p := newProject(t)
	s := p.NewSession()
	c := p.NewCheckpoint(s.ID, Label{})
	ok(t, s.Append(Record{Message: prompt("a")}))
	ok(t, c.Add(step(edit("a"))))
	long := strings.Repeat("long", 1000)
	large := file("b", long).Rewrite(long + "er")

	var limit syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: limit.Max}))
	appending, recording := s.Append(Record{Message: prompt(long)}), c.Add(step(large))
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if appending == nil || recording == nil {
		t.Fatalf("errors: %v and %v", appending, recording)
	}

	ok(t, c.Add(step(edit("c"))))
	ok(t, c.Add(step(large)))
	c.Close()
	s.Close()
	lastTurn(t, p, s.ID, edit("a"), edit("c"), large)
	equal(t, resume(t, p, s.ID).Messages, []*llm.Message{prompt("a"), prompt(long)})
}
