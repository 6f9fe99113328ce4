package workspace

import "patchpal-lsp/tools/need"

// A Change turns one file from Before into After. Before may be older than the
// file: a commit merges the change over whatever has happened since. If
// the two have different paths the change is a rename, which may change the text too.
type Change struct {
	Before, After File
	// Note is set by an applier: what to tell the model of how the change landed, such as that it could not be saved.
	Note string
}

// Rewrite returns the change that gives the file this text, creating it if need be.
func (f File) Rewrite(text string) Change {
	after := f
	after.Text, after.Exists = text, true
	return Change{Before: f, After: after}
}

// Remove returns the change that deletes the file.
func (f File) Remove() Change {
	return Change{Before: f, After: File{Location: f.Location}}
}

// MoveTo returns the change that renames the file to a path where there is none.
func (f File) MoveTo(to Location) Change {
	after := f
	after.Location = to
	return Change{Before: f, After: after}
}

// Renames reports whether the change moves its file to another path.
func (c Change) Renames() bool { return c.Before.Path != c.After.Path }

// Halves returns one change for each path: a rename as a creation and a deletion, and any other change as it is.
func (c Change) Halves() []Change {
	if !c.Renames() {
		return []Change{c}
	}
	return []Change{{Before: File{Location: c.After.Location}, After: c.After}, c.Before.Remove()}
}

// Needs returns the permissions that the change takes: one for each path.
func (c Change) Needs() []*need.Need {
	edit := c.Before.Need(need.Edit)
	edit.DropsUnsaved = c.Before.Unsaved && !c.After.Exists
	if c.Renames() {
		return []*need.Need{edit, c.After.Need(need.Edit)}
	}
	return []*need.Need{edit}
}

// Reverse returns the change that takes this one back.
func (c Change) Reverse() Change { return Change{Before: c.After, After: c.Before} }

func (c Change) keepsForm() bool {
	return c.Before.Mode == c.After.Mode && c.Before.Encoding == c.After.Encoding
}

// Empty reports whether the change leaves the file as it is.
func (c Change) Empty() bool {
	return !c.Renames() && c.Before.Exists == c.After.Exists && c.Before.Text == c.After.Text && c.keepsForm()
}
