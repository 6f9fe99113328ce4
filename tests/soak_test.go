package tests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

var soakTurns = flag.Int("soak", 120, "turns in the soak test")

// TestSoak is not parallel: it counts what the whole process holds. TestMain checks for goroutines.
func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	descriptors := func() int {
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries)
	}
	p := newProject(t, files{"f.py": "typed = ''\n\ncount = 0\n" + strings.Repeat("# padding\n", 500)})
	delete(p.env, "PATCHPAL_BASE_URL")
	before := descriptors()
	ed := p.open(fake.Ours, object{"mode": "yolo", "contextWindow": 30_000})
	ed.Open("f.py")

	var heap []uint64
	for turn := range *soakTurns {
		// The scripted model and the editor keep all that they are sent, which is not the server's memory.
		if turn%20 == 0 {
			ed.Forget()
			p.model.Close()
			if turn%(*soakTurns/6) < 20 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				heap = append(heap, stats.HeapAlloc)
			}
			p.model = llmtest.Start()
			ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"mode": "yolo", "contextWindow": 30_000, "baseURL": p.model.URL}})
		}
		soakTurn(ed, turn)
	}
	contains(t, ed.Text("f.py"), fmt.Sprintf("count = %d\n", *soakTurns), strings.Repeat("x", *soakTurns))
	t.Logf("heap in bytes, at each sixth of %d turns: %v", *soakTurns, heap)
	if middle, last := heap[len(heap)/2], heap[len(heap)-1]; last > middle+4<<20 {
		t.Errorf("the heap keeps growing: %v", heap)
	}

	ed.quit()
	p.model.Close()
	if after := descriptors(); after > before+2 { // the runtime keeps its poller
		t.Errorf("%d descriptors are open, after %d at the start", after, before)
	}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		equal(t, "child processes", string(children), "")
	}
}

// soakTurn types, reads and edits; every fifth turn starts a background job and is cancelled.
func soakTurn(ed *editor, turn int) {
	cancelled := turn%5 == 4
	steps := []llmtest.Step{
		llmtest.Calls(call("read_file", "path", "f.py"), call("grep", "pattern", "count")),
		edit("f.py", fmt.Sprintf("count = %d\n", turn), fmt.Sprintf("count = %d\n", turn+1)),
		done,
	}
	if cancelled {
		steps = append(steps[:2], call("run_shell", "command", "sleep 600", "is_background", true), say("Still going").ThenHang())
	}
	ed.model.Add(llmtest.Func(scriptWithSummaries(ed.model, steps)))
	said := len(ed.Events("text"))
	running := ed.Prompt(fmt.Sprint("turn ", turn))
	ed.Replace("f.py", "typed = '", "typed = 'x")
	ended := make(chan fake.Outcome)
	go func() { ended <- running.Attend(func(d *fake.Dialog) { d.Choose("Save") }) }()
	want := "done"
	if cancelled {
		want = "cancelled"
		ed.Await("the last reply", func() bool { return len(ed.Events("text")) > said })
		ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	}
	outcome := <-ended
	equal(ed.t, "stop "+outcome.Error, outcome.Stop, want)
}

// scriptWithSummaries plays steps, and answers any request for a summary that comes in between.
func scriptWithSummaries(model *llmtest.Server, steps []llmtest.Step) func(llmtest.Request) llmtest.Step {
	return func(r llmtest.Request) llmtest.Step {
		step, rest := steps[0], steps[1:]
		if strings.Contains(r.System, "summarise") {
			step, rest = say("THE SUMMARY"), steps
		}
		if len(rest) > 0 {
			model.Add(llmtest.Func(scriptWithSummaries(model, rest)))
		}
		return step
	}
}
