package shell

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/shell/guard"
)

// A launch is a command that is ready to start.
type launch struct {
	*Command
	cmd     *exec.Cmd
	guarded guard.Result
	sandbox *sandboxedRun // nil outside the sandbox
}

// prepare builds the process for a line: its environment, guards and sandbox.
func (r *Runner) prepare(ctx context.Context, c *Command, options RunOptions) (*launch, error) {
	outside := c.Line.Sandbox && options.Outside
	consented := options.Consented || outside
	sandboxed := c.Line.Sandbox && !c.Line.Unsandboxed && !outside && (!consented || c.Line.Confined)
	if c.Rules.ReadOnly && !c.Line.OnlyInquires() { // in plan mode, no consent lets a line out
		consented, sandboxed = false, c.Line.Sandbox
	}
	if !consented && !c.Line.OnlyLooks() && (!sandboxed || !c.Line.OnlyChecks() && !c.Rules.SandboxesAll) {
		return nil, c.Line.Outside(c.Line.Remark)
	}

	env, unset := c.environment(consented)
	scope := c.scope()
	which, _ := access.LookPath("which", c.path)
	guarded, err := guard.Apply(ctx, scope, c.guards, guard.Options{Consented: consented, Wrapped: c.Options.Wrapper != "", ProjectPath: env["PATH"], Which: which})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && !options.Unguarded && (!sandboxed || c.Rules.Ignored != nil): // the sandbox hides secrets by itself, but not always ignored files
		return nil, c.Line.WithoutGuards(err.Error())
	case err != nil:
		guarded.Text = c.Text
	case guarded.Offline:
		env.add("GIT_ALLOW_PROTOCOL=none")
	}
	if c.Line.OnlyLooks() {
		env["PATH"] = strings.Join(c.path, string(filepath.ListSeparator))
		env.loadNothingFrom(c.Files.Roots())
	}
	text, dir := guarded.Text, c.dir
	if c.interpreter.dialect == classify.Bash {
		text = watchStages(text)
	}
	if c.Options.Wrapper != "" && c.Line.Dir != "" && c.interpreter.dialect != classify.Foreign {
		// A container has the workspace at a path of its own.
		text, dir = "cd -- "+c.Line.Dir+" || exit; "+text, c.Files.Root()
	}

	l := &launch{Command: c, guarded: guarded}
	argv := append(slices.Clone(c.interpreter.argv), text)
	if sandboxed {
		scope.Rules.Ignored = ignoredInSandbox(c.Line, c.Rules.Ignored)
		if l.sandbox, err = r.openSandbox(ctx, c, scope, env, options); ctx.Err() != nil {
			l.sandbox.close()
			return nil, ctx.Err()
		} else if err != nil {
			return nil, c.Line.Outside("there is no sandbox: " + err.Error())
		}
		l.sandbox.unset = unset
		// The sandbox program itself runs outside, so it must load no library of the project.
		if inside := env.loadNothingFrom(c.Files.Roots()); len(inside) > 0 {
			argv = slices.Concat([]string{"/usr/bin/env"}, inside, argv)
		}
		argv = l.sandbox.box.Wrap(argv)
	}
	l.cmd = newCmd(argv, env)
	l.cmd.Dir = dir
	if sandboxed {
		l.cmd.ExtraFiles = l.sandbox.box.Files
	}
	return l, nil
}

// environment returns the command's variables, and the names of the credentials that it does not get.
func (c *Command) environment(consented bool) (env environment, unset []string) {
	env = inherited(c.Options)
	if !consented {
		unset = env.scrub()
	}
	env.addSettings(c.Options)
	if c.Options.Wrapper == "" {
		env.usePython(c.Options.Python, c.Files.Root(), append(c.enteredFolders(), c.dir)...)
	}
	if slices.ContainsFunc(c.Line.Reach, func(words []string) bool { return filepath.Base(words[0]) == "git" }) {
		env.addGitSetting("core.quotePath", "false") // or git prints a name such as 看.md in octal
	}
	env["PWD"] = c.dir
	return env, unset
}

// enteredFolders returns the folders that the line changes to, the last first.
func (c *Command) enteredFolders() (folders []string) {
	for _, call := range slices.Backward(c.Line.Calls) {
		if call.Words[0] == "cd" && len(call.Needs) > 0 {
			folders = append(folders, call.Needs[0].Path)
		}
	}
	return folders
}

func (c *Command) scope() *access.Scope {
	env := inherited(c.Options)
	env.scrub()
	env.addSettings(c.Options)
	env.loadNothingFrom(c.Files.Roots())
	env.add("GIT_ALLOW_PROTOCOL=none")
	git, _ := access.LookPath("git", c.path)
	return &access.Scope{Line: c.Line, Files: c.Files, Rules: c.Rules, Folders: c.Folders, Git: gitrepo.Git{Program: git, Env: env.list()}}
}
