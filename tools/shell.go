package tools

import (
	"context"
	"errors"
	"strings"
	"time"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell"
)

// maxShellTimeout is the longest that a command is waited for.
const maxShellTimeout = 24 * time.Hour

var shellTools = []*Tool{
	Define("run_shell", Runs, "Run a bash command in the workspace root, or in the folder given by path. No stdin.", planShell),
}

type shellArgs struct {
	Command     string  `json:"command"`
	Timeout     float64 `json:"timeout,omitempty" jsonschema:"seconds, usually 120"`
	Background  bool    `json:"is_background,omitempty"`
	Path        string  `json:"path,omitempty"`
	Unsandboxed bool    `json:"unsandboxed,omitempty" jsonschema:"for the network or writes outside the project; asks the user"`
}

func planShell(_ context.Context, env *Env, args shellArgs) (Plan, error) {
	if args.Timeout < 0 {
		return Plan{}, errors.New("timeout is negative; give a number of seconds")
	}
	command, err := shell.Judge(shell.Request{
		Text: args.Command, Dir: args.Path, Unsandboxed: args.Unsandboxed, Background: args.Background,
		Options: env.Options.Shell, Files: env.Files, Scratch: env.Scratch, Rules: env.FileRules, Folders: &env.Search,
	})
	if err != nil {
		return Plan{}, err
	}
	run := func(ctx context.Context, approval Approval) (Result, error) {
		defer env.Seen.WatchRemovals()()
		outcome, err := env.Shell.Run(ctx, command, shell.RunOptions{
			Session: env.Jobs, Progress: approval.Progress, JobEnded: approval.JobEnded, User: approval.User, ReadOnlyPaths: approval.ReadOnlyPaths,
			Consented: approval.Consented, Outside: env.Permits(command.Line.Outside("")), Unguarded: env.Permits(command.Line.WithoutGuards("")),
			Timeout: time.Duration(min(args.Timeout, maxShellTimeout.Seconds()) * float64(time.Second)),
		})
		return Result{Text: outcome.Text, Footer: outcome.Footer, Failed: outcome.Failed, Job: outcome.Job}, err
	}
	return Plan{Title: shellTitle(args.Command), Needs: []*need.Need{command.Need()}, Run: run}, nil
}

func shellTitle(command string) string {
	const width = 100
	first, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if runes := []rune(first); more || len(runes) > width {
		first = string(runes[:min(len(runes), width)]) + " ..."
	}
	return "Run " + first
}
