package shell

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/workspace"
)

// gitPatience bounds one question to git, whose settings may include a file that never ends.
const gitPatience = 20 * time.Second

// A repository answers the guard's questions, with commands of git that run no other program.
type repository struct {
	ctx     context.Context
	program string
	dir     string
	env     []string
	err     error // why an answer cannot be trusted

	settings func() []setting
	top      func() string
	tracked  func() []trackedFile
}

type setting struct{ scope, key, value string }

type trackedFile struct {
	name      string // from the top
	submodule bool
}

func (c *Command) openRepository(ctx context.Context, dir string) *repository {
	env := inherited(c.Options)
	env.scrub()
	env.addSettings(c.Options)
	env.loadNothingFrom(c.Files.Roots())
	env.add("GIT_ALLOW_PROTOCOL=none")
	r := &repository{ctx: ctx, dir: workspace.Canonical(dir), env: env.list()}
	r.program, _ = lookPath("git", c.path)
	r.top = sync.OnceValue(func() string {
		return workspace.Canonical(cmp.Or(strings.TrimSuffix(r.ask("", "rev-parse", "--show-toplevel"), "\n"), r.dir))
	})
	r.tracked = sync.OnceValue(r.listTracked)
	r.settings = sync.OnceValue(r.listSettings)
	return r
}

func (r *repository) listSettings() (settings []setting) {
	fields := strings.Split(r.ask("", "config", "--list", "--show-scope", "-z"), "\x00")
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		settings = append(settings, setting{fields[0], key, value})
	}
	return settings
}

func (r *repository) command(ctx context.Context, input string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, slices.Concat(gitSafety, args)...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.dir, r.env, strings.NewReader(input)
	return cmd
}

// ask returns what git prints. Where git is missing or finds no repository, that is nothing.
func (r *repository) ask(input string, args ...string) string {
	ctx, cancel := context.WithTimeout(r.ctx, gitPatience)
	defer cancel()
	output, err := r.command(ctx, input, args...).Output()
	if ctx.Err() != nil {
		r.err = errors.New("git does not answer")
	}
	// This is the status for an unknown option.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 129 {
		r.err = errors.New("git is older than 2.26")
	}
	return string(output)
}

func (r *repository) listTracked() (files []trackedFile) {
	for entry := range strings.SplitSeq(r.ask("", "ls-files", "--stage", "--full-name", "-z", ":/"), "\x00") {
		if info, name, ok := strings.Cut(entry, "\t"); ok {
			files = append(files, trackedFile{name, strings.HasPrefix(info, "160000")})
		}
	}
	return files
}

func (r *repository) submodules() (dirs []string) {
	for _, file := range r.tracked() {
		if !file.submodule {
			continue
		}
		if dir := filepath.Join(r.top(), file.name); exists(filepath.Join(dir, ".git")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (r *repository) holdsCredentials() bool {
	return slices.ContainsFunc(r.settings(), func(s setting) bool { return workspace.IsGitCredential(s.key, s.value) })
}

// namelessAmong returns the first of these revisions that is a file or a
// folder, which git then shows without knowing its path.
func (r *repository) namelessAmong(objects []string) string {
	names := strings.Fields(strings.NewReplacer("...", " ", "..", " ").Replace(strings.Join(objects, " ")))
	if len(names) == 0 {
		return ""
	}
	kinds := strings.Split(r.ask(strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objecttype)"), "\n")
	if i := slices.IndexFunc(kinds, func(kind string) bool { return kind == "blob" || kind == "tree" }); i >= 0 && i < len(names) {
		return names[i]
	}
	return ""
}

// overridden returns the first of these files for which the repository's own
// attributes, which rank above ours, turn diffs back on.
func (r *repository) overridden(names []string) string {
	file, err := os.CreateTemp("", "patchpal-attributes-")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.WriteString("* -diff\n")
		file.Close()
	}
	if err != nil {
		r.err = err
		return ""
	}
	answer := r.ask(strings.Join(names, "\x00"), "-C", r.top(), "-c", "core.attributesFile="+file.Name(), "check-attr", "--stdin", "-z", "diff")
	for fields := strings.Split(answer, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if fields[2] != "unset" {
			return fields[0]
		}
	}
	return ""
}
