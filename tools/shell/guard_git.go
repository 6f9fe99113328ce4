package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/workspace"
)

// gitSafety turns off what a repository could have git run unasked. The last
// setting keeps git from taking a folder of ordinary files for a repository.
var gitSafety = []string{
	"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
	"-c", "log.showSignature=false", "-c", "diff.submodule=short", "-c", "safe.bareRepository=explicit",
}

// guardGit makes git treat secret files as binary, so that a diff says that one
// changed but not how, and overrides the repository's settings that name programs.
func (g *guarding) guardGit(ctx context.Context, guard classify.Guard) error {
	if !g.asked {
		g.insert(guard.NameEnd, gitSafety...)
	}
	// A diff that goes into a file must be whole, or it would not apply.
	if slices.ContainsFunc(g.Line.Paths, func(n *need.Need) bool { return n.Kind == need.Edit }) {
		return nil
	}
	var attributes strings.Builder
	for _, dir := range guard.Folders {
		if g.asked && !guard.Content && !guard.Settings {
			break
		}
		repo := g.openRepository(ctx, dir)
		if guard.Settings && repo.holdsCredentials() && !g.showsSecrets(dir) {
			return errors.New("git's settings hold a password or token")
		}
		if !g.asked {
			if err := g.disarm(guard, repo, map[string]bool{repo.dir: true}); err != nil {
				return err
			}
		}
		if guard.Content {
			if err := g.hideFromDiffs(guard, repo, &attributes); err != nil {
				return err
			}
		}
		if repo.err != nil {
			return repo.err
		}
	}
	command, _, _ := strings.Cut(guard.Subcommand, " ")
	switch {
	case guard.Subcommand == "stash show" && guard.Flagless:
		g.insert(guard.Options, "--stat") // any other option would turn this default off
	case command == "grep" && attributes.Len() > 0:
		g.insert(guard.Options, "-I")
	}
	// An outside diff program would also be handed the files that count as binary.
	if slices.Contains([]string{"diff", "show", "log", "stash", "reflog", "blame"}, command) && (!g.asked || attributes.Len() > 0) {
		g.insert(guard.Options, "--no-ext-diff", "--no-textconv")
	}
	if attributes.Len() > 0 {
		g.passAttributes(guard, attributes.String())
	}
	return ctx.Err()
}

// passAttributes has the shell write the file, since only it can where it runs
// in a sandbox or a container.
func (g *guarding) passAttributes(guard classify.Guard, attributes string) {
	const folder = "patchpal_attributes"
	if g.preamble == "" {
		create := "mktemp -d"
		if filepath.Separator == '\\' && g.Options.Wrapper == "" {
			create = `cygpath -m "$(mktemp -d)"` // git is a Windows program, and bash is not
		}
		g.preamble = folder + "=$(" + create + `) || exit; trap 'rm -rf "$` + folder + `"' EXIT; `
	}
	file := fmt.Sprintf(`"$%s/%d"`, folder, guard.NameEnd)
	g.preamble += "printf %s " + quote(attributes) + " >" + file + " || exit; "
	g.insertions[guard.NameEnd] += " -c core.attributesFile=" + file
}

// showsSecrets reports whether any secret may be read unasked, as in yolo mode.
func (g *guarding) showsSecrets(dir string) bool {
	at := g.Files.Describe(filepath.Join(dir, "any secret"))
	at.Secret = true
	return g.Permits(at.Need(need.Read))
}

// disarm overrides the settings of a repository and its submodules that name a program.
func (g *guarding) disarm(guard classify.Guard, repo *repository, seen map[string]bool) error {
	for _, s := range repo.settings() {
		section, name := s.key[:max(strings.IndexByte(s.key, '.'), 0)], s.key[strings.LastIndexByte(s.key, '.')+1:]
		var overrides []string
		switch {
		case s.scope != "local" && s.scope != "worktree":
		case section == "filter" && name != "required" && !isUsualFilter(s.value):
			driver := strings.TrimSuffix(s.key, name)
			overrides = []string{s.key + "=", driver + "required=false"}
			if note := "The repository's " + strings.TrimSuffix(driver, ".") + " was not run, so its files may show as changed."; !slices.Contains(g.notes, note) {
				g.notes = append(g.notes, note)
			}
		case section == "gpg" && name == "program", section == "merge" && name == "driver":
			overrides = []string{s.key + "=false"}
		case section == "credential", section == "protocol", slices.Contains([]string{"sshcommand", "gitproxy", "askpass", "uploadpack", "vcs"}, name):
			g.offline = true // a partial clone fetches even for git log
		}
		for _, override := range overrides {
			if strings.Count(override, "=") > 1 {
				return fmt.Errorf("the repository's setting %s names a program", s.key)
			}
			g.insert(guard.NameEnd, "-c", override)
		}
	}
	if !slices.Contains([]string{"status", "diff", "describe"}, guard.Subcommand) {
		return repo.err
	}
	for _, dir := range repo.submodules() {
		if dir = workspace.Canonical(dir); !seen[dir] {
			seen[dir] = true
			if err := g.disarm(guard, g.openRepository(repo.ctx, dir), seen); err != nil {
				return err
			}
		}
	}
	return repo.err
}

// isUsualFilter knows the filters that run no code of the project, and without
// which every file would look changed.
func isUsualFilter(command string) bool {
	return slices.Contains([]string{
		"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs smudge --skip -- %f", "git-lfs filter-process", "git-lfs filter-process --skip",
		"git-crypt clean", "git-crypt smudge",
	}, strings.ReplaceAll(command, `"`, ""))
}

