package mountplan

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/workspace"
)

// A mount can protect only a file that exists. So a command can create a protected
// file, such as .nvim.lua or .husky/pre-commit, and it is taken away after the run.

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

// RemovePlanted moves the protected files that appeared during the run into a new folder in
// dir, and says what it did. They are not deleted, since the user may have made one meanwhile.
func (p *Plan) RemovePlanted(dir string) (planted, notes []string) {
	folder := filepath.Join(dir, time.Now().Format("2006-01-02-150405.000000"))
	for root, mode := range p.before.rootDir {
		if info, err := os.Stat(root); err == nil && info.Mode()&0o700 != mode&0o700 {
			_ = os.Chmod(root, mode) // the command must not keep us from listing it
		}
		found, _ := p.scan(context.Background(), root, whole) // what was found before an error still counts
		for _, path := range found.protected {
			now, exists := statFile(path)
			if !exists || isEmptyDir(now) || workspace.HoldsAny(path, p.Files.OpenPaths()) || slices.ContainsFunc(p.before.files, func(old protectedFile) bool { return old.is(now) }) {
				continue
			}
			planted = append(planted, path)
			name := p.Files.Describe(path).Name
			if moved, err := moveAway(path, filepath.Join(folder, name)); err != nil {
				notes = append(notes, name+" appeared during the run and could not be moved away ("+err.Error()+"). Tell the user: it may make programs run.")
			} else {
				notes = append(notes, name+" appeared during the run. Commands may not create it, so it was moved to "+moved+". Tell the user.")
			}
		}
	}
	return planted, notes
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
