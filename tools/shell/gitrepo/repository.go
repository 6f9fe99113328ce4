// Package gitrepo asks git about a repository, with commands that run no program
// of that repository and fetch nothing.
package gitrepo

import (
	"bufio"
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

const (
	// timeout bounds one question to git, whose settings may include a file that never ends.
	timeout = 20 * time.Second
	// maxLoose is the largest hidden file that is looked for among the objects by its content.
	maxLoose = 1 << 20
)

// SafeOptions turn off what a repository could have git run unasked. The last
// setting keeps git from taking a folder of ordinary files for a repository.
var SafeOptions = []string{
	"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false",
	"-c", "log.showSignature=false", "-c", "diff.submodule=short", "-c", "safe.bareRepository=explicit",
}

// Git is the program to ask, with its environment.
type Git struct {
	Program string
	Env     []string
}

// A Repository answers questions until its context ends. Settings, Top and Tracked ask git only once.
type Repository struct {
	Dir string // where git runs
	Err error  // why an answer cannot be trusted

	Settings func() []Setting
	Top      func() string // of the checkout
	Tracked  func() []File

	ctx context.Context
	git Git
}

// A Setting is one line of git config --list.
type Setting struct{ Scope, Key, Value string }

// A File is one that git tracks.
type File struct {
	Name      string // from the top
	submodule bool
}

// Open returns the repository around a folder.
func (g Git) Open(ctx context.Context, dir string) *Repository {
	r := &Repository{ctx: ctx, git: g, Dir: workspace.Canonical(dir)}
	r.Top = sync.OnceValue(func() string {
		return workspace.Canonical(cmp.Or(strings.TrimSuffix(r.ask("", "rev-parse", "--show-toplevel"), "\n"), r.Dir))
	})
	r.Tracked = sync.OnceValue(r.listTracked)
	r.Settings = sync.OnceValue(r.listSettings)
	return r
}

func (r *Repository) listSettings() (settings []Setting) {
	fields := strings.Split(r.ask("", "config", "--list", "--show-scope", "-z"), "\x00")
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		settings = append(settings, Setting{fields[0], key, value})
	}
	return settings
}

func (r *Repository) command(ctx context.Context, input string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.git.Program, slices.Concat(SafeOptions, args)...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.Dir, r.git.Env, strings.NewReader(input)
	return cmd
}

// ask returns what git prints. Where git is missing or finds no repository, that is nothing.
func (r *Repository) ask(input string, args ...string) string {
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	output, err := r.command(ctx, input, args...).Output()
	if ctx.Err() != nil {
		r.Err = errors.New("git does not answer")
	}
	// This is the status for an unknown option.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 129 {
		r.Err = errors.New("git is older than 2.26")
	}
	return string(output)
}

func (r *Repository) listTracked() (files []File) {
	for entry := range strings.SplitSeq(r.ask("", "ls-files", "--stage", "--full-name", "-z", ":/"), "\x00") {
		if info, name, ok := strings.Cut(entry, "\t"); ok {
			files = append(files, File{name, strings.HasPrefix(info, "160000")})
		}
	}
	return files
}

// Submodules returns the folders of the submodules that are checked out.
func (r *Repository) Submodules() (dirs []string) {
	for _, file := range r.Tracked() {
		if !file.submodule {
			continue
		}
		dir := filepath.Join(r.Top(), file.Name)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// HoldsCredentials reports whether git's settings hold a password or token.
func (r *Repository) HoldsCredentials() bool {
	return slices.ContainsFunc(r.Settings(), func(s Setting) bool { return workspace.IsGitCredential(s.Key, s.Value) })
}

// FirstBlobOrTree returns the first of these revisions that is a file or a
// folder, which git then shows without knowing its path.
func (r *Repository) FirstBlobOrTree(objects []string) string {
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

// FirstWithDiffForced returns the first of these files for which the repository's own
// attributes, which rank above ours, turn diffs back on.
func (r *Repository) FirstWithDiffForced(names []string) string {
	file, err := os.CreateTemp("", "patchpal-attributes-")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.WriteString("* -diff\n")
		file.Close()
	}
	if err != nil {
		r.Err = err
		return ""
	}
	answer := r.ask(strings.Join(names, "\x00"), "-C", r.Top(), "-c", "core.attributesFile="+file.Name(), "check-attr", "--stdin", "-z", "diff")
	for fields := strings.Split(answer, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if fields[2] != "unset" {
			return fields[0]
		}
	}
	return ""
}

// UserAttributes returns the text of the user's global attributes file.
func (r *Repository) UserAttributes() string {
	home, _ := os.UserHomeDir()
	file := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes")
	for _, s := range r.Settings() {
		if s.Key == "core.attributesfile" && s.Scope == "global" {
			file = strings.Replace(s.Value, "~/", home+"/", 1)
		}
	}
	text, _ := os.ReadFile(file)
	return string(text)
}

// Tips returns the commits that the refs point to, each as "^hash\n". The repository must have been opened at its git folder.
func (r *Repository) Tips() (tips string) {
	for tip := range strings.Lines(r.ask("", "--git-dir=.", "rev-list", "--no-walk", "--all")) {
		tips += "^" + tip
	}
	return tips
}

// EverHeld reports whether a file that matches is in the index, a stash or any
// commit but the excluded ones. If git cannot tell, it may be.
func (r *Repository) EverHeld(excluded string, matches func(name string) bool) bool {
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	cmd := r.command(ctx, excluded, "--git-dir=.", "rev-list", "--ignore-missing", "--missing=allow-any", "--objects", "--all", "--reflog", "--indexed-objects", "--stdin")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return true
	}
	lines, found := bufio.NewScanner(output), false
	for !found && lines.Scan() {
		_, name, _ := strings.Cut(lines.Text(), " ")
		found = name != "" && matches(name)
	}
	if found || lines.Err() != nil {
		cancel()
	}
	return cmd.Wait() != nil || found || lines.Err() != nil
}

// HoldsLoose reports whether one of these files is among the objects though no commit
// has it, as after git add and git reset. A copy of a file that is committed is no secret.
func (r *Repository) HoldsLoose(files []string) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxLoose || strings.Contains(path, "\n")
	})
	if len(files) == 0 {
		return false
	}
	hashes := r.ask(strings.Join(files, "\n"), "--git-dir=.", "hash-object", "--no-filters", "--stdin-paths")
	for line := range strings.Lines(r.ask(hashes, "--git-dir=.", "cat-file", "--batch-check=%(objectname) %(objecttype)")) {
		hash, found := strings.CutSuffix(line, " blob\n")
		if found && r.ask("", "--git-dir=.", "log", "--no-show-signature", "--all", "-1", "--no-renames", "--format=%H", "-s", "--find-object="+hash) == "" {
			return true
		}
	}
	return false
}

// SettingsWithCredentials returns the files in a .git folder that hold credentials.
func SettingsWithCredentials(dir string) []string {
	files := []string{filepath.Join(dir, "config")}
	modules, _ := os.ReadDir(filepath.Join(dir, "modules"))
	for _, module := range modules {
		files = append(files, filepath.Join(dir, "modules", module.Name(), "config"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !workspace.HoldsGitCredential(file) })
}
