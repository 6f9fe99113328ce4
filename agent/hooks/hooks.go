// Package hooks runs the user's commands at the events of a turn, with the input and output that
// Claude Code defines for them. It knows nothing of permissions, or of what comes of a verdict.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/shell/process"
)

const (
	defaultTimeout = 10 * time.Minute
	promptTimeout  = 30 * time.Second // for UserPromptSubmit
	// slowHook is how long a hook runs before the user is told what the turn waits for.
	slowHook = 5 * time.Second
	// lateOutput is how long a hook's children may hold its output open after it has exited.
	lateOutput = 200 * time.Millisecond
	maxOutput  = 4 << 20 // bytes that are kept of each stream
)

// Fields are the members of the JSON object that a hook reads.
type Fields = map[string]any

// Matching returns the hooks of an event whose matcher takes one of the names. Without names, matchers do not count.
func Matching(all []config.Hook, event string, names ...string) (found []config.Hook) {
	for _, hook := range all {
		if hook.Event == event && (hook.Matcher == nil || len(names) == 0 || slices.ContainsFunc(names, hook.Matcher.MatchString)) {
			found = append(found, hook)
		}
	}
	return found
}

// A Runner runs hooks for one session.
type Runner struct {
	User *ui.Channel
	// Common returns the fields that every hook gets, and its environment.
	Common func() (Fields, []string)
	// Background runs work that may outlast the turn, until its context ends.
	Background func(work func(context.Context))
	// Tell gives the model what a background hook had to say.
	Tell func(note string)
}

// Run runs some hooks of one event side by side, each distinct command once, and joins their verdicts.
// A hook that fails or runs out of time is reported to the user, and decides nothing.
func (r *Runner) Run(ctx context.Context, hooks []config.Hook, fields Fields) (joined Verdict) {
	verdicts := make([]Verdict, len(hooks))
	var running sync.WaitGroup
	for i, hook := range hooks {
		isSame := func(other config.Hook) bool {
			return other.Command == hook.Command && other.Folder == hook.Folder && slices.Equal(other.Args, hook.Args)
		}
		if slices.ContainsFunc(hooks[:i], isSame) {
			continue
		}
		input, environ := r.Common()
		maps.Copy(input, fields)
		input["hook_event_name"], input["cwd"] = hook.Event, hook.Folder
		if !hook.Async {
			running.Go(func() { verdicts[i] = r.runOne(ctx, hook, input, environ) })
			continue
		}
		r.Background(func(ctx context.Context) {
			if v := r.runOne(ctx, hook, input, environ); v.Context != "" {
				r.Tell(v.Context)
			}
		})
	}
	running.Wait()
	for _, v := range verdicts {
		joined.Add(v)
	}
	return joined
}

func (r *Runner) runOne(ctx context.Context, hook config.Hook, input Fields, environ []string) Verdict {
	command, _ := ui.OneLine(hook.Command, 80)
	name := fmt.Sprintf("%s hook `%s`", hook.Event, command)
	if !hook.Async {
		defer time.AfterFunc(slowHook, func() { r.User.Inform("Waiting for the %s.", name) }).Stop()
	}
	exit, err := r.execute(ctx, hook, input, environ)
	var verdict Verdict
	if err == nil {
		verdict, err = exit.verdict(hook.Event)
	}
	if err != nil && ctx.Err() == nil {
		r.User.Warn("The %s failed, and the work goes on without it: %v", name, err)
	}
	if verdict.message != "" {
		r.User.Inform("%s", verdict.message)
	}
	return verdict
}

func (r *Runner) execute(ctx context.Context, hook config.Hook, input Fields, environ []string) (exit, error) {
	cmd, err := commandOf(hook)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return exit{}, err
	}
	var stdin bytes.Buffer
	encoder := json.NewEncoder(&stdin)
	encoder.SetEscapeHTML(false) // scripts grep their input for "&&" and ">"
	if err := encoder.Encode(input); err != nil {
		return exit{}, err
	}
	var stdout, stderr boundedBuffer
	cmd.Dir, cmd.Env = hook.Folder, append(environ, "CLAUDE_PROJECT_DIR="+hook.Folder)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdin, &stdout, &stderr, lateOutput
	group, err := process.StartPiped(cmd)
	if err != nil {
		return exit{}, err
	}
	timeout := timeoutOf(hook)
	deadline := time.Now().Add(timeout)
	select {
	case <-group.Exited:
		r.Background(func(ctx context.Context) { endAfter(ctx, group, deadline) })
		return exit{group.ExitCode(), string(stdout), string(stderr)}, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(timeout):
		err = fmt.Errorf("it was stopped at its timeout of %v", timeout)
	}
	group.End()
	return exit{}, err
}

// endAfter lets what a hook has left running, such as a sound that plays, finish in the rest of the hook's time.
func endAfter(ctx context.Context, group *process.Group, deadline time.Time) {
	for ctx.Err() == nil && time.Now().Before(deadline) && group.Lingers() {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	group.End()
}

func timeoutOf(hook config.Hook) time.Duration {
	switch {
	case hook.Timeout > 0:
		return time.Duration(hook.Timeout) * time.Second
	case hook.Event == config.UserPromptSubmit:
		return promptTimeout
	}
	return defaultTimeout
}

func commandOf(hook config.Hook) (*exec.Cmd, error) {
	if hook.Folder == "" {
		return nil, errors.New("no folder is open")
	}
	if hook.Args == nil {
		argv, err := shell.DefaultCommand(hook.Command)
		if err != nil {
			return nil, err
		}
		return exec.Command(argv[0], argv[1:]...), nil
	}
	argv := append([]string{hook.Command}, hook.Args...)
	for i, word := range argv {
		argv[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", hook.Folder)
	}
	return exec.Command(argv[0], argv[1:]...), nil
}

// A boundedBuffer keeps the first maxOutput bytes that it is given.
type boundedBuffer []byte

func (b *boundedBuffer) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), maxOutput-len(*b))]...)
	return len(data), nil
}