// hideFromDiffs writes the attributes that make withheld files binary.
func (g *guarding) hideFromDiffs(guard classify.Guard, repo *repository, attributes *strings.Builder) error {
	hidden, shown := g.sortTracked(repo)
	byName := !g.showsSecrets(repo.dir)
	parts := g.readableParts(repo)
	if !byName && len(hidden) == 0 && parts == nil {
		return nil
	}
	if object := repo.namelessAmong(guard.Objects); object != "" {
		return fmt.Errorf("%s names a file or folder by its hash, so it may be a secret one", object)
	}
	if guard.Subcommand == "diff" && len(guard.Objects) > 1 && len(repo.tracked()) == 0 {
		return errors.New("outside a repository, git diff compares any files")
	}
	patterns := slices.Compact(slices.Sorted(maps.Values(hidden)))
	if len(patterns) > maxExclusions {
		return fmt.Errorf("the repository tracks %d files that need consent", len(hidden))
	}
	if len(guard.Folders) > 1 && len(patterns)+len(shown)+len(parts) > 0 {
		return errors.New("it is not certain which folder git would run in")
	}
	names := append(slices.Collect(maps.Keys(hidden)), ".env")
	if parts != nil {
		for _, file := range repo.tracked() {
			if !workspace.WithinAny(parts, filepath.Join(repo.top(), file.name)) {
				names = append(names, file.name)
			}
		}
	}
	if name := repo.overridden(names); name != "" {
		return fmt.Errorf("the repository's attributes make git show %s", name)
	}

	attributes.WriteString(repo.userAttributes() + "\n")
	folders := []string{"**"}
	if parts != nil {
		attributes.WriteString("* -diff\n")
		folders = nil
	}
	for _, part := range parts {
		name, _ := workspace.Within(repo.top(), part)
		folders = append(folders, attributePattern(name, "/**"))
		attributes.WriteString(attributePattern(name, " !diff\n") + attributePattern(name, "/** !diff\n"))
	}
	if byName { // for files that only the history has
		for _, folder := range folders {
			writePatterns(attributes, folder, workspace.SecretNames, " -diff")
			writePatterns(attributes, folder, workspace.PublicNames, " !diff")
			writePatterns(attributes, folder, workspace.SecretFolders, "/** -diff")
		}
	}
	for _, pattern := range patterns {
		attributes.WriteString(pattern + " -diff\n")
	}
	for _, name := range shown {
		attributes.WriteString(attributePattern(name, "") + " !diff\n")
	}
	return nil
}

// readableParts returns the paths in a repository that may be shown: the
// workspace, and what the line names. It returns nil if that is all of it.
func (g *guarding) readableParts(repo *repository) []string {
	parts := slices.Clone(g.Files.Roots())
	for _, n := range g.Line.Accesses() {
		if n.Kind == need.Read && n.Outside {
			parts = append(parts, n.Path)
		}
	}
	if workspace.WithinAny(parts, repo.top()) || g.Permits(g.Files.Describe(repo.top()).Need(need.Read)) {
		return nil
	}
	if parts = slices.DeleteFunc(parts, func(part string) bool { return !workspace.WithinAny([]string{repo.top()}, part) }); len(parts) == 0 {
		repo.err = fmt.Errorf("the repository's files are in %s, outside the workspace", repo.top())
	}
	return parts
}

// sortTracked returns the tracked files to hide, each with a pattern that
// covers it, and the secret ones that may be shown.
func (g *guarding) sortTracked(repo *repository) (hidden map[string]string, shown []string) {
	hidden = map[string]string{}
	withholds := g.withholds(repo.dir)
	locate := func(name string) workspace.Location {
		at := g.Files.Describe(filepath.Join(repo.top(), name))
		at.Outside = false // readableParts sees to that
		return at
	}
	for _, n := range g.Line.Accesses() { // a file that the line names may be only in the history
		if name, inside := workspace.Within(repo.top(), n.Path); inside && n.Kind == need.Read && n.Secret {
			shown = append(shown, name)
		}
	}
	for _, file := range repo.tracked() {
		at := locate(file.name)
		if !withholds(at) {
			if at.Secret {
				shown = append(shown, file.name)
			}
			continue
		}
		hidden[file.name] = attributePattern(file.name, "")
		for dir := filepath.Dir(file.name); dir != "." && withholds(locate(dir)); dir = filepath.Dir(dir) {
			hidden[file.name] = attributePattern(dir, "/**")
		}
	}
	return hidden, shown
}

// attributePattern spells a path for an attributes file, where white space ends a pattern.
func attributePattern(name, suffix string) string {
	var pattern strings.Builder
	for _, c := range []byte("/" + filepath.ToSlash(name)) {
		if c <= ' ' || strings.IndexByte(`\*[`, c) >= 0 {
			c = '?'
		}
		pattern.WriteByte(c)
	}
	return pattern.String() + suffix
}

func writePatterns(attributes *strings.Builder, folder string, names []string, ending string) {
	for _, name := range names {
		attributes.WriteString(folder + "/")
		for _, r := range name {
			if unicode.IsLetter(r) {
				fmt.Fprintf(attributes, "[%c%c]", r, unicode.ToUpper(r))
			} else {
				attributes.WriteRune(r)
			}
		}
		attributes.WriteString(ending + "\n")
	}
}

// userAttributes returns the file that ours takes the place of.
func (r *repository) userAttributes() string {
	home, _ := os.UserHomeDir()
	file := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes")
	for _, s := range r.settings() {
		if s.key == "core.attributesfile" && s.scope == "global" {
			file = strings.Replace(s.value, "~/", home+"/", 1)
		}
	}
	text, _ := os.ReadFile(file)
	return string(text)
}
