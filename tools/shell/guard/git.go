package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/workspace"
)

// guardGit makes git treat secret files as binary, so that a diff says that one
// changed but not how, and overrides the repository's settings that name programs.
func (g *rewriter) guardGit(ctx context.Context, guard classify.Guard) error {
	if !g.Consented {
		g.insert(guard.NameEnd, gitrepo.SafeOptions...)
	}
	// A diff that goes into a file must be whole, or it would not apply.
	if slices.ContainsFunc(g.Line.Paths, func(n *need.Need) bool { return n.Kind == need.Edit }) {
		return nil
	}
	var attributes strings.Builder
	for _, dir := range guard.Folders {
		if g.Consented && !guard.Content && !guard.Settings {
			break
		}
		repo := g.Git.Open(ctx, dir)
		if guard.Settings && repo.HoldsCredentials() && !g.Rules.ReadSecrets {
			return errors.New("git's settings hold a password or token")
		}
		if !g.Consented {
			if err := g.disablePrograms(ctx, guard, repo, map[string]bool{repo.Dir: true}); err != nil {
				return err
			}
		}
		if guard.Content {
			if err := g.hideFromDiffs(guard, repo, &attributes); err != nil {
				return err
			}
		}
		if repo.Err != nil {
			return repo.Err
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
	if slices.Contains([]string{"diff", "show", "log", "stash", "reflog", "blame"}, command) && (!g.Consented || attributes.Len() > 0) {
		g.insert(guard.Options, "--no-ext-diff", "--no-textconv")
	}
	if attributes.Len() > 0 {
		g.passAttributes(guard, attributes.String())
	}
	return ctx.Err()
}

// passAttributes gives git an attributes file. The line itself writes that file,
// because a sandbox or a container would not see one that we wrote.
func (g *rewriter) passAttributes(guard classify.Guard, attributes string) {
	const folder = "patchpal_attributes"
	if g.preamble == "" {
		create := "mktemp -d"
		if filepath.Separator == '\\' && !g.Wrapped {
			create = `cygpath -m "$(mktemp -d)"` // git is a Windows program, and bash is not
		}
		g.preamble = folder + "=$(" + create + `) || exit; trap 'rm -rf "$` + folder + `"' EXIT; `
	}
	file := fmt.Sprintf(`"$%s/%d"`, folder, guard.NameEnd)
	g.preamble += "printf %s " + classify.Quote(attributes) + " >" + file + " || exit; "
	g.insertions[guard.NameEnd] += " -c core.attributesFile=" + file
}

// disablePrograms overrides the settings of a repository and its submodules that name a program.
func (g *rewriter) disablePrograms(ctx context.Context, guard classify.Guard, repo *gitrepo.Repository, seen map[string]bool) error {
	for _, s := range repo.Settings() {
		section, name := s.Key[:max(strings.IndexByte(s.Key, '.'), 0)], s.Key[strings.LastIndexByte(s.Key, '.')+1:]
		var overrides []string
		switch {
		case s.Scope != "local" && s.Scope != "worktree":
		case section == "filter" && name != "required" && !isUsualFilter(s.Value):
			driver := strings.TrimSuffix(s.Key, name)
			overrides = []string{s.Key + "=", driver + "required=false"}
			if note := "The repository's " + strings.TrimSuffix(driver, ".") + " was not run, so its files may show as changed."; !slices.Contains(g.Notes, note) {
				g.Notes = append(g.Notes, note)
			}
		case section == "gpg" && name == "program", section == "merge" && name == "driver":
			overrides = []string{s.Key + "=false"}
		case section == "credential", section == "protocol", slices.Contains([]string{"sshcommand", "gitproxy", "askpass", "uploadpack", "vcs"}, name):
			g.Offline = true // a partial clone fetches even for git log
		}
		for _, override := range overrides {
			if strings.Count(override, "=") > 1 {
				return fmt.Errorf("the repository's setting %s names a program", s.Key)
			}
			g.insert(guard.NameEnd, "-c", override)
		}
	}
	if !slices.Contains([]string{"status", "diff", "describe"}, guard.Subcommand) {
		return repo.Err
	}
	for _, dir := range repo.Submodules() {
		if dir = workspace.Canonical(dir); !seen[dir] {
			seen[dir] = true
			if err := g.disablePrograms(ctx, guard, g.Git.Open(ctx, dir), seen); err != nil {
				return err
			}
		}
	}
	return repo.Err
}

// isUsualFilter knows the filters that run no code of the project, and without
// which every file would look changed.
func isUsualFilter(command string) bool {
	return slices.Contains([]string{
		"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs smudge --skip -- %f", "git-lfs filter-process", "git-lfs filter-process --skip",
		"git-crypt clean", "git-crypt smudge",
	}, strings.ReplaceAll(command, `"`, ""))
}

// hideFromDiffs writes the attributes that make hidden files binary.
func (g *rewriter) hideFromDiffs(guard classify.Guard, repo *gitrepo.Repository, attributes *strings.Builder) error {
	hidden, shown := g.sortTracked(repo)
	byName := !g.Rules.ReadSecrets
	parts := g.readableParts(repo)
	if !byName && len(hidden) == 0 && parts == nil {
		return nil
	}
	if object := repo.FirstBlobOrTree(guard.Objects); object != "" {
		return fmt.Errorf("%s names a file or folder by its hash, so it may be a secret one", object)
	}
	if guard.Subcommand == "diff" && len(guard.Objects) > 1 && len(repo.Tracked()) == 0 {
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
		for _, file := range repo.Tracked() {
			if !workspace.WithinAny(parts, filepath.Join(repo.Top(), file.Name)) {
				names = append(names, file.Name)
			}
		}
	}
	if name := repo.FirstWithDiffForced(names); name != "" {
		return fmt.Errorf("the repository's attributes make git show %s", name)
	}

	attributes.WriteString(repo.UserAttributes() + "\n")
	folders := []string{"**"}
	if parts != nil {
		attributes.WriteString("* -diff\n")
		folders = nil
	}
	for _, part := range parts {
		name, _ := workspace.Within(repo.Top(), part)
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
func (g *rewriter) readableParts(repo *gitrepo.Repository) []string {
	parts := slices.Clone(g.Files.Roots())
	for _, n := range g.Line.Accesses() {
		if n.Kind == need.Read && n.Outside {
			parts = append(parts, n.Path)
		}
	}
	if workspace.WithinAny(parts, repo.Top()) || g.MayRead(g.Files.Describe(repo.Top())) {
		return nil
	}
	if parts = slices.DeleteFunc(parts, func(part string) bool { return !workspace.WithinAny([]string{repo.Top()}, part) }); len(parts) == 0 {
		repo.Err = fmt.Errorf("the repository's files are in %s, outside the workspace", repo.Top())
	}
	return parts
}

// sortTracked returns the tracked files to hide, each with a pattern that
// covers it, and the secret ones that may be shown.
func (g *rewriter) sortTracked(repo *gitrepo.Repository) (hidden map[string]string, shown []string) {
	hidden = map[string]string{}
	hides := g.HidesBelow(repo.Dir)
	locate := func(name string) workspace.Location {
		at := g.Files.Describe(filepath.Join(repo.Top(), name))
		at.Outside = false // readableParts sees to that
		return at
	}
	for _, n := range g.Line.Accesses() { // a file that the line names may be only in the history
		if name, inside := workspace.Within(repo.Top(), n.Path); inside && n.Kind == need.Read && n.Secret {
			shown = append(shown, name)
		}
	}
	for _, file := range repo.Tracked() {
		at := locate(file.Name)
		if !hides(at) {
			if at.Secret {
				shown = append(shown, file.Name)
			}
			continue
		}
		hidden[file.Name] = attributePattern(file.Name, "")
		for dir := filepath.Dir(file.Name); dir != "." && hides(locate(dir)); dir = filepath.Dir(dir) {
			hidden[file.Name] = attributePattern(dir, "/**")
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
