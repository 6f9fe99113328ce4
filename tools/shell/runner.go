// Package shell runs shell lines: guarded if they only look, in a sandbox if
// they run the project's code unasked. It decides no permission.
package shell

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/need"
)

const (
	defaultTimeout = 120 * time.Second
	// progressEvery spaces out progress reports, so that an editor is not flooded.
	progressEvery = 50 * time.Millisecond
)

// Options are the settings for commands.
type Options struct {
	Shell     string            // "" is bash, else sh
	Wrapper   string            // a command prefix, such as "docker exec -i dev"
	Env       map[string]string // added to each command's environment
	Python    string            // the interpreter chosen in the editor
	Sandbox   string            // "auto", "always" or "off"
	Timeout   time.Duration
	ModelKeys []string // names of variables that no command inherits
	Private   []string // folders of ours that a sandbox hides: settings and state
	// Restricted are the globs of the rules on reading: absolute, or relative to a root.
	Restricted []string
	// Closed keeps a sandbox from other projects and data outside the workspace.
	Closed bool
}

// A Runner runs commands and owns their processes. The zero value is ready.
type Runner struct {
	owned     sync.WaitGroup
	listings  listings
	histories histories
	doubts    doubts
	busy      busyPlaces
	// largePlaces are the folders that were found too large to look through for each command.
	largePlaces sync.Map

	mu         sync.Mutex
	executions []*execution
	lastJob    int
	closed     bool
	offered    map[string]bool // lines whose run outside the sandbox the user has not taken up
}

// A Manner says how to run a command.
type Manner struct {
	Owner      string // of the job, if it becomes one
	Consented  bool
	Background bool
	Timeout    time.Duration // 0 is the setting, or no limit in the background
	Progress   func(text string)
}

// An Outcome is what a run gave.
type Outcome struct {
	Text   string // the end of the output
	Footer string // the exit code, and what was withheld or cut
	Failed bool
}

// Run runs a command. Its error may be a *need.Need: for a run without guards,
// or, beside the outcome, for another run outside the sandbox.
func (r *Runner) Run(ctx context.Context, c *Command, how Manner) (Outcome, error) {
	if how.Background && !r.hasRoom() {
		return Outcome{}, errTooManyJobs
	}
	l, err := r.prepare(ctx, c, how.Consented)
	if err != nil {
		return Outcome{}, err
	}
	if !how.Background {
		how.Timeout = cmp.Or(how.Timeout, c.Options.Timeout, defaultTimeout)
	}
	e, err := r.start(l, how.Timeout)
	if err != nil {
		return Outcome{}, err
	}
	if how.Background {
		if !r.adopt(e, how.Owner) {
			r.discard(e)
			return Outcome{}, errTooManyJobs
		}
		return Outcome{Text: "Started in the background as " + e.id + "; check_async_tasks shows its output or ends it.", Footer: l.banner()}, nil
	}

	follow(ctx, e, how.Progress)
	adopted := e.ending.lingers && ctx.Err() == nil && r.adopt(e, how.Owner)
	if !adopted {
		r.discard(e)
	}
	if l.lackedStamp && !how.Consented && e.ending.cause == nil && ctx.Err() == nil {
		how.Progress("\n[Running it again, with no version stamp from git]\n")
		outcome, err := r.Run(ctx, c, how)
		outcome.Footer = strings.Join(append([]string{outcome.Footer}, l.planted...), "\n")
		return outcome, err
	}
	outcome := Outcome{Failed: e.ending.code != 0 || e.ending.cause != nil}
	outcome.Text, outcome.Footer = e.report()
	if errors.Is(e.ending.cause, errTimeout) {
		outcome.Footer += "\nIf it needs longer, give a larger timeout or set is_background."
	}
	if ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	if e.ending.lingers && !adopted {
		outcome.Failed = true
		outcome.Footer += "\nWhat it started in the background was ended, since " + errTooManyJobs.Error() + "."
	}
	if r.offer(c.Line.Source(), l.confined(), e.ending.missed != "") {
		return outcome, c.variant(func(line *need.Line) {
			line.Unsandboxed, line.Remark = true, "in the sandbox "+e.ending.missed
		})
	}
	return outcome, nil
}

// follow reports progress until the shell has ended.
func follow(ctx context.Context, e *execution, progress func(string)) {
	defer context.AfterFunc(ctx, e.stop)()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-ticker.C:
		case <-e.ended:
			ended = true
		}
		if text := e.output.fresh(); text != "" {
			progress(text)
		}
	}
}

// offer reports whether to ask for a run outside the sandbox. A user who has
// declined that for a line is not asked again.
func (r *Runner) offer(line string, confined, missed bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !confined {
		delete(r.offered, line)
	}
	if !missed || r.offered[line] {
		return false
	}
	if r.offered == nil {
		r.offered = map[string]bool{}
	}
	r.offered[line] = true
	return true
}
