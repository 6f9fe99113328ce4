package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/mountplan"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// quietTools keep programs from calling home, which would look like a test that needs the network.
var quietTools = []string{
	"npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "DO_NOT_TRACK=1",
	"DOTNET_CLI_TELEMETRY_OPTOUT=1", "NEXT_TELEMETRY_DISABLED=1", "DENO_NO_UPDATE_CHECK=1", "PYRIGHT_PYTHON_IGNORE_WARNINGS=1",
}

// toolOfManifest tells which build tool a script of the project may run, and so whose cache it needs.
var toolOfManifest = map[string]string{"go.mod": "go", "Cargo.toml": "cargo", "package.json": "npm", "uv.lock": "uv", "pom.xml": "mvn"}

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
		program, _ := access.LookPath(name, folders)
		return program
	}
}

// whyNoSandbox returns why the command cannot have a sandbox, or "".
func (c *Command) whyNoSandbox() string {
	switch {
	case c.Options.Sandbox == "off":
		return `the setting "sandbox" is "off"`
	case c.Options.Wrapper != "":
		return `commands run through the setting "shellWrapper"`
	case slices.Contains(c.Files.Roots(), "/"):
		return "the workspace is the whole file system"
	}
	for _, words := range c.Line.Reach {
		if name := filepath.Base(words[0]); slices.Contains(strings.Fields(sandbox.Unfit), name) {
			return name + " cannot run in it on this system"
		}
	}
	if err := sandbox.Probe(finder(c.path)); err != nil {
		return err.Error()
	}
	return ""
}

// A sandboxedRun is the sandbox of one run. A nil one stands for a run outside.
type sandboxedRun struct {
	spec     sandbox.Spec
	plan     *mountplan.Plan
	box      *sandbox.Box
	started  time.Time
	unset    []string // the names of the credentials that the command lacks
	newFiles protectedFileReview
	// stopChecks ends the checks of git histories. A command that waits for one ignores signals.
	stopChecks context.CancelFunc
}

