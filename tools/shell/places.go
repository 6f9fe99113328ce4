package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// A sandbox shows these places from the start. A guess that misses costs one more run.

// maxDataFolders is how many of a project's neighbours are taken for its test data.
const maxDataFolders = 8

// dataWords are what the names of folders of test data end with.
const dataWords = "fixture fixtures data dataset datasets test tests example examples sample samples golden goldens cases corpus spec specs snapshots assets resources"

// projects returns the roots, and those of their repositories that must be shown whole: one among
// installed software is in sight anyway, and git would take what is out of reach for deleted.
func (f *fence) projects() []string {
	paths := slices.Clone(f.spec.Roots)
	for _, top := range f.repositories() {
		usesGit := slices.Contains(f.reached, filepath.Join(top, ".git")) && !holdsHome(top)
		if (usesGit || f.spec.Shows(top)) && !sandbox.Replaces(top) && !workspace.WithinAny(f.spec.Hidden, top) {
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

// likelyPlaces returns those that the command would probably touch.
func (f *fence) likelyPlaces() []string {
	paths := slices.Concat(sandbox.Settings(), f.repositories(), f.programPlaces(), f.dataFolders())
	for _, word := range f.spec.Words {
		if word = word[strings.IndexByte(word, '=')+1:]; strings.HasPrefix(word, "../") {
			paths = append(paths, filepath.Join(f.dir, word))
		}
	}
	for _, path := range f.reached {
		paths = append(paths, strings.TrimSuffix(path, largeMark))
	}
	paths, _ = f.admit(absolute(paths))
	return paths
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

// dataFolders returns the neighbours that are named like test data. A program that
// walks a folder does not follow a link in its place, and so trips no wire.
func (f *fence) dataFolders() (paths []string) {
	words := strings.Fields(dataWords)
	for _, top := range distinct(slices.Concat(f.spec.Roots, f.repositories())) {
		dir := filepath.Dir(top)
		if sandbox.Replaces(dir) {
			continue
		}
		names, _ := f.runner.listings.read(dir)
		for entry := range strings.SplitSeq(names, "\x00") {
			name, ok := strings.CutPrefix(entry, string(isFolder))
			if !ok || len(paths) == maxDataFolders {
				continue
			}
			lower := strings.ToLower(name)
			named := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(lower, word) })
			if path := filepath.Join(dir, name); named && name[0] != '.' && path != top {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// gitFolders returns where git keeps the data of a workspace that is a worktree or a submodule.
func (f *fence) gitFolders() (paths []string) {
	for _, top := range f.repositories() {
		data, known := f.checkouts[top]
		if dir := filepath.Dir(data); filepath.Base(dir) == "worktrees" {
			data = filepath.Dir(dir)
		}
		if known {
			paths = append(paths, data)
		}
	}
	return paths
}
