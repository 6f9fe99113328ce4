package textedit

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// An Action is what a patch does to a file.
type Action int

// The actions.
const (
	Update Action = iota
	Create
	Delete
	Rename
	Copy
)

// A FilePatch is the part of a patch that is about one file.
type FilePatch struct {
	Action Action
	Path   string // empty if the patch names no file
	// From is the source of a Rename or Copy. For an Update it is the other
	// name in the header, if any, as in "diff -u main.c main.c.new".
	From string
	Mode fs.FileMode // the permission bits asked for, or zero
	// FromGit is true if the header has git's object ids: the part was made from real files.
	FromGit bool
	hunks   []hunk
}

// A hunk is a run of lines to keep, remove and add, with hints of its place.
type hunk struct {
	lines    []patchLine
	numbered bool
	index    int      // lines before it, if numbered
	anchors  []string // lines that it comes after, outermost first
	atEnd    bool
}

// A patchLine has an ending unless the patch says that the file has none there.
type patchLine struct {
	mark byte // ' ', '-' or '+'
	text string
}

// without returns the old side of the hunk, for '+', or the new side, for '-'.
func (h *hunk) without(mark byte) []string {
	lines := make([]string, 0, len(h.lines))
	for _, line := range h.lines {
		if line.mark != mark {
			lines = append(lines, line.text)
		}
	}
	return lines
}

// HasHunks reports whether the patch says anything about the file's text.
func (p FilePatch) HasHunks() bool { return len(p.hunks) > 0 }

// HasLineNumbers reports whether a hunk says at which line it starts.
func (p FilePatch) HasLineNumbers() bool {
	return slices.ContainsFunc(p.hunks, func(h hunk) bool { return h.numbered })
}

// ExpectsPrefix reports whether the old text of the first hunk starts with prefix.
func (p FilePatch) ExpectsPrefix(prefix string) bool {
	if len(p.hunks) == 0 {
		return false
	}
	old := p.hunks[0].without('+')
	return len(old) > 0 && strings.HasPrefix(old[0], prefix)
}

// ExpectsCR reports whether the old text of the first hunk holds a CR that ends no line.
func (p FilePatch) ExpectsCR() bool {
	return len(p.hunks) > 0 && slices.ContainsFunc(p.hunks[0].without('+'), hasLoneCR)
}

// ParsePatch reads a unified diff, or a patch that starts with "*** Begin Patch".
func ParsePatch(patch string) ([]FilePatch, error) {
	lines := SplitLines(withFinalEOL(strings.TrimPrefix(patch, "\uFEFF"), "\n"))
	first := slices.IndexFunc(lines, func(line string) bool {
		return hasAnyPrefix(line, "@@", "diff --git ", beginPatch, updateFile, addFile, deleteFile)
	})
	if first < 0 {
		return nil, errors.New("the patch has no hunks; after the ---/+++ lines, start each with a line @@ and mark its lines with a space, - or +")
	}
	// A CR on a line that is no file's content was added to the whole patch on its way.
	if ending(lines[first]) == "\r\n" {
		for i, line := range lines {
			lines[i] = chomp(line) + "\n"
		}
	}
	if strings.HasPrefix(lines[first], "***") {
		return parseEnvelope(lines, first)
	}
	return parseUnified(lines)
}

func hasAnyPrefix(line string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// marked gives a context line the leading space that it may have lost.
func marked(line string) string {
	if hasAnyPrefix(line, " ", "-", "+") {
		return line
	}
	return " " + line
}
