package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/proptest"
)

type failer interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func ok(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t failer, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func newProject(t testing.TB) *Project {
	return Open(filepath.Join(t.TempDir(), "state"), "/my project")
}

func contents(t failer, path string) []byte {
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func put(t failer, path, text string) {
	ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
	ok(t, os.WriteFile(path, []byte(text), 0o600))
}

func (p *Project) sessionPath(id string) string {
	return filepath.Join(p.dir, sessionFolder, id+sessionExtension)
}

func prompt(text string) *llm.Message {
	return &llm.Message{Role: llm.User, Text: "context\n" + text, Typed: text}
}

func stored(t failer, p *Project, records ...Record) string {
	s := p.NewSession()
	defer s.Close()
	ok(t, s.Append(records...))
	return s.ID
}

func resume(t failer, p *Project, id string) State {
	t.Helper()
	s, state, err := p.OpenSession(id)
	ok(t, err)
	s.Close()
	state.Turns = nil // the tests of rewind check these
	return state
}

func listed(t failer, p *Project) []Summary {
	summaries, err := p.Sessions()
	ok(t, err)
	return summaries
}

func TestAConversationIsResumed(t *testing.T) {
	p := newProject(t)
	summary := prompt("so far")
	picture := &llm.Message{Role: llm.User, Text: "<é>\u2028\n", Images: []llm.Image{{MediaType: "image/png", Data: []byte{0, 255}}}}
	id := stored(t, p,
		Record{Turn: "start", Model: "a"}, Record{Message: prompt("first")},
		Record{Seen: map[string]string{"x": "1", "y": "1"}, Cost: &Spent{Input: 10, Dollars: 0.5, Unpriced: true, Context: 10}},
		Record{Reset: []*llm.Message{summary}, Message: picture, Todos: json.RawMessage("[\n1]"), Model: "b"},
		Record{Seen: map[string]string{"y": "2"}, Cost: &Spent{Input: 5, Cached: 2, Dollars: 0.25, Context: 7}},
		Record{Cost: &Spent{Output: 1}, Turn: "end"})
	equal(t, resume(t, p, strings.ToUpper(id[:4])), State{
		Messages: []*llm.Message{summary, picture}, Todos: json.RawMessage("[1]"), Seen: map[string]string{"x": "1", "y": "2"}, Model: "b",
		Spent: Spent{Input: 15, Cached: 2, Output: 1, Dollars: 0.75, Unpriced: true, Context: 7},
	})
	equal(t, listed(t, p)[0].Title, "first")
	equal(t, len(resume(t, p, stored(t, p, Record{Message: summary}, Record{Reset: []*llm.Message{}})).Messages), 0)
}

func TestSessionsAreListedNewestFirst(t *testing.T) {
	p := newProject(t)
	old := stored(t, p, Record{Turn: "start", Message: prompt("crashed")}, Record{Model: "m"})
	done := stored(t, p, Record{Turn: "start", Message: prompt("done")}, Record{Turn: "end"}, Record{Todos: json.RawMessage(`{"inTurn":true}`)})
	live := p.NewSession()
	defer live.Close()
	ok(t, live.Append(Record{Turn: "start", Message: prompt("live")}))
	age(t, p.sessionPath(old), 2*time.Hour)
	age(t, p.sessionPath(done), time.Hour)
	var got []string
	for _, s := range listed(t, p) {
		got = append(got, fmt.Sprint(s.Title, " ", s.Interrupted))
	}
	equal(t, got, []string{"live false", "done false", "crashed true"})
}

func TestWrongSessionIDs(t *testing.T) {
	p := newProject(t)
	put(t, p.sessionPath("aa1"), "")
	put(t, p.sessionPath("aa2"), "")
	for id, want := range map[string]string{"": "not a session id", "../aa1": "not a session id", "b": "no such session", "aa": "2 sessions start"} {
		if _, _, err := p.OpenSession(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", id, err, want)
		}
	}
}

func TestADamagedLineLosesOnlyItself(t *testing.T) {
	p := newProject(t)
	id := stored(t, p, Record{Message: prompt("a")},
		Record{Message: &llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "1"}}}},
		Record{Message: &llm.Message{Role: llm.Tool, CallID: "1"}}, Record{Message: prompt("b")})
	put(t, p.sessionPath(id), strings.Replace(string(contents(t, p.sessionPath(id))), `"assistant"`, "\x00", 1))
	state := resume(t, p, id)
	equal(t, state.Messages, []*llm.Message{prompt("a"), prompt("b")})
	equal(t, state.Damaged, 1)
}

