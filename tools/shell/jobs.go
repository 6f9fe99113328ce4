package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/shell/process"
)

const (
	maxRunningJobs = 32
	// maxKeptJobs is how many jobs are listed; the oldest finished ones go first.
	maxKeptJobs = 100
	// lingerPoll is how often we look whether what a line left running has ended.
	lingerPoll = 250 * time.Millisecond
	// lastBreath is how long a process may outlive its line and still be no job. A
	// wrapper such as bwrap exits before its helper has taken its mounts down.
	lastBreath = 250 * time.Millisecond
)

var errTooManyJobs = fmt.Errorf("%d background jobs are running; cancel one first", maxRunningJobs)

// A Job is a command that runs, or ran, in the background.
type Job struct {
	ID, Command string
	Running     bool
	State       string // "running", or how it ended
}

var errTimeout = errors.New("timed out")

// An execution is one run of a line. Any becomes a job by getting an id.
type execution struct {
	id, command string
	owner       string // of a job
	launch      *launch
	output      *output
	stop        context.CancelFunc

	ended  chan struct{} // closed when the shell has ended
	ending ending        // set before that
	done   chan struct{} // closed when all that it started has ended too
}

// An ending tells how a shell ended.
type ending struct {
	code    int
	cause   error // why we stopped it, if we did
	lingers bool  // it left processes running
	missed  string
	doubt   string // why the sandbox may have changed the result
	notes   []string
}

// start runs a prepared line, until it ends or limit has passed. 0 is no limit.
func (r *Runner) start(l *launch, limit time.Duration) (*execution, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := &execution{command: l.line.Text, launch: l, output: &output{scratch: l.scratch}, ended: make(chan struct{}), done: make(chan struct{})}
	var group *process.Group
	err := errors.New("patchpal is shutting down")
	if !r.closed {
		group, err = process.Start(l.cmd, e.output)
	}
	if err != nil {
		l.release()
		return nil, fmt.Errorf("the command could not be started: %w", err)
	}
	var ctx context.Context
	ctx, e.stop = context.WithCancel(context.Background())
	r.executions = append(r.executions, e)
	r.owned.Go(func() {
		defer e.stop()
		e.supervise(ctx, group, l, limit)
		l.release()
	})
	return e, nil
}

func (e *execution) supervise(ctx context.Context, group *process.Group, l *launch, limit time.Duration) {
	var timeout <-chan time.Time
	if limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case <-group.Exited:
		e.ending.lingers = !l.confined() && outlives(group) // a sandbox ends with its command
	case <-timeout:
		e.ending.cause = fmt.Errorf("%w after %v", errTimeout, limit)
	case <-ctx.Done():
		e.ending.cause = errors.New("cancelled")
	}
	if e.ending.lingers {
		e.ending.code, e.ending.notes = group.ExitCode(), l.notes
		close(e.ended)
		for ctx.Err() == nil && group.Lingers() {
			select {
			case <-ctx.Done():
			case <-time.After(lingerPoll):
			}
		}
	}
	l.stopJudging()
	group.End()
	e.output.close()
	e.screen()
	if !e.ending.lingers {
		e.ending.code = group.ExitCode()
		text, _ := e.output.end()
		l.review(text, &e.ending)
		close(e.ended)
	}
	close(e.done)
}

// screen drops an output that gives a secret away, and ends its command.
func (e *execution) screen() {
	if names := e.launch.exposed(e.output); names != "" {
		e.output.drop("The output is withheld: it quotes " + names + ", which came too late for the sandbox to hide. Run it again.")
		e.stop()
	}
}

