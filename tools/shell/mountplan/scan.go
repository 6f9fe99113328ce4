package mountplan

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// The most that is scanned, before each command, of one folder outside the workspace.
const (
	maxScanFolders = 5_000
	maxScanFiles   = 50_000
	MaxScanSecrets = 100
)

var errTooLarge = errors.New("too large to scan before each command")

// findings are what a scan found for the sandbox to hide or protect.
type findings struct {
	hidden      []string
	gitSettings []string          // that hold a password
	protected   []string          // the workspace's protected files and folders, and those under a rule on editing
	readOnly    []string          // the same, with each link resolved
	objects     []string          // folders of git's objects
	checkouts   map[string]string // by the top of each, the folder where git keeps its data
}

func (f *findings) add(more findings) {
	f.hidden, f.gitSettings = append(f.hidden, more.hidden...), append(f.gitSettings, more.gitSettings...)
	f.protected, f.readOnly = append(f.protected, more.protected...), append(f.readOnly, more.readOnly...)
	f.objects = append(f.objects, more.objects...)
	for top := range more.checkouts {
		f.addCheckout(top)
	}
}

func (f *findings) addCheckout(top string) {
	if f.checkouts == nil {
		f.checkouts = map[string]string{}
	}
	f.checkouts[top], _ = workspace.GitDirs(top)
}

// A depth says how much of a folder is scanned.
type depth int

const (
	whole   depth = iota
	ifSmall       // all of it, unless it passes the limits above
	topOnly       // for installed software
)

// A scanner looks through one file or folder.
type scanner struct {
	*access.Scope
	findings
	depth depth
	hides func(workspace.Location) bool

	folders, files int
}

func (p *Plan) scan(ctx context.Context, top string, how depth) (findings, error) {
	s := scanner{Scope: p.Scope, depth: how, hides: p.IsRestricted}
	inside := workspace.WithinAny(p.spec.Roots, top)
	if inside {
		s.hides = p.HidesBelow(top)
	}
	if !access.IsDir(top) {
		s.visit(ctx, top, 0)
		return s.findings, nil
	}
	if !inside && how != topOnly && !s.visit(ctx, top, fs.ModeDir) {
		return s.findings, nil
	}
	// Each of these has a scan of its own.
	others := slices.DeleteFunc(slices.Concat(p.spec.Roots, p.spec.Shown), func(path string) bool { return !workspace.WithinAny([]string{top}, path) })
	unlisted, err := s.Walk(ctx, top, func(path string, kind fs.FileMode) bool {
		return !s.tooLarge() && !slices.Contains(others, path) && s.visit(ctx, path, kind)
	})
	if s.hidden = append(s.hidden, unlisted...); s.tooLarge() {
		return findings{}, errTooLarge
	}
	return s.findings, err
}

// End notes that the command has ended. From then on, one scan of a folder serves all checks of what it left.
func (p *Plan) End() {
	for root, mode := range p.before.rootDir {
		if info, err := os.Stat(root); err == nil && info.Mode()&0o700 != mode&0o700 {
			_ = os.Chmod(root, mode) // the command must not keep us from listing it
		}
	}
	p.ended.Store(true)
}

// rescan scans a folder that was scanned before the run.
func (p *Plan) rescan(top string, how depth) findings {
	if found, ok := p.lastScans.Load(top); ok {
		return found.(findings)
	}
	isLast := p.ended.Load()
	found, _ := p.scan(context.Background(), top, how) // what was found before an error still counts
	if isLast {
		p.lastScans.Store(top, found)
	}
	return found
}

func (s *scanner) tooLarge() bool {
	return s.depth == ifSmall && (s.folders > maxScanFolders || s.files > maxScanFiles || len(s.hidden) > MaxScanSecrets)
}

// visit records one name, and reports whether to look into it.
func (s *scanner) visit(ctx context.Context, path string, kind fs.FileMode) bool {
	s.files++
	at := s.Files.Describe(path)
	hide := at.Secret || s.hides(at)
	at.Protected = at.Protected || s.IsUnwritable(at)
	if at.Protected && !at.Outside && !workspace.WithinAny(s.protected, path) {
		s.protected = append(s.protected, path)
	}
	if access.IsLink(kind) && (hide || at.Protected) {
		path = workspace.Canonical(path)
		hide = hide && !workspace.HoldsAny(path, s.Files.Roots())
	}
	if at.Protected && !hide && !workspace.WithinAny(s.readOnly, path) && workspace.WithinAny(s.Files.Roots(), path) {
		s.readOnly = append(s.readOnly, path)
	}
	switch {
	case hide && workspace.HoldsGitCredential(path):
		s.gitSettings = append(s.gitSettings, path)
	case hide && !s.NamesSecret(path) && !sandbox.IsVirtualenv(path):
		s.hidden = append(s.hidden, path)
	case s.depth == topOnly:
	case filepath.Base(at.Path) == ".git":
		s.visitGit(ctx, filepath.Dir(at.Path), path)
	case kind.IsDir():
		s.folders++
		return !hide && !s.visitObjects(path) && !sandbox.HoldsPackages(path)
	}
	return false
}

func (s *scanner) visitGit(ctx context.Context, top, path string) {
	if s.addCheckout(top); !access.IsDir(path) {
		return
	}
	s.gitSettings = append(s.gitSettings, gitrepo.SettingsWithCredentials(path)...)
	s.visitObjects(filepath.Join(path, "objects"))
	_, _ = s.Walk(ctx, filepath.Join(path, "modules"), func(path string, kind fs.FileMode) bool { // the caller checks ctx
		return kind.IsDir() && !s.visitObjects(path)
	})
}

// visitObjects records a folder if it holds git's objects.
func (s *scanner) visitObjects(path string) bool {
	found := holdsObjects(path)
	if found {
		s.objects = append(s.objects, workspace.Canonical(path))
	}
	return found
}

func holdsObjects(path string) bool {
	return filepath.Base(path) == "objects" && access.Exists(filepath.Join(path, "..", "HEAD")) && access.IsDir(path)
}
