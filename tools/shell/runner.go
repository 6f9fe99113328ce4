// Package shell runs shell lines. It is told what a line may do, and returns what
// happened: it asks no question and decides no permission.
//
// A line runs in one of three ways. One that the user agreed to runs as written. One
// that only reads runs with guards that keep secrets out of its output. Any other
// runs in the sandbox.
package shell

import (
	"cmp"
	"context"
	"errors"
	"time"

	"patchpal-lsp/tools/shell/mountplan"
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
	// ConfigDir and StateDir are our own folders, which the sandbox hides.
	ConfigDir, StateDir string
}

// A Runner runs the commands of all sessions. All that it keeps between runs is
// which git histories hold a secret file. The zero value is ready.
type Runner struct{ histories mountplan.HistoryCache }

// RunOptions say how to run a command, and what it may do.
type RunOptions struct {
	Session  *Session      // owns the processes
	Timeout  time.Duration // 0 is the setting, or no limit in the background
	Progress func(text string)
	JobEnded func() // if set, it is called once when the job that the run leaves has ended
	User     User

	Consented bool // the user agreed to the line, so it keeps its credentials
	Outside   bool // it may run outside the sandbox
	Unguarded bool // it may run without guards, if they cannot be applied

	ReadOnlyPaths []string // in the workspace; the sandbox keeps them from being changed
}

// An Outcome is what a run gave.
type Outcome struct {
	Text      string // the end of the output
	Footer    string // the exit code, and what was hidden or cut
	Failed    bool
	Sandboxed bool
	Job       string // the id of the job that it left, or ""
}

// Run runs a command once. If it needs more than it was allowed, the error is the
// *need.Need for that. After a run that the sandbox blocked, there is an outcome too.
func (r *Runner) Run(ctx context.Context, c *Command, options RunOptions) (Outcome, error) {
	session := options.Session
	if c.Background && !session.hasRoom() {
		return Outcome{}, errTooManyJobs
	}
	l, err := r.prepare(ctx, c, options)
	if err != nil {
		return Outcome{}, err
	}
	if !c.Background {
		options.Timeout = cmp.Or(options.Timeout, c.Options.Timeout, defaultTimeout)
	}
	e, err := session.start(l, options.Timeout)
	if err != nil {
		return Outcome{}, err
	}
	if c.Background {
		if !session.makeJob(e, options.JobEnded) {
			session.discard(e)
			return Outcome{}, errTooManyJobs
		}
		return Outcome{Job: e.id, Text: "Started in the background as " + e.id + "; check_async_tasks shows its output or ends it."}, nil
	}

	e.follow(ctx, options.Progress)
	isJob := e.result.leftRunning && ctx.Err() == nil && session.makeJob(e, options.JobEnded)
	if !isJob {
		session.discard(e)
	}
	outcome := Outcome{Job: e.id, Sandboxed: l.sandbox != nil, Failed: e.result.code != 0 || e.result.stageCode != 0 || e.result.stopped != nil}
	outcome.Text, outcome.Footer = e.report()
	if errors.Is(e.result.stopped, errTimeout) {
		outcome.Footer += "\nIf it needs longer, give a larger timeout or set is_background."
	}
	if ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	if e.result.leftRunning && !isJob {
		outcome.Failed = true
		outcome.Footer += "\nWhat it started in the background was ended, since " + errTooManyJobs.Error() + "."
	}
	if !c.Rules.ReadOnly && !e.result.refused && session.offerOutside(c.Line.Source(), l.sandbox != nil, e.result.blocked != "") {
		return outcome, c.Line.Outside("in the sandbox " + e.result.blocked)
	}
	return outcome, nil
}
