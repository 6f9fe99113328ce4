package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/shell/process"
)

const (
	// jobPoll is how often we check whether what a line left running has ended.
	jobPoll = 250 * time.Millisecond
	// exitGrace is how long a process may outlive its line without becoming a job. A
	// wrapper such as bwrap exits before its helper has taken its mounts down.
	exitGrace = 250 * time.Millisecond
)

var errTimeout = errors.New("timed out")

// An execution is one run of a line. It becomes a job by getting an id.
type execution struct {
	*launch
	id     string
	output output.Stream
	stop   context.CancelFunc

	ended  chan struct{} // closed when the shell has ended
	result result        // set before that
	done   chan struct{} // closed when all that it started has ended too
}

// A result tells how a shell ended.
type result struct {
	code        int
	stopped     error  // why we stopped it, if we did
	stageCode   int    // that of the last command that failed before a pipe
	stage       string // the name of that command
	leftRunning bool   // it left processes running
	blocked     string // how the sandbox may have changed the result
	refused     bool   // the user did not keep a protected file that it left, and so would not want it run outside
	notes       []string
}

// supervise waits for the line and all that it started, until ctx ends or limit has passed. 0 is no limit.
func (e *execution) supervise(ctx context.Context, group *process.Group, limit time.Duration) {
	var timeout <-chan time.Time
	if limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case <-group.Exited:
		e.result.leftRunning = e.sandbox == nil && outlivesShell(group) // a sandbox ends with its command
	case <-timeout:
		e.result.stopped = fmt.Errorf("%w after %v", errTimeout, limit)
	case <-ctx.Done():
		e.result.stopped = errors.New("cancelled")
	}
	e.result.notes = slices.Clone(e.guarded.Notes)
	if e.result.leftRunning {
		e.result.code = group.ExitCode()
		close(e.ended)
		for ctx.Err() == nil && group.Lingers() {
			select {
			case <-ctx.Done():
			case <-time.After(jobPoll):
			}
		}
	}
	if e.sandbox != nil {
		e.sandbox.stopChecks()
	}
	group.End()
	e.output.Close()
	if !e.result.leftRunning {
		e.result.code = group.ExitCode()
		e.explain(ctx)
		close(e.ended)
	}
}

// explain adds to the result of a finished run what the guards and the sandbox did to it.
func (e *execution) explain(ctx context.Context) {
	if e.sandbox != nil {
		e.sandbox.plan.End()
	}
	e.dropLeakedOutput()
	text, _ := e.output.Tail()
	e.result.stageCode, e.result.stage = failedStage(e.output.LastMark())
	if e.guarded.HidesDiffs && strings.Contains(text, "Binary files") {
		e.result.notes = append(e.result.notes, "Files that need consent to be read, such as .env, show as binary.")
	}
	if e.sandbox != nil {
		notes, blocked := e.sandbox.finish(ctx, text, e.result.code != 0 || e.result.stageCode != 0)
		e.result.notes, e.result.blocked, e.result.refused = append(e.result.notes, notes...), blocked, e.sandbox.newFiles.refused
	}
}

// dropLeakedOutput discards an output that quotes a secret file which the sandbox did not hide, and ends its command.
func (e *execution) dropLeakedOutput() {
	if e.sandbox == nil {
		return
	}
	if files := e.sandbox.plan.LeakedSecrets(e.sandbox.started, e.output.Kept); len(files) > 0 {
		e.output.Drop("The output is withheld: it quotes " + e.sandbox.plan.List(files) + ", which came too late for the sandbox to hide. Run it again.")
		e.stop()
	}
}

// outlivesShell reports whether the shell, which has exited, has left something that is not about to end.
func outlivesShell(group *process.Group) bool {
	for deadline := time.Now().Add(exitGrace); group.Lingers(); time.Sleep(exitGrace / 50) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// follow reports progress until the shell has ended.
func (e *execution) follow(ctx context.Context, progress func(string)) {
	defer context.AfterFunc(ctx, e.stop)()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-ticker.C:
		case <-e.ended:
			ended = true
		}
		if text := e.output.Fresh(); text != "" {
			progress(text)
		}
	}
}

// state says in a few words whether a job runs, or how it ended.
func (e *execution) state() string {
	switch {
	case !isClosed(e.done):
		return "running"
	case e.result.leftRunning: // the code is that of the line, which did not wait
		return "ended, with an unknown exit code"
	case e.result.stopped != nil:
		return fmt.Sprintf("exit code %d, %v", e.result.code, e.result.stopped)
	case e.result.blocked != "":
		return fmt.Sprintf("exit code %d, but no plain pass or failure: the sandbox blocked it; peek says how", e.result.code)
	}
	return "exit code " + e.result.exitCode()
}

// exitCode words the line's status, or that of a command whose failure a pipe has hidden.
func (r result) exitCode() string {
	if r.code == 0 && r.stageCode != 0 {
		return fmt.Sprintf("%d (of %s, before a pipe)", r.stageCode, r.stage)
	}
	return strconv.Itoa(r.code)
}

// report returns the output so far, and the lines that follow it.
func (e *execution) report() (text, footer string) {
	status := []string{"Still running."}
	if isClosed(e.ended) {
		status[0] = "Exit code: " + e.result.exitCode()
		if e.result.stopped != nil {
			status[0] += fmt.Sprintf(" (%v)", e.result.stopped)
		}
		status = append(status, e.result.notes...)
		next := "With unsandboxed, the user is asked to run it outside."
		if e.Rules.ReadOnly {
			next = "In plan mode the workspace is read-only, and nothing runs outside."
		}
		if e.result.blocked != "" {
			status = append(status, "This is no plain pass or failure: in the sandbox "+e.result.blocked+". "+next)
		}
		if e.result.leftRunning && !isClosed(e.done) {
			status = append(status, "What it started in the background still runs, as "+e.id+".")
		}
	}
	text, cut := e.output.Tail()
	if cut != "" {
		status = append(status, cut)
	}
	return text, strings.Join(status, "\n")
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
