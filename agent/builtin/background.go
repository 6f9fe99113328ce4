package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// maxBackground bounds the subagents that run in the background at once.
const maxBackground = 8

// A Subagent is a model with a goal and a history of its own.
type Subagent interface {
	// Run works until the subagent has nothing more to do, and returns its report.
	Run(ctx context.Context) (string, error)
	// CallsSoFar returns a title for each tool call that it has made. It may be called during Run.
	CallsSoFar() []string
}

// Background holds the subagents that run beside a turn. The turn ends only when they
// have, so that cancel, undo and the cost cover them. Only the turn's goroutine may use it.
type Background struct {
	running sync.WaitGroup
	tasks   []*task
}

type task struct {
	Subagent
	id, title string
	cancel    context.CancelFunc
	done      chan struct{}
	report    string // set before done is closed
	reported  bool   // the model has been given the report
}

// start runs a subagent until it ends or ctx does, and returns its id.
func (b *Background) start(ctx context.Context, subagent Subagent, title string) (string, error) {
	if len(slices.DeleteFunc(slices.Clone(b.tasks), (*task).finished)) >= maxBackground {
		return "", fmt.Errorf("%d subagents are running already; wait for one", maxBackground)
	}
	t := &task{Subagent: subagent, id: fmt.Sprintf("task-%d", len(b.tasks)+1), done: make(chan struct{})}
	t.title, _ = ui.OneLine(title, ui.MaxTitle)
	ctx, t.cancel = context.WithCancel(ctx)
	b.tasks = append(b.tasks, t)
	b.running.Go(func() {
		defer close(t.done)
		defer t.cancel()
		var err error
		if t.report, err = t.Run(ctx); err != nil {
			t.report = strings.TrimSpace(t.report + "\nIt did not finish: " + err.Error())
		}
	})
	return t.id, nil
}

// Await returns when all subagents have ended, or when a value arrives on interrupt.
// They end soon after their turn is cancelled, so it needs no context.
func (b *Background) Await(interrupt <-chan struct{}) {
	for _, t := range b.tasks {
		select {
		case <-t.done:
		case <-interrupt:
			return
		}
	}
	b.running.Wait()
}

// TakeReports returns the reports of the subagents that have ended, except those that the model has had.
func (b *Background) TakeReports() string {
	var reports []string
	for _, t := range b.tasks {
		if t.finished() && !t.reported {
			reports = append(reports, textedit.Abridge(t.takeReport(), tools.MaxResultBytes))
		}
	}
	return strings.Join(reports, "\n\n")
}

func (t *task) finished() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *task) takeReport() string {
	t.reported = true
	return t.id + " has ended:\n" + t.report
}

// check returns a task's report, or else what it has done so far.
func (t *task) check(cancel bool) string {
	if cancel {
		t.cancel()
		<-t.done
	}
	if t.finished() {
		return t.takeReport()
	}
	lines := append([]string{t.id + " is running. To wait for its report, end your reply. Its calls so far:"}, t.CallsSoFar()...)
	return strings.Join(lines, "\n- ")
}
