package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

type patchArgs struct {
	Patch string `json:"patch_content"`
	Path  string `json:"path,omitempty" jsonschema:"the file, if the patch names none"`
}

func planPatch(ctx context.Context, env *Env, args patchArgs) (Plan, error) {
	parts, err := textedit.ParsePatch(args.Patch)
	if err != nil {
		return Plan{}, err
	}
	tree := patchedTree{env: env, byPath: map[string]*workspace.Change{}, asSeen: map[string]workspace.File{}}
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		if part.Path == "" || len(parts) == 1 && args.Path != "" {
			if part, err = tree.aim(part, args.Path); err != nil {
				return Plan{}, err
			}
		}
		if err := tree.apply(part); err != nil {
			if len(parts) > 1 {
				err = fmt.Errorf("no file was changed: %w", err)
			}
			return Plan{}, err
		}
	}
	plan := Plan{Note: looseMatchNote(tree.loosest)}
	tree.joinRenames()
	for _, change := range tree.changes {
		if !change.Empty() || change.Before.Encoding != change.After.Encoding {
			plan.Changes = append(plan.Changes, *change)
			plan.Note = footerOf(plan.Note, damageNote(change.After))
		}
	}
	if len(plan.Changes) == 0 {
		return Plan{}, errors.New("the patch changes nothing; mark the lines to remove with - and those to add with +")
	}
	plan.Title = patchTitle(plan.Changes)
	return plan, nil
}

func patchTitle(changes []workspace.Change) string {
	switch first := changes[0]; {
	case len(changes) > 1:
		return fmt.Sprintf("Patch %s and %d more", first.Before.Name, len(changes)-1)
	case first.Renames():
		return "Rename " + first.Before.Name + " to " + first.After.Name
	case !first.Before.Exists:
		return "Create " + first.Before.Name
	case !first.After.Exists:
		return "Delete " + first.Before.Name
	}
	return "Patch " + changes[0].Before.Name
}

// A patchedTree is the workspace as a patch has left it so far, with one
// change for each file however often, and by whatever name, it is mentioned.
type patchedTree struct {
	env     *Env
	byPath  map[string]*workspace.Change
	changes []*workspace.Change
	renames [][2]*workspace.Change    // each source and its target
	asSeen  map[string]workspace.File // files that have changed since the model read them, as it takes them to be now
	loosest textedit.Looseness
}

func (t *patchedTree) open(name string) (*workspace.Change, error) {
	file, err := readForEdit(t.env, name, true)
	if err != nil {
		return nil, err
	}
	change, known := t.byPath[file.Path]
	if !known {
		change = &workspace.Change{Before: file, After: file}
		t.byPath[file.Path], t.changes = change, append(t.changes, change)
	}
	return change, nil
}

// aim points a part at the path that came with the patch.
func (t *patchedTree) aim(part textedit.FilePatch, path string) (textedit.FilePatch, error) {
	switch {
	case path == "":
		return part, errors.New("the patch names no file; start it with --- a/PATH and +++ b/PATH, or give path")
	case part.Action == textedit.Rename || part.Action == textedit.Copy:
		return part, nil
	case part.Path != "" && !strings.HasSuffix(filepath.ToSlash(path), "/"+part.Path):
		named, err := t.open(part.Path)
		if err != nil {
			return part, err
		}
		if given, err := t.env.Files.Resolve(path); err == nil && named.Before.Exists && given.Path != named.Before.Path && path != part.From {
			return part, fmt.Errorf("the patch is for %s, but path is %s; make them agree", part.Path, path)
		}
	}
	part.Path, part.From = path, ""
	return part, nil
}

