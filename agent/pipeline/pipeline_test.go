package pipeline

import (
	"context"
	"strings"
	"sync"
	"testing"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/workspace"
)

// callWith runs one reply whose calls all go to a tool that no profile has.
func callWith(t *testing.T, effect tools.Effect, calls int, run func() tools.Result) []*llm.Message {
	home := t.TempDir()
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	files := workspace.New(t.TempDir())
	p := &Pipeline{
		Files: files, User: ui.NewChannel(ui.Nobody{}, ""), Choices: project.New(files, getenv, config.Flags{}, nil).Defaults,
		Mode: func() string { return "ask" },
		Env:  tools.Env{Scratch: &workspace.Scratch{}},
	}
	defer p.Env.Scratch.Remove()
	tool := tools.Define("probe", effect, "", func(context.Context, *tools.Env, struct{}) (tools.Plan, error) {
		return tools.Plan{Run: func(context.Context, tools.Approval) (tools.Result, error) { return run(), nil }}, nil
	})
	var requests []Request
	for i := range calls {
		requests = append(requests, Request{Call: llm.Call{ID: string(rune('a' + i)), Name: "probe"}, Tool: tool})
	}
	var results []*llm.Message
	p.RunAll(t.Context(), requests, func(o Outcome) { results = append(results, o.Result) })
	return results
}

func TestEachCallOfAPanickingToolHasItsResult(t *testing.T) {
	for _, effect := range []tools.Effect{tools.Reads, tools.Acts} {
		results := callWith(t, effect, 3, func() tools.Result { panic("boom") })
		if len(results) != 3 {
			t.Fatalf("%d results, want 3", len(results))
		}
		for i, m := range results {
			if m.CallID != string(rune('a'+i)) || !m.Failed || !strings.Contains(m.Text, "boom") {
				t.Errorf("result %d = %+v", i, m)
			}
		}
	}
}

func TestReadsOfOneReplyRunTogether(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	results := callWith(t, tools.Reads, 3, func() tools.Result {
		all.Done()
		all.Wait()
		return tools.Result{Text: "met"}
	})
	if len(results) != 3 || results[2].Text != "met" {
		t.Errorf("results = %+v", results)
	}
}

func TestACutNeverSplitsACharacter(t *testing.T) {
	for _, pad := range []string{"", "a", "ab", "abc"} {
		long := tools.Result{Text: pad + strings.Repeat("😀", tools.MaxResultBytes) + pad}
		text := callWith(t, tools.Reads, 1, func() tools.Result { return long })[0].Text
		if len(text) > tools.MaxResultBytes+300 || strings.Contains(text, "\ufffd") || !strings.Contains(text, "truncated") {
			t.Errorf("pad %q: %d bytes ending in %q", pad, len(text), text[len(text)-120:])
		}
	}
}
