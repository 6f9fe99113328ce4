// Command patchpal-lsp is a coding agent inside a language server, with the
// same agent for the terminal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/editors/acp"
	"patchpal-lsp/lsp"
)

// version is set by the release build.
var version = "0.2.0-dev"

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

const usage = `patchpal-lsp is a coding agent inside a language server.

Usage:
  patchpal-lsp [--stdio]                   serve an editor
  patchpal-lsp acp                         serve an editor that speaks the Agent Client Protocol
  patchpal-lsp run [flags] PROMPT          work on the current directory
  patchpal-lsp tool [flags] [NAME [JSON]]  call one tool, or list them
  patchpal-lsp undo [--force] [--skip]     take back all that the last turn changed in this project
  patchpal-lsp redo [--force]              take back the last undo, rewind or revert
  patchpal-lsp sessions                    list this project's conversations
  patchpal-lsp doctor [-]                  show the settings; try the model, sandbox and MCP servers
  patchpal-lsp login SERVER                sign in to a remote MCP server; logout forgets that
  patchpal-lsp setup nvim                  install the Neovim plugin
  patchpal-lsp setup helix [LANGUAGE...]   print the lines for Helix's languages.toml
  patchpal-lsp setup zed|jetbrains         print the lines that add the agent to that editor

A - stands for standard input: all or part of PROMPT, the JSON, or an editor's settings for doctor.

Flags:
  --model PROVIDER/MODEL   the model, such as ollama/qwen3-coder or local
  --mode MODE              ask, auto-edit, plan or yolo
  --yolo                   the same as --mode yolo: nothing asks, and commands run outside the sandbox
  --profile NAME           default, minimal, patchpal, pi, llxprt or all
  --tools A,B              only these tools; +A adds to the profile
  --no-tools               no built-in tools; MCP tools stay
  --trust                  use all of the project's .patchpal/settings.json, this time
  --continue               go on with the latest conversation
  --session ID             go on with that conversation
  --json                   print events as JSON lines
  --force                  for undo and redo: go on although later work would be overwritten
  --skip                   for undo: leave the last turn as it is, to reach the one before
  --version, --help

Exit status: 0 done, 1 the turn or tool failed, 2 bad usage or settings, 130 interrupted.
`

// An invocation is a parsed command line.
type invocation struct {
	config.Flags
	words       []string // the subcommand and its operands
	session     string
	resume      bool
	json        bool
	skip        bool
	force       bool
	showVersion bool
}

// A usageError is the user's to fix before anything can run.
type usageError struct{ error }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported is a failure whose cause has been printed.
var errReported = errors.New("failed")

func main() {
	paceCollections()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must end our children too, so it is an error and not a kill.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(exitStatus(ctx, execute(ctx, os.Args[1:])))
}

func exitStatus(ctx context.Context, err error) int {
	_, misused := errors.AsType[usageError](err)
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case err == nil:
		return exitDone
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "patchpal-lsp:", ui.Visible(err.Error()))
	}
	if misused {
		return exitUsage
	}
	return exitFailed
}

func execute(ctx context.Context, args []string) error {
	in, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		return nil
	case err != nil:
		return misuse("%w; see --help", err)
	case in.showVersion:
		fmt.Println("patchpal-lsp", version)
		return nil
	case len(in.words) == 0:
		defer releaseMemoryWhenIdle()()
		return lsp.Serve(ctx, os.Stdin, os.Stdout, lsp.Options{Version: version, Flags: in.Flags})
	}
	name, operands := in.words[0], in.words[1:]
	switch name {
	case "acp":
		if len(operands) > 0 {
			return misuse("acp takes no arguments")
		}
		defer releaseMemoryWhenIdle()()
		acp.Serve(ctx, os.Stdin, os.Stdout, acp.Options{Version: version, Flags: in.Flags})
		return nil
	case "run":
		return in.run(ctx, operands)
	case "tool":
		return in.tool(ctx, operands)
	case "doctor":
		return in.doctor(ctx, operands)
	case "login", "logout":
		return in.login(ctx, name, operands)
	case "setup":
		return setup(ctx, operands)
	case "help":
		return execute(ctx, []string{"--help"})
	}
	bare := map[string]func(context.Context) error{"undo": in.undo, "redo": in.redo, "sessions": in.sessions}[name]
	if bare == nil {
		return misuse("there is no command %q; see --help", name)
	}
	if len(operands) > 0 {
		return misuse("%s takes no arguments", name)
	}
	return bare(ctx)
}

// parse takes flags before, between and after the other words, up to "--".
func parse(args []string) (*invocation, error) {
	in := &invocation{}
	flags := flag.NewFlagSet("patchpal-lsp", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&in.Model, "model", "", "")
	flags.StringVar(&in.Mode, "mode", "", "")
	flags.StringVar(&in.Profile, "profile", "", "")
	flags.StringVar(&in.session, "session", "", "")
	flags.Func("tools", "", func(list string) error { in.Tools = &list; return nil })
	flags.BoolVar(&in.Yolo, "yolo", false, "")
	flags.BoolVar(&in.NoTools, "no-tools", false, "")
	flags.BoolVar(&in.Trust, "trust", false, "")
	flags.BoolVar(&in.resume, "continue", false, "")
	flags.BoolVar(&in.json, "json", false, "")
	flags.BoolVar(&in.force, "force", false, "")
	flags.BoolVar(&in.skip, "skip", false, "")
	flags.BoolVar(&in.showVersion, "version", false, "")
	// Editors pass these to any language server.
	flags.Bool("stdio", false, "")
	flags.String("clientProcessId", "", "")
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if taken := len(args) - len(rest); len(rest) == 0 || taken > 0 && args[taken-1] == "--" {
			in.words = append(in.words, rest...)
			break
		}
		in.words, args = append(in.words, rest[0]), rest[1:]
	}
	return in, nil
}
