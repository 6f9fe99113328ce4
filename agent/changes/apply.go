package changes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// sorted returns the planned changes by path, so that a folder comes before what is in it.
func (p *plan) sorted() (changes []workspace.Change) {
	for _, c := range p.changes {
		if !c.Empty() && (!c.Before.Mode.IsDir() || !c.After.Mode.IsDir()) {
			changes = append(changes, *c)
		}
	}
	slices.SortFunc(changes, func(a, b workspace.Change) int { return strings.Compare(a.Before.Path, b.Before.Path) })
	return changes
}

// apply makes the planned changes as steps of a turn, and returns those that landed, even with an error. Files
// go through the editor, all or none. Then folders and links change, and last come files that had to wait for those.
func (p *plan) apply(ctx context.Context, turn *Turn) (landed []workspace.Change, err error) {
	defer p.record.passOver(slices.Concat(p.sorted(), p.savedChanges(), p.record.renamesOf(p.uncopied)))
	if landed, err = p.applySaved(ctx, turn); err != nil {
		return landed, err
	}
	renamed, err := p.renameUnsaved(ctx, turn)
	if landed = append(landed, renamed...); err != nil {
		return landed, err
	}
	all := p.sorted()
	var files, removed, made, waiting []workspace.Change
	for _, c := range all {
		fromSpecial, toSpecial := c.Before.Mode.Type() != 0, c.After.Mode.Type() != 0
		creation := workspace.Change{Before: workspace.File{Location: c.Before.Location}, After: c.After}
		// A read-only file cannot be written over, but it can be removed and made again.
		readOnly := !fromSpecial && c.After.Exists && !c.Before.Unsaved && c.Before.Writable() != nil
		switch {
		case fromSpecial:
			removed = append(removed, c.Before.Remove())
		case toSpecial && c.Before.Exists, readOnly:
			files = append(files, c.Before.Remove())
		}
		switch {
		case toSpecial:
			made = append(made, creation)
		case c.After.Exists && (fromSpecial || readOnly || p.waitsForFolder(c.After.Path)):
			waiting = append(waiting, creation)
		case !fromSpecial:
			files = append(files, c)
		}
	}
	applier := p.record.Applier
	// An editor that saves by itself runs its formatter, so the earlier bytes would not come back through it.
	if toDisk := p.toDisk || !p.record.Editor; toDisk || len(all) > maxThroughEditor {
		applier = diskFirst{applier, func(f workspace.File) bool {
			_, open := p.record.Files.Buffer(f.Path)
			return f.Unsaved || open && !toDisk
		}}
		defer applier.Reload(ctx)
	}
	written, err := turn.commit(ctx, applier, p.joinRenames(files))
	if landed = append(landed, written...); err != nil {
		return landed, err
	}
	moved, err := p.applyMoves(turn)
	if landed = append(landed, moved...); err != nil {
		return landed, err
	}
	slices.Reverse(removed)
	special, err := applySpecial(slices.Concat(removed, made))
	if landed = append(landed, special...); len(special) > 0 {
		err = errors.Join(err, turn.add(store.Step{Heads: headsOf(special), Changes: special}))
	}
	if err != nil {
		return landed, err
	}
	last, err := turn.commit(ctx, applier, waiting)
	return append(landed, last...), err
}

// maxThroughEditor is how many changes all go through the editor, which loads each file and may leave it unsaved.
const maxThroughEditor = 50

// diskFirst is an applier that leaves the editor out, but for the files that need it.
type diskFirst struct {
	workspace.Applier
	needsEditor func(workspace.File) bool
}

func (a diskFirst) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	if a.needsEditor(c.Before) {
		return a.Applier.Apply(ctx, c)
	}
	return workspace.Disk{}.Apply(ctx, c)
}

// waitsForFolder reports whether a file or a link still stands where a folder above path must be.
func (p *plan) waitsForFolder(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if c := p.changes[dir]; c != nil && c.Before.Exists && !c.Before.Mode.IsDir() {
			return true
		}
	}
	return false
}

// applySpecial removes and makes folders and links, which no editor holds. A folder that is not empty stays.
func applySpecial(changes []workspace.Change) (landed []workspace.Change, err error) {
	for _, c := range changes {
		path := c.Before.Path
		switch {
		case c.After.Mode.IsDir():
			if err = os.MkdirAll(path, 0o777); err == nil && c.After.Mode.Perm() != 0 {
				err = os.Chmod(path, c.After.Mode.Perm()|0o700) // its files may still have to be written
			}
		case c.After.Exists:
			if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
				err = os.Symlink(c.After.Text, path)
			}
		default:
			if err = os.Remove(path); err != nil && (c.Before.Mode.IsDir() || errors.Is(err, fs.ErrNotExist)) {
				continue
			}
		}
		if err != nil {
			return landed, err
		}
		landed = append(landed, c)
	}
	return landed, nil
}

// names returns the names of the changed files, without folders unless there is nothing else.
func names(changes []workspace.Change) []string {
	var files, folders []string
	for _, c := range changes {
		if cmp.Or(c.After.Mode, c.Before.Mode).IsDir() {
			folders = append(folders, c.Before.Name)
		} else {
			files = append(files, c.Before.Name, c.After.Name)
		}
	}
	if len(files) == 0 {
		files = folders
	}
	slices.Sort(files)
	return append([]string{}, slices.Compact(files)...)
}
