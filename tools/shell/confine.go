package shell

import (
	"context"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// quietTools keep programs from calling home, which would look like a test that needs the network.
var quietTools = []string{
	"npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "DO_NOT_TRACK=1",
	"DOTNET_CLI_TELEMETRY_OPTOUT=1", "NEXT_TELEMETRY_DISABLED=1", "DENO_NO_UPDATE_CHECK=1", "PYRIGHT_PYTHON_IGNORE_WARNINGS=1",
}

// SandboxStatus says whether there is a sandbox, and which one or why not.
func SandboxStatus() (available bool, detail string) {
	here, _ := os.Getwd()
	if err := sandbox.Probe(finder(trustedPath(os.Getenv("PATH"), []string{workspace.Canonical(here)}))); err != nil {
		return false, err.Error()
	}
	return true, sandbox.Name
}

func finder(folders []string) func(string) string {
	return func(name string) string {
		program, _ := lookPath(name, folders)
		return program
	}
}

// sandboxObstacle returns why the command cannot have a sandbox, or "".
func (c *Command) sandboxObstacle() string {
	switch {
	case c.Options.Sandbox == "off":
		return `the setting "sandbox" is "off"`
	case c.Options.Wrapper != "":
		return `commands run through the setting "shellWrapper"`
	case slices.Contains(c.Files.Roots(), "/"):
		return "the workspace is the whole file system"
	}
	if err := sandbox.Probe(finder(c.path)); err != nil {
		return err.Error()
	}
	return ""
}

// confine gives the launch its sandbox.
func (r *Runner) confine(ctx context.Context, c *Command, l *launch, env environment) (err error) {
	spec := sandbox.Spec{Dir: c.dir, Roots: c.Files.Roots(), Env: env, Frozen: c.Line.OnlyInquires(), Closed: c.Options.Closed}
	spec.Name = func(path string) string { return c.Files.Describe(path).Name }
	spec.Find = finder(c.path)
	for _, call := range c.Line.Calls {
		spec.Words = append(spec.Words, call.Words...)
	}
	l.fence = &fence{Command: c, runner: r, spec: &spec}
	running, stop := context.WithCancel(context.Background()) // a job outlives ctx
	spec.Judge, l.stopJudging = l.fence.sightOf, stop
	spec.IsClean = func(objects string) bool { return l.fence.isClean(running, objects) }
	if err := l.fence.survey(ctx); err != nil {
		return err
	}
	env.add(quietTools...)
	env.add("GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // the workspace is a mount of its own
	env["GODEBUG"] = strings.TrimPrefix(env["GODEBUG"]+","+r.doubts.goSetting(), ",")
	l.box, err = sandbox.Open(spec)
	return err
}

// banner says in a line what is out of reach.
func (l *launch) banner() string {
	if l.box == nil {
		return ""
	}
	banner := "Sandboxed: no network, local services or credentials, no writes outside the workspace or to .git"
	if l.line.OnlyInquires() {
		banner = "Sandboxed: no network, local services or credentials, no writes"
	}
	spec := l.fence.spec
	if hidden := slices.DeleteFunc(slices.Clone(spec.Watched), func(path string) bool { return !workspace.WithinAny(spec.Roots, path) }); len(hidden) > 0 {
		banner += "; hidden: " + l.summary(hidden)
	}
	if l.box.Crowded {
		banner += "; /tmp is private, and has only the newest of the folders beside the workspace"
	}
	if l.fence.hidesHistory() {
		banner += "; git's history is hidden, as it may hold a secret file"
	}
	if len(l.withheld) > 0 {
		banner += "; unset: " + summary(l.withheld)
	}
	return banner + "."
}

func (l *launch) summary(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = l.fence.spec.Name(path)
	}
	return summary(names)
}

// missed says what a run tried that only the sandbox kept from working.
func (l *launch) missed(output string, code int, refused []string) string {
	attempts := l.box.Attempts()
	var secret, barred []string
	for _, path := range refused {
		if l.fence.bars(path) {
			barred = append(barred, path)
		} else {
			secret = append(secret, path)
		}
	}
	if len(secret) > 0 {
		attempts = append(attempts, "it could not read "+l.summary(secret))
	}
	if len(barred) > 0 {
		attempts = append(attempts, "it could not read "+l.summary(barred)+`, since outsideWorkspace is "deny"`)
	}
	for _, name := range l.withheld {
		if strings.Contains(output, name) {
			attempts = append(attempts, "it lacked the variable "+name)
		}
	}
	// Cargo and others look into any repository and do without it, so only a complaint counts.
	complains := func(text string) bool { return strings.Contains(output, text) }
	if l.fence.hidesHistory() && slices.ContainsFunc([]string{"fatal: ", "bad object", "object not found"}, complains) {
		attempts = append(attempts, "it could not read git's history, which may hold a secret file")
	}
	// After a pipe, the exit code is no longer that of the tests.
	if calls := l.line.Calls; len(attempts) == 0 && (code != 0 || l.line.Has(need.Check) && calls[len(calls)-1].Class != need.Check) {
		attempts = sandbox.Symptoms(output)
	}
	return strings.Join(attempts[:min(len(attempts), 3)], ", and ")
}
