package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools"
)

// maxTasks bounds the subagents that run in the background at once.
const maxTasks = 8

// tasks are the background subagents of a turn. The turn ends only when they
// have, so that cancel, undo and cost cover them.
type tasks struct {
	running sync.WaitGroup

	mu  sync.Mutex
	all []*task
}

type task struct {
	id       string
	title    string
	history  *history
	cancel   context.CancelFunc
	done     chan struct{}
	report   string // set before done closes
	reported bool   // only the turn's own goroutine uses it
}

func (t *task) finished() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (ts *tasks) list() []*task {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Clone(ts.all)
}

// awaitTasks waits until the background subagents have ended, or the user has said something.
func (t *Turn) awaitTasks() error {
	for _, task := range t.tasks.list() {
		select {
		case <-task.done:
		case <-t.steered:
			return nil
		case <-t.ctx.Done():
		}
	}
	return t.ctx.Err()
}

// takeReports returns those of the ended subagents that the model has not been told of.
func (ts *tasks) takeReports() string {
	var reports []string
	for _, t := range ts.list() {
		if t.finished() && !t.reported {
			t.reported = true
			reports = append(reports, t.id+" has ended:\n"+abridge(t.report, tools.MaxResultBytes))
		}
	}
	return strings.Join(reports, "\n\n")
}

func (t *Turn) startTask(c *conversation, title string) (tools.Result, error) {
	ts := &t.tasks
	if len(slices.DeleteFunc(ts.list(), (*task).finished)) >= maxTasks {
		return tools.Result{}, fmt.Errorf("%d subagents are running already; wait for one", maxTasks)
	}
	ctx, cancel := context.WithCancel(t.ctx)
	started := &task{history: c.history, cancel: cancel, done: make(chan struct{})}
	started.title, _ = OneLine(title, maxTitle)
	ts.mu.Lock()
	started.id = fmt.Sprintf("task-%d", len(ts.all)+1)
	ts.all = append(ts.all, started)
	ts.mu.Unlock()
	ts.running.Go(func() {
		defer close(started.done)
		defer cancel()
		err := func() (err error) {
			defer catch(&err)
			started.report, err = c.delegated(ctx)
			return err
		}()
		if err != nil {
			started.report = strings.TrimSpace(started.report + "\nIt did not finish: " + err.Error())
		}
	})
	return tools.Result{Text: "Started " + started.id + ". Its report comes when you stop, or from check_async_tasks."}, nil
}

// delegated runs a subagent. Its caller hears of each denial, so as not to try the same itself.
func (c *conversation) delegated(ctx context.Context) (report string, err error) {
	report, err = c.loop(ctx)
	if len(c.denials) > 0 && ctx.Err() == nil {
		report += "\n\nThe user denied these calls; do not reach the same end another way:\n- " + strings.Join(c.denials, "\n- ")
	}
	return strings.TrimSpace(report), err
}

// accepts leaves out subagents of its own, and what belongs to the user's conversation.
func (d *definition) accepts(tool *tools.Tool) bool {
	if tool.Name == "task" || tool.Name == "list_subagents" || strings.HasPrefix(tool.Name, "todo_") {
		return false
	}
	names := func(name string) bool { return name == tool.Name || strings.HasPrefix(tool.Name, name+"__") }
	if tool.Effect == tools.Edits && tool.Name != "write_file" && slices.Contains(d.Without, "edit_file") {
		return false
	}
	return !slices.ContainsFunc(d.Without, names) && (d.Tools == nil || slices.ContainsFunc(d.Tools, names))
}
