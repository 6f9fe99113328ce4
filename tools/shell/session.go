package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/shell/process"
)

const (
	maxRunningJobs = 32
	// maxKeptJobs is how many jobs are listed; the oldest finished ones go first.
	maxKeptJobs = 100
)

var errTooManyJobs = fmt.Errorf("%d background jobs are running; cancel one first", maxRunningJobs)

// A Session owns the processes of one conversation. The zero value is ready, and its owner must call Close.
type Session struct {
	supervisors sync.WaitGroup

	mu         sync.Mutex
	executions []*execution
	lastJob    int
	closed     bool
	lifetime   context.Context // ends at Close; made by the first command
	end        context.CancelFunc
	declined   map[string]bool // lines that the user was asked to run outside the sandbox, and has not
	cacheKey   string
}

// A Job is a command that runs, or ran, in the background.
type Job struct {
	ID, Command string
	Running     bool
	State       string // "running", or how it ended
}

// start runs a prepared line, until it ends or limit has passed. 0 is no limit.
func (s *Session) start(l *launch, limit time.Duration) (*execution, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &execution{launch: l, output: output.Stream{Scratch: l.Scratch}, ended: make(chan struct{}), done: make(chan struct{})}
	var group *process.Group
	err := errors.New("the conversation has been closed")
	release := l.sandbox.close
	if l.sandbox == nil {
		release = l.Scratch.LinkIntoTmp(l.Text)
	}
	if !s.closed {
		group, err = process.Start(l.cmd, &e.output)
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("the command could not be started: %w", err)
	}
	if s.lifetime == nil {
		s.lifetime, s.end = context.WithCancel(context.Background())
	}
	var ctx context.Context
	ctx, e.stop = context.WithCancel(context.Background())
	s.executions = append(s.executions, e)
	s.supervisors.Go(func() {
		defer e.stop()
		if e.supervise(ctx, group, limit); e.result.blocked != "" {
			s.mu.Lock()
			s.cacheKey = ""
			s.mu.Unlock()
		}
		if l.sandbox == nil {
			release()
			close(e.done)
			return
		}
		close(e.done)
		release()                                             // closing a sandbox is slow, and nobody need wait for that
		l.sandbox.newFiles.settle(s.lifetime, l.sandbox.plan) // those of a run that was cancelled
	})
	return e, nil
}

// testCacheKey returns a random word that changes after each run that the sandbox blocked.
func (s *Session) testCacheKey() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cacheKey == "" {
		s.cacheKey = rand.Text()
	}
	return s.cacheKey
}

// offerOutside reports whether to ask the user for a run outside the sandbox, after
// a run of this line. A user who has declined that is not asked again.
func (s *Session) offerOutside(line string, sandboxed, blocked bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !sandboxed {
		delete(s.declined, line)
	}
	if !blocked || s.declined[line] {
		return false
	}
	if s.declined == nil {
		s.declined = map[string]bool{}
	}
	s.declined[line] = true
	return true
}

// isFull reports whether there is no room for another job. The caller holds the lock.
func (s *Session) isFull() bool {
	running := 0
	for _, e := range s.executions {
		if e.id != "" && !isClosed(e.done) {
			running++
		}
	}
	return running >= maxRunningJobs
}

func (s *Session) hasRoom() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.isFull()
}

// makeJob gives an execution an id, and reports whether there was room for it.
func (s *Session) makeJob(e *execution, ended func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.isFull() {
		return false
	}
	if ended != nil {
		s.supervisors.Go(func() { <-e.done; ended() })
	}
	s.lastJob++
	e.id = fmt.Sprintf("job-%d", s.lastJob)
	oldest := slices.IndexFunc(s.executions, func(e *execution) bool { return e.id != "" && isClosed(e.done) })
	if len(s.executions) > maxKeptJobs && oldest >= 0 {
		s.executions = slices.Delete(s.executions, oldest, oldest+1)
	}
	return true
}

// discard ends an execution that is no job.
func (s *Session) discard(e *execution) {
	stopAll(e)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.executions = slices.DeleteFunc(s.executions, func(other *execution) bool { return other == e })
}

func (s *Session) jobs() []*execution {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.executions), func(e *execution) bool { return e.id == "" })
}

func (s *Session) job(id string) (*execution, error) {
	for _, e := range s.jobs() {
		if e.id == id {
			return e, nil
		}
	}
	return nil, fmt.Errorf("there is no background job %q; list the jobs to see their ids", id)
}

// List returns the background jobs, oldest first.
func (s *Session) List() (jobs []Job) {
	for _, e := range s.jobs() {
		state := e.state()
		jobs = append(jobs, Job{ID: e.id, Command: e.Text, Running: state == "running", State: state})
	}
	return jobs
}

// Peek returns the end of a job's output, and its state.
func (s *Session) Peek(id string) (string, error) {
	e, err := s.job(id)
	if err != nil {
		return "", err
	}
	running := !isClosed(e.ended)
	text, footer := e.report()
	if running {
		// The check comes after the read. The other way round, the job could print a secret between the two.
		if e.dropLeakedOutput(); e.output.Dropped() {
			text, footer = e.report()
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + footer, nil
}

// Cancel ends a job and waits for it.
func (s *Session) Cancel(id string) error {
	e, err := s.job(id)
	if err == nil {
		stopAll(e)
	}
	return err
}

// CancelAll ends the background jobs and waits for them.
func (s *Session) CancelAll() { stopAll(s.jobs()...) }

// Close ends every process and waits for it. No command starts after that.
func (s *Session) Close() {
	s.mu.Lock()
	if s.closed = true; s.end != nil {
		s.end()
	}
	all := slices.Clone(s.executions)
	s.mu.Unlock()
	stopAll(all...)
	s.supervisors.Wait()
}

func stopAll(executions ...*execution) {
	for _, e := range executions {
		e.stop()
	}
	for _, e := range executions {
		<-e.done
	}
}