func (t *patchedTree) apply(part textedit.FilePatch) error {
	source, target, err := t.ends(part)
	if err != nil {
		return err
	}
	file := source.After
	if part.Action == textedit.Copy && source.Before.Exists {
		file = source.Before // git copies from the old tree
	}
	switch {
	case !file.Exists && part.Action != textedit.Create && (part.Action != textedit.Update || part.ExpectsPrefix("") || !part.HasHunks()):
		return noteMissing(t.env, file)
	case part.Action == textedit.Create && file.Text != "", source != target && target.After.Exists:
		return fmt.Errorf("%s exists already; patch its text, or choose another name", target.After.Name)
	}
	if file, err = t.patchAsSeen(file, part); err != nil {
		return err
	}
	// A file that is deleted and made again is overwritten, and keeps its form.
	if old := target.Before; old.Exists && !target.After.Exists && part.Action == textedit.Create {
		if err := t.env.Seen.CheckOverwrite(old); err != nil {
			return err
		}
		file.Encoding, file.CRAsLF, file.Mode = old.Encoding, old.CRAsLF, old.Mode
		if file.Text, err = textedit.Overwrite(old.Text, file.Text); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if part.Action == textedit.Delete {
		if err := t.checkDeletion(source, file, part); err != nil {
			return err
		}
		return t.remove(source, part.Path)
	}
	check := textedit.CheckLoss
	if part.FromGit { // made from real files, so no comment in it stands for other lines
		check = textedit.CheckEncoding
	}
	if err := check(source.Before.Text, file.Text); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	after := &target.After
	after.Exists, after.Mode = true, patchedMode(file.Mode, part.Mode)
	after.Text, after.Encoding, after.CRAsLF = file.Text, file.Encoding, file.CRAsLF
	if part.Action == textedit.Rename && source != target {
		t.renames = append(t.renames, [2]*workspace.Change{source, target})
		return t.remove(source, part.From)
	}
	return nil
}

// joinRenames makes one change of a rename's deletion and creation. They stay
// two where the patch reuses a name, as in a swap or a move from a to a/b.
func (t *patchedTree) joinRenames() {
	for _, pair := range t.renames {
		source, target := pair[0], pair[1]
		_, nested := workspace.Within(source.Before.Path, target.Before.Path)
		if source.Before.Exists && !source.After.Exists && !target.Before.Exists && target.After.Exists && !nested {
			source.After, target.After = target.After, target.Before
		}
	}
}

// ends returns the file that a part starts from, and the one that it gives.
func (t *patchedTree) ends(part textedit.FilePatch) (source, target *workspace.Change, err error) {
	if part.Action == textedit.Rename || part.Action == textedit.Copy {
		if source, err = t.open(part.From); err != nil {
			return nil, nil, err
		}
	}
	target, err = t.open(part.Path)
	if err == nil && part.Action == textedit.Update && part.From != "" && !target.After.Exists && part.ExpectsPrefix("") {
		target, err = t.open(part.From)
	}
	return cmp.Or(source, target), target, err
}

// patchAsSeen places hunks in the text that the model last saw, since its line numbers and its choice
// of context are about that text, and merges the result into the present one. A patch that fits the
// present text better was made from that, as after a look with grep or a command.
func (t *patchedTree) patchAsSeen(present workspace.File, part textedit.FilePatch) (workspace.File, error) {
	patched, level, err := patchText(present, part)
	seen, known := t.asSeen[present.Path]
	if !known && part.HasHunks() && present.Text == t.byPath[present.Path].Before.Text {
		var forgotten error
		if seen, forgotten = t.env.Seen.Lines(present); forgotten != nil && part.HasLineNumbers() {
			return present, forgotten
		}
	}
	if seen.Exists && seen.Text != present.Text {
		if meant, seenLevel, seenErr := patchText(seen, part); seenErr == nil && (err != nil || seenLevel <= level) {
			t.asSeen[present.Path], patched, level = meant, meant, seenLevel
			if patched.Text, err = textedit.Merge(seen.Text, meant.Text, present.Text); err != nil {
				err = fmt.Errorf("%w; read the file again, and keep what is there now", err)
			}
		}
	}
	if err != nil {
		return present, fmt.Errorf("%s: %w", present.Name, err)
	}
	t.loosest = max(t.loosest, level)
	return patched, nil
}

func patchText(file workspace.File, part textedit.FilePatch) (workspace.File, textedit.Looseness, error) {
	if part.ExpectsCR() { // to git and diff, lines that end in CR alone are one
		file = file.Verbatim()
	}
	before := file.Text
	// To git, a byte order mark is part of the first line.
	if file.Encoding == workspace.UTF8BOM && part.ExpectsPrefix(workspace.ByteOrderMark) {
		file.Text, file.Encoding = workspace.ByteOrderMark+file.Text, workspace.Plain
	}
	text, level, err := patchContent(file, part)
	file.Text = text
	liftByteOrderMark(&file, before)
	return file, level, err
}

// checkDeletion refuses to delete text that the patch's author does not know of.
func (t *patchedTree) checkDeletion(change *workspace.Change, left workspace.File, part textedit.FilePatch) error {
	if part.HasHunks() && left.Text != "" {
		return fmt.Errorf("%s has lines that the patch does not remove; read it again before you delete it", left.Name)
	}
	if left.Text == "" {
		return nil
	}
	seen, err := t.env.Seen.Whole(change.Before)
	if err == nil && seen.Text != change.Before.Text {
		err = fmt.Errorf("%s has changed since you read it; read it again before you delete it", left.Name)
	}
	return err
}

func (t *patchedTree) remove(change *workspace.Change, name string) error {
	// Paths are resolved, so removing a link would remove the file that it points to.
	dir, base := filepath.Split(name)
	parent, err := t.env.Files.Resolve(dir)
	if err == nil && !workspace.IsUntitled(name) && !strings.EqualFold(workspace.PlainName(filepath.Join(parent.Path, base)), workspace.PlainName(change.Before.Path)) {
		err = fmt.Errorf("%s is a symbolic link to %s; delete or rename it with a command", name, change.Before.Name)
	}
	change.After = change.Before.Remove().After
	return err
}

// patchedMode changes only who may run the file, which is all that git records.
func patchedMode(mode, asked fs.FileMode) fs.FileMode {
	switch {
	case asked == 0:
		return mode
	case asked&0o100 == 0:
		return mode &^ 0o111
	}
	mode = cmp.Or(mode, 0o644)
	return mode | mode&0o444>>2
}