func (r *Runner) openSandbox(ctx context.Context, c *Command, scope *access.Scope, env environment, options RunOptions) (*sandboxedRun, error) {
	tmp, err := c.Scratch.Dir()
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background()) // a job outlives ctx
	s := &sandboxedRun{started: time.Now(), stopChecks: stop, newFiles: protectedFileReview{user: options.User, quarantine: filepath.Join(c.Options.StateDir, "quarantine")}}
	s.spec = sandbox.Spec{
		Dir: c.dir, Roots: c.Files.Roots(), Tmp: tmp, Shown: []string{filepath.Dir(tmp)},
		ReadOnlyRoots: c.Line.OnlyInquires() || c.Rules.ReadOnly, ReadOnly: slices.Clone(options.ReadOnlyPaths), Env: env, Find: finder(c.path),
		Hidden: slices.DeleteFunc([]string{c.Options.ConfigDir, c.Options.StateDir}, func(dir string) bool { return dir == "" }),
	}
	for _, call := range c.Line.Calls {
		s.spec.Words = append(s.spec.Words, call.Words...)
	}
	for manifest, tool := range toolOfManifest {
		if c.Line.Has(need.Other) && access.Exists(filepath.Join(c.dir, manifest)) {
			s.spec.Words = append(s.spec.Words, tool)
		}
	}
	env.add(quietTools...)
	env.add("GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // the workspace is a mount of its own
	// Go ignores an unknown GODEBUG setting, but caches test results under it. So a test
	// that skipped because the sandbox blocked it is not replayed as a pass.
	env["GODEBUG"] = strings.TrimPrefix(env["GODEBUG"]+",sandbox="+options.Session.testCacheKey(), ",")
	if s.plan, err = mountplan.New(ctx, running, scope, &s.spec, &r.histories); err == nil {
		s.box, err = sandbox.Open(s.spec)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return s, nil
}

// ignoredInSandbox returns which of the files that a .cursorignore lists are hidden from a line. Such a list
// often has lock files and build output, which tests and builds need, and packages, which any script may need.
func ignoredInSandbox(line *need.Line, listed func(path string) bool) func(path string) bool {
	if listed == nil || !slices.ContainsFunc(line.Calls, func(call need.Call) bool { return call.MayPrintAnyFile }) {
		return nil
	}
	return func(path string) bool { return listed(path) && !sandbox.HoldsPackages(path) }
}

func (s *sandboxedRun) close() {
	if s != nil {
		s.stopChecks()
		s.box.Close()
	}
}

// finish tidies the workspace after the run. It returns notes for the model and,
// if the sandbox may have changed the result, how.
func (s *sandboxedRun) finish(ctx context.Context, output string, failed bool) (notes []string, blocked string) {
	attempts := s.attempts(output)
	if names := s.box.ThrownAway(); len(names) > 0 {
		notes = append(notes, "Thrown away, as a cache outside the workspace: "+access.Summary(names)+".")
	}
	s.box.Clear()
	if !s.spec.ReadOnlyRoots {
		s.newFiles.paths = s.plan.NewProtectedFiles()
	}
	// After a cancel nobody waits for the result, and the question comes later.
	if names := s.plan.List(s.newFiles.paths); names != "" && ctx.Err() == nil {
		if notes = append(notes, s.newFiles.settle(ctx, s.plan)...); s.newFiles.refused {
			attempts = slices.Insert(attempts, 0, "it may not create "+names)
		}
	}
	// In a line of several commands, an early one may have failed though the line did not.
	if len(attempts) == 0 && (failed || len(s.plan.Line.Calls) > 1) {
		attempts = sandbox.Symptoms(output)
	}
	// Without FUSE we cannot tell whether a failure came from the sandbox.
	if len(attempts) > 0 || failed && !sandbox.HasFUSE {
		notes = append(notes, s.banner())
	}
	return notes, strings.Join(attempts[:min(len(attempts), 3)], ", and ")
}

// attempts lists what the run tried that only the sandbox kept from working.
func (s *sandboxedRun) attempts(output string) []string {
	attempts, refused := s.box.Attempts()
	if hidden := slices.DeleteFunc(slices.Clone(refused), s.plan.IsShutOut); len(hidden) > 0 {
		attempts = append(attempts, "it could not read "+s.plan.List(hidden))
	}
	if outside := slices.DeleteFunc(refused, func(path string) bool { return !s.plan.IsShutOut(path) }); len(outside) > 0 {
		attempts = append(attempts, "it could not read "+s.plan.List(outside)+`, since outsideWorkspace is "deny"`)
	}
	mentions := func(text string) bool { return strings.Contains(output, text) }
	for _, name := range s.unset {
		if mentions(name) {
			attempts = append(attempts, "it lacked the variable "+name)
		}
	}
	// Cargo and others look into any repository and do without it, so only a complaint counts.
	if s.plan.HidesHistory() && slices.ContainsFunc([]string{"fatal: ", "bad object", "object not found", "error obtaining VCS status"}, mentions) {
		attempts = append(attempts, "it could not read git's history, which may hold a secret file")
	}
	return attempts
}

// banner says in one line what the command cannot reach.
func (s *sandboxedRun) banner() string {
	banner := "Sandboxed: no network, local services or credentials, no writes"
	if !s.spec.ReadOnlyRoots {
		banner += " outside the workspace or to .git"
	}
	if hidden := slices.DeleteFunc(slices.Clone(s.spec.Watched), func(path string) bool { return !workspace.WithinAny(s.spec.Roots, path) }); len(hidden) > 0 {
		banner += "; hidden: " + s.plan.List(hidden)
	}
	if s.box.Crowded {
		banner += "; /tmp is private, and has only the newest of the folders beside the workspace"
	}
	if s.plan.HidesHistory() {
		banner += "; git's history is hidden, as it may hold a secret file"
	}
	if len(s.unset) > 0 {
		banner += "; unset: " + access.Summary(s.unset)
	}
	return banner + "."
}
