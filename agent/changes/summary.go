package changes

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Kind says what happened to a file.
type Kind string

// The kinds of change.
const (
	Edit   Kind = "edit"
	Create Kind = "create"
	Delete Kind = "delete"
	Rename Kind = "rename"
)

// A Summary names a changed file.
type Summary struct {
	workspace.Location
	Kind Kind
	From workspace.Location // of a rename

	before, after workspace.File
}

// Change returns the file as it was and as it is.
func (s Summary) Change() workspace.Change { return workspace.Change{Before: s.before, After: s.after} }

// Stat counts the lines that were added and removed.
func (s Summary) Stat() (added, removed int) {
	if !isText(s.before) || !isText(s.after) {
		return 0, 0
	}
	return textedit.Stat(s.before.Text, s.after.Text)
}

func kindOf(before, after workspace.File) Kind {
	switch {
	case !before.Exists:
		return Create
	case !after.Exists:
		return Delete
	}
	return Edit
}

// summarize names the files of a series of changes, with renames as one. Folders are left out.
func summarize(changes []workspace.Change) (summaries []Summary) {
	var whole []workspace.Change
	for _, history := range historiesOf(changes, nil) {
		c := workspace.Change{Before: history[0].Before, After: history[len(history)-1].After}
		if c.Before, c.After = unlessFolder(c.Before), unlessFolder(c.After); !c.Empty() {
			whole = append(whole, c)
		}
	}
	renames := findRenames(whole)
	moved := map[string]bool{}
	for _, from := range renames {
		moved[from.Path] = true
	}
	for _, c := range whole {
		if from, renamed := renames[c.After.Path]; renamed {
			summaries = append(summaries, Summary{Location: c.After.Location, Kind: Rename, From: from.Location, before: from, after: c.After})
		} else if !moved[c.Before.Path] {
			summaries = append(summaries, Summary{Location: c.After.Location, Kind: kindOf(c.Before, c.After), before: c.Before, after: c.After})
		}
	}
	return summaries
}

func unlessFolder(f workspace.File) workspace.File {
	if f.Mode.IsDir() {
		return workspace.File{Location: f.Location}
	}
	return f
}

// maxSimilarPairs bounds how many deleted and created files are compared line by line.
const maxSimilarPairs = 10_000

// findRenames returns, for the path of each created file, the deleted file that it is
// the continuation of, if there is one. As in git, half of the two must be the same.
func findRenames(changes []workspace.Change) map[string]workspace.File {
	var deleted, created []workspace.File
	for _, c := range changes {
		switch {
		case c.Before.Mode.IsDir() || c.After.Mode.IsDir():
		case c.Before.Exists && !c.After.Exists:
			deleted = append(deleted, c.Before)
		case c.After.Exists && !c.Before.Exists:
			created = append(created, c.After)
		}
	}
	renames := map[string]workspace.File{}
	if len(deleted) == 0 || len(created) == 0 {
		return renames
	}
	// Equal files with equal names go first. Empty files say too little to be matched otherwise.
	for _, byName := range []bool{true, false} {
		key := func(f workspace.File) [2]string {
			if byName || f.Text == "" {
				return [2]string{f.Text, filepath.Base(f.Path)}
			}
			return [2]string{f.Text}
		}
		waiting, taken := map[[2]string][]workspace.File{}, map[string]bool{}
		for _, f := range deleted {
			waiting[key(f)] = append(waiting[key(f)], f)
		}
		created = slices.DeleteFunc(created, func(f workspace.File) bool {
			equal := waiting[key(f)]
			if len(equal) > 0 {
				renames[f.Path], taken[equal[0].Path], waiting[key(f)] = equal[0], true, equal[1:]
			}
			return len(equal) > 0
		})
		deleted = slices.DeleteFunc(deleted, func(f workspace.File) bool { return taken[f.Path] })
	}
	if len(deleted)*len(created) <= maxSimilarPairs {
		pairSimilar(deleted, created, renames)
	}
	return renames
}

func pairSimilar(deleted, created []workspace.File, renames map[string]workspace.File) {
	lines := make([]map[string]int, len(deleted))
	for i, f := range deleted {
		lines[i] = bytesByLine(f)
	}
	for _, f := range created {
		own, best, bestShare := bytesByLine(f), -1, 0.0
		for i, other := range lines {
			shared := 0
			for line, size := range own {
				shared += min(size, other[line])
			}
			if share := float64(shared) / float64(max(len(f.Text), len(deleted[i].Text), 1)); share >= 0.5 && share > bestShare {
				best, bestShare = i, share
			}
		}
		if best >= 0 {
			renames[f.Path], lines[best] = deleted[best], nil
		}
	}
}

// bytesByLine counts the bytes that each distinct line of a text file takes up.
func bytesByLine(f workspace.File) map[string]int {
	if !isText(f) {
		return nil
	}
	sizes := map[string]int{}
	for line := range strings.Lines(f.Text) {
		sizes[line] += len(line)
	}
	return sizes
}

// isText reports whether a file has lines: it is not binary, a link or a folder.
func isText(f workspace.File) bool { return f.Mode.Type() == 0 && !workspace.IsBinary(f.Text) }

// maxListed is how many names a message lists.
const maxListed = 12

// listed joins the first names, and counts the rest.
func listed(names []string, separator string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], separator), len(names)-maxListed)
	}
	return strings.Join(names, separator)
}

// List joins the first names of files, and counts the rest.
func List(names []string) string { return listed(names, ", ") }

// Describe words what happened to some files, such as "edited a.go, b.go; renamed c.go to d.go".
func Describe(summaries []Summary) string {
	var parts []string
	for _, kind := range []Kind{Edit, Create, Rename, Delete} {
		var names []string
		for _, s := range summaries {
			if s.Kind == kind && kind == Rename {
				names = append(names, s.From.Name+" to "+s.Name)
			} else if s.Kind == kind {
				names = append(names, s.Name)
			}
		}
		if len(names) > 0 {
			parts = append(parts, strings.TrimSuffix(string(kind), "e")+"ed "+listed(names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// title returns the start of a prompt, by which messages name its turn.
func title(prompt string) string {
	const most = 80
	words := strings.Join(strings.Fields(textedit.HeadBytes(prompt, 4*most)), " ")
	if len(words) > most {
		return textedit.HeadBytes(words, most) + "…"
	}
	return words
}
