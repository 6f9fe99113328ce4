package mountplan

import (
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// The paths in this file are mounted directly, which is faster than FUSE.

// projects returns the roots, and their repositories if those lie among installed software, which is mounted without a scan.
func (p *Plan) projects() []string {
	paths := slices.Clone(p.spec.Roots)
	for _, top := range p.repositories() {
		if p.spec.Shows(top) && !workspace.WithinAny(p.spec.Hidden, top) {
			paths = append(paths, top)
		}
	}
	return distinct(paths)
}

// HoldsHome reports whether a folder is the home folder, or one above it.
func HoldsHome(dir string) bool {
	home, _ := os.UserHomeDir()
	return workspace.WithinAny([]string{dir}, workspace.Canonical(home))
}

func (p *Plan) repositories() (tops []string) {
	for _, root := range p.spec.Roots {
		if top := workspace.RepositoryOf(root); top != "" {
			tops = append(tops, top)
		}
	}
	return tops
}

// namedPaths returns the paths that are scanned and mounted whatever their size.
func (p *Plan) namedPaths() []string {
	paths := []string{"/etc", p.spec.Dir}
	for _, n := range p.Line.Accesses() {
		if n.Kind == need.Read {
			paths = append(paths, n.Path)
		}
	}
	return paths
}

// likelyPaths returns the paths that the command will probably use.
func (p *Plan) likelyPaths() []string {
	paths := slices.Concat(p.repositories(), p.gitFolders(), absolute(p.programPaths()))
	for dir := p.spec.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) { // as Node looks for packages
		if packages := filepath.Join(dir, "node_modules"); access.IsDir(packages) {
			paths = append(paths, packages)
		}
	}
	if !sandbox.HasFUSE {
		paths = append(paths, sandbox.Settings()...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return p.IsShutOut(workspace.Canonical(path)) })
}

func absolute(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// programPaths returns the PATH, and the folders that its toolchains and the line's programs are installed in.
func (p *Plan) programPaths() []string {
	env := p.spec.Env
	folders := filepath.SplitList(env["PATH"])
	paths := append(slices.Clone(folders), env["VIRTUAL_ENV"])
	for _, dir := range folders {
		if prefix := filepath.Dir(filepath.Clean(dir)); !p.spec.Shows(prefix) && sandbox.IsInstallation(prefix) {
			paths = append(paths, prefix)
		}
	}
	var programs []string
	if env["VIRTUAL_ENV"] != "" {
		programs = append(programs, "python")
	}
	for _, call := range p.Line.Calls {
		programs = append(programs, call.Words[0])
	}
	for _, name := range programs {
		if program, ok := access.LookPath(name, folders); ok {
			if dir := filepath.Dir(workspace.Canonical(program)); filepath.Base(dir) == "bin" {
				paths = append(paths, filepath.Dir(dir))
			}
		}
	}
	return paths
}

// gitFolders returns where git keeps the data of a workspace that is a worktree or a submodule.
func (p *Plan) gitFolders() (paths []string) {
	for _, top := range p.repositories() {
		if _, data := workspace.GitDirs(top); !workspace.WithinAny([]string{top}, data) {
			paths = append(paths, data)
		}
	}
	return paths
}
