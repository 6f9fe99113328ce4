package shell

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// signalled is what a shell adds to the number of the signal that ended a command.
const signalled = 128

// A launch is a command made ready to start.
type launch struct {
	runner  *Runner
	command *Command
	started time.Time
	line    *need.Line
	cmd     *exec.Cmd
	scratch *workspace.Scratch
	notes   []string
	diffs   bool // git may call secret files binary

	box      *sandbox.Box // nil outside the sandbox
	fence    *fence
	withheld []string // the names of variables that it lacks
	planted  []string // warnings about what the finished run made
	// lackedStamp is whether go failed since a history turned out hidden only as it ran.
	lackedStamp bool
	// stopJudging ends the checks that the command is waiting for, which no signal does.
	stopJudging context.CancelFunc
}

// prepare picks one of three ways to run. A line that the user agreed to runs
// as written. An unasked one loses credentials, and either has the sandbox, or
// only looks and then finds no program of the project.
func (r *Runner) prepare(ctx context.Context, c *Command, asked bool) (*launch, error) {
	l := &launch{runner: r, command: c, started: time.Now(), line: c.Line, scratch: c.Scratch, stopJudging: func() {}}
	outside := c.variant(func(line *need.Line) { line.Unsandboxed = true })
	freed := c.Line.Sandbox && c.Permits(outside)
	asked = asked || freed
	confined := c.Line.Sandbox && !c.Line.Unsandboxed && !freed && (!asked || c.Line.Confined)
	if !asked && !confined && !c.Line.OnlyLooks() {
		return nil, outside
	}

	env := inherited(c.Options)
	if !asked {
		l.withheld = env.scrub()
	}
	env.addSettings(c.Options)
	if c.Options.Wrapper == "" {
		env.usePython(c.Options.Python, append(c.entered(), c.dir, c.Files.Root())...)
	}
	text, err := r.guard(ctx, c, l, env, asked)
	if err != nil {
		return nil, err
	}
	if c.Line.OnlyLooks() {
		env["PATH"] = strings.Join(c.path, string(filepath.ListSeparator))
		env.loadNothingFrom(c.Files.Roots())
	}
	env["PWD"] = c.dir
	dir := c.dir
	if c.Options.Wrapper != "" && c.Line.Dir != "" && c.interpreter.dialect != classify.Foreign {
		// A container has the workspace at a path of its own.
		text, dir = "cd -- "+c.Line.Dir+" || exit; "+text, c.Files.Root()
	}

	argv := append(slices.Clone(c.interpreter.argv), text)
	if confined {
		if err := r.confine(ctx, c, l, env); ctx.Err() != nil {
			l.release()
			return nil, ctx.Err()
		} else if err != nil {
			outside.Line.Remark = "there is no sandbox: " + err.Error()
			return nil, outside
		}
		// The sandbox program itself starts outside.
		if inside := env.loadNothingFrom(c.Files.Roots()); len(inside) > 0 {
			argv = slices.Concat([]string{"/usr/bin/env"}, inside, argv)
		}
		argv = l.box.Wrap(argv)
	}
	l.cmd = newCmd(argv, env)
	l.cmd.Dir = dir
	if confined {
		l.cmd.ExtraFiles = l.box.Files
	}
	return l, nil
}

// guard returns the text to run. Where guards cannot work, it takes consent to do without.
func (r *Runner) guard(ctx context.Context, c *Command, l *launch, env environment, asked bool) (string, error) {
	g := guarding{Command: c, listings: &r.listings, projectPath: env["PATH"], asked: asked}
	text, err := g.apply(ctx)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		unguarded := c.variant(func(line *need.Line) { line.Unguarded, line.Unsandboxed, line.Remark = true, false, err.Error() })
		if !c.Permits(unguarded) {
			return "", unguarded
		}
		return c.Text, nil
	}
	if g.offline {
		env.add("GIT_ALLOW_PROTOCOL=none")
	}
	l.notes, l.diffs = g.notes, g.preamble != ""
	return text, nil
}

// entered returns the folders that the line changes to, the last first.
func (c *Command) entered() (folders []string) {
	for _, call := range slices.Backward(c.Line.Calls) {
		if call.Words[0] == "cd" && len(call.Needs) > 0 {
			folders = append(folders, call.Needs[0].Path)
		}
	}
	return folders
}

func (l *launch) confined() bool { return l.box != nil }

func (l *launch) release() {
	l.stopJudging()
	if l.box != nil {
		l.box.Close()
	}
}

// review adds the notes for a finished run and, if the sandbox may have
// changed its result, how.
func (l *launch) review(output string, end *ending) {
	end.notes = slices.Clone(l.notes)
	if l.diffs && strings.Contains(output, "Binary files") {
		end.notes = append(end.notes, "Files that need consent to be read, such as .env, show as binary.")
	}
	if l.box != nil {
		end.doubt, end.missed = l.doubt(output, end.code)
		l.runner.busy.note(l.fence, l.box.Requests())
		l.box.Clear()
		l.planted = l.box.Planted()
		end.notes = append(append(end.notes, l.banner()), l.planted...)
	}
	if end.doubt != "" || end.code > signalled { // it gave no result, and a cancel must not wait
		return
	}
	if names := l.runner.leftovers(l.command); len(names) > 0 {
		end.notes = append(end.notes, "Left from an earlier run, which the sandbox held back: "+summary(names)+". If the result rests on that, remove it and run again.")
	}
}

// doubt says why a sandboxed run's result may be wrong, and takes note of that.
func (l *launch) doubt(output string, code int) (why, missed string) {
	refused, first := l.box.Refused()
	if missed = l.missed(output, code, refused); missed != "" {
		ended := time.Now()
		l.runner.doubts.add(doubt{line: l.line.Source(), started: l.started, reached: cmp.Or(first, ended), ended: ended})
		return "in the sandbox " + missed + ". With unsandboxed, the user is asked to run it outside.", missed
	}
	if !l.fence.hidesHistory() || l.fence.spec.Unstamped || !strings.Contains(output, "error obtaining VCS status") {
		return "", ""
	}
	if l.lackedStamp = l.runner.histories.anyUnclean(l.fence.stampSources()); l.lackedStamp {
		return "go asked git for a version stamp, and will now do without. Run it again.", ""
	}
	return "go could not take a version stamp from a hidden history. Run it with -buildvcs=false.", ""
}