// outlives reports whether the program, which has exited, has left something that is not about to end.
func outlives(group *process.Group) bool {
	for deadline := time.Now().Add(lastBreath); group.Lingers(); time.Sleep(lastBreath / 50) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// state says in a few words how an execution that is done has ended.
func (e *execution) state() string {
	state := fmt.Sprintf("exit code %d", e.ending.code)
	switch {
	case e.ending.lingers: // the code is that of the line, which did not wait
		return "ended, with an unknown exit code"
	case e.ending.cause != nil:
		return fmt.Sprintf("%s, %v", state, e.ending.cause)
	case e.ending.doubt != "":
		return state + ", but no plain pass or failure: the sandbox held it back; peek says how"
	}
	return state
}

// report returns the output so far, and the lines that follow it.
func (e *execution) report() (text, footer string) {
	status := []string{"Still running."}
	if isClosed(e.ended) {
		status[0] = fmt.Sprintf("Exit code: %d", e.ending.code)
		if e.ending.cause != nil {
			status[0] += fmt.Sprintf(" (%v)", e.ending.cause)
		}
		status = append(status, e.ending.notes...)
		if e.ending.doubt != "" {
			status = append(status, "This is no plain pass or failure: "+e.ending.doubt)
		}
		if e.ending.lingers && !isClosed(e.done) {
			status = append(status, "What it started in the background still runs, as "+e.id+".")
		}
	}
	text, cut := e.output.end()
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

// full reports whether there is no room for another job. The caller holds the lock.
func (r *Runner) full() bool {
	running := 0
	for _, e := range r.executions {
		if e.id != "" && !isClosed(e.done) {
			running++
		}
	}
	return running >= maxRunningJobs
}

func (r *Runner) hasRoom() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.full()
}

// adopt makes an execution a job, and reports whether there was room for it.
func (r *Runner) adopt(e *execution, owner string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.full() {
		return false
	}
	r.lastJob++
	e.id, e.owner = fmt.Sprintf("job-%d", r.lastJob), owner
	oldest := slices.IndexFunc(r.executions, func(e *execution) bool { return e.id != "" && isClosed(e.done) })
	if len(r.executions) > maxKeptJobs && oldest >= 0 {
		r.executions = slices.Delete(r.executions, oldest, oldest+1)
	}
	return true
}

// discard ends an execution that is no job.
func (r *Runner) discard(e *execution) {
	stopAll([]*execution{e})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.executions = slices.DeleteFunc(r.executions, func(other *execution) bool { return other == e })
}

func (r *Runner) jobs() []*execution {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.executions), func(e *execution) bool { return e.id == "" })
}

func (r *Runner) job(id string) (*execution, error) {
	for _, e := range r.jobs() {
		if e.id == id {
			return e, nil
		}
	}
	return nil, fmt.Errorf("there is no background job %q; list the jobs to see their ids", id)
}

// Jobs lists the background jobs, oldest first.
func (r *Runner) Jobs() []Job {
	var jobs []Job
	for _, e := range r.jobs() {
		job := Job{ID: e.id, Command: e.command, Running: !isClosed(e.done), State: "running"}
		if !job.Running {
			job.State = e.state()
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// Peek returns the end of a job's output, and its state.
func (r *Runner) Peek(id string) (string, error) {
	e, err := r.job(id)
	if err != nil {
		return "", err
	}
	if !isClosed(e.ended) {
		e.screen()
	}
	text, footer := e.report()
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + footer, nil
}

// Cancel ends a job and waits for it.
func (r *Runner) Cancel(id string) error {
	e, err := r.job(id)
	if err == nil {
		stopAll([]*execution{e})
	}
	return err
}

// CancelJobs ends one owner's background jobs and waits for them.
func (r *Runner) CancelJobs(owner string) {
	stopAll(slices.DeleteFunc(r.jobs(), func(e *execution) bool { return e.owner != owner }))
}

// Close ends every process and waits for it.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	all := slices.Clone(r.executions)
	r.mu.Unlock()
	stopAll(all)
	r.owned.Wait()
}

func stopAll(executions []*execution) {
	for _, e := range executions {
		e.stop()
	}
	for _, e := range executions {
		<-e.done
	}
}
