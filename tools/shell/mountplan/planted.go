package mountplan

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/workspace"
)

// A mount can protect only a file that exists. So a command can create a protected
// file, such as .nvim.lua or .husky/pre-commit, and so can the user while it runs.
// We cannot tell who did, so such a file is looked for after the run, and the user is asked about it.

// protectedFiles are the workspace's protected files as they were before a run.
type protectedFiles struct {
	files   []protectedFile
	rootDir map[string]fs.FileMode
}

type protectedFile struct {
	path         string
	info, parent fs.FileInfo
}

func statFile(path string) (file protectedFile, exists bool) {
	info, err := os.Lstat(path)
	parent, _ := os.Lstat(filepath.Dir(path))
	return protectedFile{path, info, parent}, err == nil
}

func statProtected(roots, paths []string) protectedFiles {
	before := protectedFiles{rootDir: map[string]fs.FileMode{}}
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil {
			before.rootDir[root] = info.Mode()
		}
	}
	for _, path := range paths {
		if file, exists := statFile(path); exists {
			before.files = append(before.files, file)
		}
	}
	return before
}

// is reports whether the command left a file alone. It may have moved the folder around
// it. It cannot have replaced it, unless it is a link: such a change is the user's.
func (old protectedFile) is(now protectedFile) bool {
	if access.IsLink(old.info.Mode()) {
		return os.SameFile(old.info, now.info) && old.info.ModTime().Equal(now.info.ModTime())
	}
	return os.SameFile(old.info, now.info) || old.path == now.path && os.SameFile(old.parent, now.parent)
}

// NewProtectedFiles returns the protected files that appeared during the run, which has ended.
// One that is open in the editor is the user's, and is left out.
func (p *Plan) NewProtectedFiles() (paths []string) {
	for root := range p.before.rootDir {
		for _, path := range p.rescan(root, whole).protected {
			now, exists := statFile(path)
			if exists && !isEmptyDir(now) && !workspace.HoldsAny(path, p.Files.OpenPaths()) && !slices.ContainsFunc(p.before.files, func(old protectedFile) bool { return old.is(now) }) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Quarantine moves files into a new folder in dir, and says what it did. They are not deleted, since one may be the user's.
func (p *Plan) Quarantine(paths []string, dir string) (notes []string) {
	folder := filepath.Join(dir, time.Now().Format("2006-01-02-150405.000000"))
	for _, path := range paths {
		name := p.Files.Describe(path).Name
		if moved, err := moveAway(path, filepath.Join(folder, name)); err != nil {
			notes = append(notes, name+" appeared during the run, can make programs run, and could not be moved away ("+err.Error()+").")
		} else {
			notes = append(notes, name+" appeared during the run. Commands may not create it, so it was moved to "+moved+".")
		}
	}
	return notes
}

// isEmptyDir is true of the placeholder that another running sandbox has made.
func isEmptyDir(file protectedFile) bool {
	if !file.info.IsDir() {
		return false
	}
	entries, err := os.ReadDir(file.path)
	return err == nil && len(entries) == 0
}

// moveAway renames a file to target or, if that lies on another disk, to a name that no program looks for.
func moveAway(path, target string) (string, error) {
	if filepath.IsAbs(target) && os.MkdirAll(filepath.Dir(target), 0o700) == nil && os.Rename(path, target) == nil {
		return target, nil
	}
	target = path + time.Now().Format(".blocked-20060102-150405.000000")
	return target, os.Rename(path, target)
}
