package shell

import (
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// A sandbox shows these places as they are, which is faster than its window.

// projects returns the roots, and their repositories if those lie among installed software, which is in sight anyway.
func (f *fence) projects() []string {
	paths := slices.Clone(f.spec.Roots)
	for _, top := range f.repositories() {
		if f.spec.Shows(top) && !workspace.WithinAny(f.spec.Hidden, top) {
			paths = append(paths, top)
		}
	}
	return distinct(paths)
}

func holdsHome(dir string) bool {
	home, _ := os.UserHomeDir()
	return workspace.WithinAny([]string{dir}, workspace.Canonical(home))
}

func (f *fence) repositories() (tops []string) {
	for _, root := range f.spec.Roots {
		if top := workspace.RepositoryOf(root); top != "" {
			tops = append(tops, top)
		}
	}
	return tops
}

// namedPlaces returns those that are shown whatever their size.
func (f *fence) namedPlaces() []string {
	paths := []string{"/etc", f.dir}
	for _, n := range f.Line.Accesses() {
		if n.Kind == need.Read {
			paths = append(paths, n.Path)
		}
	}
	return paths
}

// likelyPlaces returns those that the command would probably use.
func (f *fence) likelyPlaces() []string {
	paths := slices.Concat(f.repositories(), f.gitFolders(), absolute(f.programPlaces()), f.runner.busy.list(f.Line.Source()))
	for dir := f.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) { // as Node looks for packages
		if packages := filepath.Join(dir, "node_modules"); isDir(packages) {
			paths = append(paths, packages)
		}
	}
	if !sandbox.HasWindow {
		paths = append(paths, sandbox.Settings()...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return f.bars(workspace.Canonical(path)) })
}

func absolute(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// programPlaces returns the PATH, and the folders that its toolchains and the line's programs are installed in.
func (f *fence) programPlaces() []string {
	env := f.spec.Env
	folders := filepath.SplitList(env["PATH"])
	paths := append(slices.Clone(folders), env["VIRTUAL_ENV"])
	for _, dir := range folders {
		if prefix := filepath.Dir(filepath.Clean(dir)); !f.spec.Shows(prefix) && sandbox.IsInstallation(prefix) {
			paths = append(paths, prefix)
		}
	}
	var programs []string
	if env["VIRTUAL_ENV"] != "" {
		programs = append(programs, "python")
	}
	for _, call := range f.Line.Calls {
		programs = append(programs, call.Words[0])
	}
	for _, name := range programs {
		if program, ok := lookPath(name, folders); ok {
			if dir := filepath.Dir(workspace.Canonical(program)); filepath.Base(dir) == "bin" {
				paths = append(paths, filepath.Dir(dir))
			}
		}
	}
	return paths
}

// walkedRepositories returns those of the workspace that this line went through the last time, as git status does.
func (f *fence) walkedRepositories() []string {
	return slices.DeleteFunc(f.repositories(), func(top string) bool { return !f.runner.busy.has(use{f.Line.Source(), top}) || holdsHome(top) })
}

// stampSources returns the places of the histories from which a build may take a version.
func (f *fence) stampSources() []string {
	paths := slices.Concat(f.spec.Roots, f.gitFolders())
	for _, top := range append(f.repositories(), workspace.RepositoryOf(f.dir)) {
		paths = append(paths, filepath.Join(top, ".git"))
	}
	return paths
}

// gitFolders returns where git keeps the data of a workspace that is a worktree or a submodule.
func (f *fence) gitFolders() (paths []string) {
	for _, top := range f.repositories() {
		data := gitData(top)
		if dir := filepath.Dir(data); filepath.Base(dir) == "worktrees" {
			data = filepath.Dir(dir)
		}
		if !workspace.WithinAny([]string{top}, data) {
			paths = append(paths, data)
		}
	}
	return paths
}
