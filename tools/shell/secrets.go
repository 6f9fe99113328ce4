package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// The most that is looked through for each command in one place outside the workspace.
const (
	maxPlaceFolders = 5_000
	maxPlaceFiles   = 50_000
	maxPlaceSecrets = 100

	maxLargePlaceFiles = maxWalk / 2
)

var errTooLarge = errors.New("too large to look through for each command")

// findings are what a sandbox must hide or protect.
type findings struct {
	withheld  []string
	settings  []string          // of git, with a password
	protected []string          // in the workspace
	objects   []string          // folders of git's objects
	checkouts map[string]string // by the top of each, the folder where git keeps its data
}

func (f *findings) add(more findings) {
	f.withheld, f.settings = append(f.withheld, more.withheld...), append(f.settings, more.settings...)
	f.protected, f.objects = append(f.protected, more.protected...), append(f.objects, more.objects...)
	for top, data := range more.checkouts {
		f.noteCheckout(top, data)
	}
}

func (f *findings) noteCheckout(top, data string) {
	if f.checkouts == nil {
		f.checkouts = map[string]string{}
	}
	f.checkouts[top] = data
}

// A depth says how much of a place is looked through.
type depth int

const (
	whole     depth = iota
	ifSmall         // within the limits of a place
	evenLarge       // within a wider limit, for a line that goes through all of it anyway
	topOnly         // for installed software
)

// A sweep looks through one file or folder.
type sweep struct {
	*Command
	findings
	listings *listings
	depth    depth
	hides    func(workspace.Location) bool

	folders, files int
}

func (f *fence) sweep(ctx context.Context, top string, how depth) (findings, error) {
	s := sweep{Command: f.Command, listings: &f.runner.listings, depth: how, hides: f.withholdsOutside}
	inside := workspace.WithinAny(f.spec.Roots, top)
	if inside {
		s.hides = f.withholds(top)
	}
	if !isDir(top) {
		s.visit(ctx, top, isFile)
		return s.findings, nil
	}
	if !inside && how != topOnly && !s.visit(ctx, top, isFolder) {
		return s.findings, nil
	}
	done := slices.DeleteFunc(slices.Concat(f.spec.Roots, f.spec.Shown), func(path string) bool { return !workspace.WithinAny([]string{top}, path) })
	unlisted, err := s.listings.survey(ctx, top, func(path string, kind byte) bool {
		return !s.tooLarge() && !slices.Contains(done, path) && s.visit(ctx, path, kind)
	})
	if s.withheld = append(s.withheld, unlisted...); s.tooLarge() {
		return findings{}, errTooLarge
	}
	f.runner.busy.sizes.Store(top, s.files)
	return s.findings, err
}

func (s *sweep) tooLarge() bool {
	switch s.depth {
	case ifSmall:
		return s.folders > maxPlaceFolders || s.files > maxPlaceFiles || len(s.withheld) > maxPlaceSecrets
	case evenLarge:
		return s.files > maxLargePlaceFiles || len(s.withheld) > maxPlaceSecrets
	default:
		return false
	}
}

// withholdsOutside lets tests read outside the workspace, but for secrets and what a rule covers.
func (c *Command) withholdsOutside(at workspace.Location) bool {
	at.Outside = false
	return !c.Permits(at.Need(need.Read))
}

// visit notes one name, and reports whether to look into it.
func (s *sweep) visit(ctx context.Context, path string, kind byte) bool {
	s.files++
	at := s.Files.Describe(path)
	hide := at.Secret || s.hides(at)
	if kind == isLink && (hide || at.Protected) {
		if path = workspace.Canonical(path); workspace.HoldsAny(path, s.Files.Roots()) {
			hide = false
		}
	}
	name := filepath.Base(at.Path)
	if at.Protected && !hide && !workspace.WithinAny(s.protected, path) && workspace.WithinAny(s.Files.Roots(), path) {
		s.protected = append(s.protected, path)
	}
	switch {
	case hide && workspace.HoldsGitCredential(path):
		s.settings = append(s.settings, path)
	case hide && !s.named(path) && !sandbox.IsVirtualenv(path):
		s.withheld = append(s.withheld, path)
	case s.depth == topOnly:
	case name == ".git":
		s.visitGit(ctx, filepath.Dir(at.Path), path)
	case kind == isFolder:
		s.folders++
		return !hide && !s.visitObjects(path) && !sandbox.HoldsPackages(path)
	}
	return false
}

// gitData returns where git keeps the data of a checkout. A worktree or submodule names it in a file.
func gitData(top string) string {
	path := filepath.Join(top, ".git")
	if text, err := os.ReadFile(path); err == nil {
		if path = strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")); !filepath.IsAbs(path) {
			path = filepath.Join(top, path)
		}
	}
	return workspace.Canonical(path)
}

func (s *sweep) visitGit(ctx context.Context, top, path string) {
	if s.noteCheckout(top, gitData(top)); !isDir(path) {
		return
	}
	s.settings = append(s.settings, gitSettings(path)...)
	s.visitObjects(filepath.Join(path, "objects"))
	_ = s.listings.walk(ctx, filepath.Join(path, "modules"), func(path string, kind byte) bool { // the caller checks ctx
		return kind == isFolder && !s.visitObjects(path)
	})
}

// visitObjects notes a folder if it holds git's objects.
func (s *sweep) visitObjects(path string) bool {
	found := holdsObjects(path)
	if found {
		s.objects = append(s.objects, workspace.Canonical(path))
	}
	return found
}

func holdsObjects(path string) bool {
	return filepath.Base(path) == "objects" && exists(filepath.Join(path, "..", "HEAD")) && isDir(path)
}