func TestRecordsOutlastAFailedWrite(t *testing.T) {
	p := newProject(t)
	obstacle := filepath.Join(p.dir, sessionFolder)
	put(t, obstacle, "")
	s := p.NewSession()
	if s.Append(Record{Message: prompt("a")}) == nil {
		t.Fatal("no error")
	}
	ok(t, os.Remove(obstacle))
	if s.Append(Record{Message: prompt("never")}, Record{Todos: json.RawMessage("{")}) == nil {
		t.Fatal("broken JSON was stored")
	}
	ok(t, s.Append(Record{Message: prompt("b")}))
	s.Close()
	equal(t, resume(t, p, s.ID).Messages, []*llm.Message{prompt("a"), prompt("b")})
}

// checkPaired fails unless each call is followed by its one result.
func checkPaired(t failer, messages []*llm.Message) {
	waiting := map[string]bool{}
	for _, m := range messages {
		if m.Role == llm.Tool && !waiting[m.CallID] || m.Role != llm.Tool && len(waiting) > 0 {
			t.Fatalf("%+v comes while %v wait", m, waiting)
		}
		if m.Role == llm.Tool {
			delete(waiting, m.CallID)
			continue
		}
		for _, call := range m.Calls {
			waiting[call.ID] = true
		}
	}
	equal(t, len(waiting), 0)
}

func TestACutAtAnyByteResumes(t *testing.T) {
	base := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		ok(t, err)
		p := Open(dir, "/p")
		var records []Record
		for turn := range rapid.IntRange(1, 3).Draw(t, "turns") {
			reply := &llm.Message{Role: llm.Assistant, Text: rapid.String().Draw(t, "text")}
			records = append(records, Record{Turn: "start", Message: prompt("go")}, Record{Message: reply})
			for call := range rapid.IntRange(0, 3).Draw(t, "calls") {
				id := fmt.Sprint(turn, "-", call)
				reply.Calls = append(reply.Calls, llm.Call{ID: id, Name: "ls"})
				records = append(records, Record{Message: &llm.Message{Role: llm.Tool, CallID: id}})
			}
			records = append(records, Record{Turn: "end"})
		}
		id := stored(t, p, records...)
		data := contents(t, p.sessionPath(id))
		data = data[:rapid.Uint64().Draw(t, "cut")*2654435761%uint64(len(data)+1)]
		put(t, p.sessionPath(id), string(data))

		interrupted := listed(t, p)[0].Interrupted
		s, state, err := p.OpenSession(id)
		ok(t, err)
		equal(t, state.Interrupted, interrupted)
		checkPaired(t, state.Messages)
		next := 0
		for _, r := range records[:max(0, bytes.Count(data, []byte("\n"))-1)] {
			if r.Message != nil {
				equal(t, state.Messages[next], r.Message)
				next++
			}
		}
		for _, m := range state.Messages[next:] {
			equal(t, m.Failed, true)
		}

		ok(t, s.Append(Record{Turn: "start", Message: prompt("again")}, Record{Turn: "end"}))
		s.Close()
		equal(t, resume(t, p, id), State{Messages: append(state.Messages, prompt("again")), Seen: state.Seen})
	})
}

func FuzzSession(f *testing.F) {
	f.Add(contents(f, "testdata/format1/sessions/0123456789ab.jsonl"))
	f.Add(append(headerLine(sessionFormat), `{"reset":[null,{"role":"tool"},{"calls":[{},{}]}]}`+"\n"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		state, err := replay(data, "file")
		if err != nil && !errors.Is(err, ErrNewer) {
			equal(t, err, damaged("file"))
		}
		checkPaired(t, state.Messages)
	})
}

func BenchmarkResume(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			p := newProject(b)
			records := make([]Record, n)
			for i := range records {
				records[i].Message = &llm.Message{Role: llm.User, Text: strings.Repeat("some text\n", 100)}
			}
			id := stored(b, p, records...)
			for b.Loop() {
				resume(b, p, id)
			}
		})
	}
}
