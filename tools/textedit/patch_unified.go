package textedit

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

const (
	gitHeader = "diff --git "
	noFile    = "/dev/null"
)

// A unifiedReader cuts a diff into file headers and hunks for go-diff, which
// on its own silently drops what it cannot parse.
type unifiedReader struct {
	lines []string
	at    int
	git   bool // the present file has git's header
}

func parseUnified(lines []string) ([]FilePatch, error) {
	r := &unifiedReader{lines: lines}
	var files []FilePatch
	for inMail := false; r.at < len(lines); {
		switch line := lines[r.at]; {
		case strings.HasPrefix(line, gitHeader) || r.namesAt(r.at):
			file, err := r.readFileHeader()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", strings.TrimSpace(line), err)
			}
			files, inMail = append(files, file), false
		case strings.HasPrefix(line, "@@"):
			h, err := r.readHunk()
			if err != nil {
				return nil, err
			}
			if len(files) == 0 {
				files = append(files, FilePatch{})
			}
			last := &files[len(files)-1]
			last.hunks = append(last.hunks, h)
		case hasAnyPrefix(line, "Binary files ", "GIT binary patch"):
			return nil, errors.New("the patch changes a binary file; leave that file out")
		case hasAnyPrefix(line, "+", "-") && !r.signatureAt(r.at) && !inMail && (len(files) > 0 || hasAnyPrefix(line, "+", "--- ")):
			return nil, fmt.Errorf("line %d of the patch, %.60q, is in no hunk; name a file with a --- and a +++ line, and start each hunk with @@", r.at+1, chomp(line))
		default:
			inMail = inMail || r.signatureAt(r.at) || hasAnyPrefix(line, "From ", "commit ")
			r.at++
		}
	}
	for _, file := range files {
		if file.Action == Update && file.Mode == 0 && len(file.hunks) == 0 {
			return nil, fmt.Errorf("the patch has no hunks for %s; start each with a line @@", file.Path)
		}
	}
	return files, nil
}

func (r *unifiedReader) startsWith(at int, prefixes ...string) bool {
	return at < len(r.lines) && hasAnyPrefix(r.lines[at], prefixes...)
}

func (r *unifiedReader) namesAt(at int) bool {
	return r.startsWith(at, "--- ") && r.startsWith(at+1, "+++ ")
}

// signatureAt reports whether the mail that git format-patch writes ends here.
func (r *unifiedReader) signatureAt(at int) bool {
	return r.git && r.lines[at] == "-- \n" && r.startsWith(at+1, "1.", "2.", "3.")
}

func (r *unifiedReader) readFileHeader() (FilePatch, error) {
	var file FilePatch
	first := r.lines[r.at]
	header := ""
	if r.git = strings.HasPrefix(first, gitHeader); r.git {
		start := r.at
		for r.at++; r.startsWith(r.at, "old mode ", "new mode ", "new file ", "deleted file ", "rename ", "copy ", "similarity ", "dissimilarity ", "index "); r.at++ {
			if err := file.readGitLine(chomp(r.lines[r.at])); err != nil {
				return file, err
			}
		}
		header = strings.Join(r.lines[start:r.at], "")
		if r.startsWith(r.at, "Binary files ", "GIT binary patch") {
			return file, errors.New("this is a binary file; leave it out of the patch")
		}
	}
	if r.namesAt(r.at) {
		header = withoutTime(r.lines[r.at]) + withoutTime(r.lines[r.at+1])
		if _, stamp, _ := strings.Cut(r.lines[r.at+1], "\t"); hasAnyPrefix(stamp, "1970-01-01 ", "1969-12-31 ") && r.startsWith(r.at+2, "@@") && strings.Contains(r.lines[r.at+2], " +0,0 ") {
			file.Action = Delete // as diff -N says it
		}
		r.at += 2
	} else if file.From == "" {
		// Only the first line has the name, and go-diff reads it there for a change of mode.
		header = first + "old mode 100644\nnew mode 100644\n"
	}
	if file.Action == Rename || file.Action == Copy {
		if file.From == "" || file.Path == "" {
			return file, errors.New(`a rename or copy needs both a "from" and a "to" line`)
		}
		return file, nil
	}
	names, err := diff.ParseFileDiff([]byte(header))
	if err != nil || names.OrigName == "" || names.NewName == "" || names.OrigName == noFile && names.NewName == noFile {
		return file, errors.New("this names no file; write --- a/PATH and +++ b/PATH")
	}
	file.setNames(names.OrigName, names.NewName, first)
	return file, nil
}

func withoutTime(line string) string {
	name, _, _ := strings.Cut(chomp(line), "\t")
	return name + "\n"
}

func (p *FilePatch) readGitLine(line string) error {
	words := strings.SplitN(line, " ", 3)
	last := line[strings.LastIndexByte(line, ' ')+1:]
	switch {
	case hasAnyPrefix(line, "rename ", "copy ") && len(words) == 3:
		name := words[2]
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		}
		if p.Action = Rename; words[0] == "copy" {
			p.Action = Copy
		}
		if words[1] == "from" {
			p.From = name
		} else {
			p.Path = name
		}
	case last == "120000" || last == "160000":
		return errors.New("this is a symbolic link or a submodule, not a text file; change it with a command")
	case strings.HasPrefix(line, "index "):
		p.FromGit = true
	case strings.HasPrefix(line, "deleted "):
		p.Action = Delete
	case strings.HasPrefix(line, "new "):
		mode, err := strconv.ParseUint(last, 8, 32)
		if err != nil {
			return fmt.Errorf("%q is no file mode; write 100644 or 100755", last)
		}
		if p.Mode = fs.FileMode(mode).Perm(); words[1] == "file" {
			p.Action = Create
		}
	}
	return nil
}

// setNames takes the names of a header, with or without git's prefixes.
func (p *FilePatch) setNames(old, fresh, firstLine string) {
	prefixed := func(name string) bool {
		if strings.HasPrefix(firstLine, gitHeader) { // diff.mnemonicPrefix has more letters
			return len(name) > 2 && name[1] == '/' && firstLine != gitHeader+name+" "+name+"\n"
		}
		return hasAnyPrefix(name, "a/", "b/")
	}
	switch {
	case old == noFile || fresh == noFile:
		if p.Action, p.Path = Create, fresh; fresh == noFile {
			p.Action, p.Path = Delete, old
		}
		if prefixed(p.Path) {
			p.Path = p.Path[2:]
		}
	case prefixed(old) && prefixed(fresh) && old[0] != fresh[0]:
		if p.Path = fresh[2:]; old[2:] != p.Path && p.Action == Update {
			p.Action, p.From = Rename, old[2:]
		}
	case old == fresh:
		p.Path = fresh
	default:
		p.Path, p.From = fresh, old
	}
}

// readHeader takes the hunk's place from a line "@@ -1,2 +1,3 @@". It returns
// the header, or nil if the line has no numbers.
func (h *hunk) readHeader(line string) *diff.Hunk {
	ranges, _, _ := strings.Cut(line[len("@@"):], "@@")
	hunks, _ := diff.ParseHunks([]byte("@@ " + strings.Join(strings.Fields(ranges), " ") + " @@\n"))
	if len(hunks) == 0 {
		return nil
	}
	stated := hunks[0]
	h.numbered, h.index = true, max(int(stated.OrigStartLine)-min(int(stated.OrigLines), 1), 0)
	return stated
}

func (r *unifiedReader) readHunk() (hunk, error) {
	var h hunk
	header, number := r.lines[r.at], r.at+1
	if strings.HasPrefix(header, "@@@") {
		return h, fmt.Errorf("line %d of the patch starts the diff of a merge; send a diff against one parent", number)
	}
	counted := 0
	if stated := h.readHeader(header); stated != nil {
		counted = r.countedEnd(stated)
	}
	end := r.hunkEnd(counted)
	body := []byte("@@ -1 +1 @@\n")
	for _, line := range r.lines[r.at+1 : end] {
		if isNoNewlineMarker(line) {
			body = append(body, "\\ No newline at end of file\n"...)
		} else {
			body = append(body, marked(line)...)
		}
	}
	r.at = end
	parsed, err := diff.ParseHunksOptions(body, diff.ParseOptions{KeepCR: true})
	if err != nil {
		return h, fmt.Errorf("the hunk at line %d of the patch cannot be read: %w", number, err)
	}
	offset := 0
	for line := range strings.Lines(string(parsed[0].Body)) {
		if offset += len(line); offset == int(parsed[0].OrigNoNewlineAt) {
			line = strings.TrimSuffix(line, "\n")
		}
		if line != "" {
			h.lines = append(h.lines, patchLine{line[0], line[1:]})
		}
	}
	// go-diff joins a line that is marked as the last to the one after it.
	sent := slices.DeleteFunc(slices.Clone(r.lines[number:end]), isNoNewlineMarker)
	if len(h.lines) != len(sent) || len(sent) == 0 {
		return h, fmt.Errorf(`the hunk at line %d of the patch is empty, or has "\ No newline" before its end; correct it`, number)
	}
	return h, nil
}

func isNoNewlineMarker(line string) bool { return strings.HasPrefix(line, `\ `) }

// countedEnd returns where the hunk ends by its header's counts, or 0 if they cannot be right.
func (r *unifiedReader) countedEnd(stated *diff.Hunk) int {
	old, fresh, at := stated.OrigLines, stated.NewLines, r.at+1
	for ; (old > 0 || fresh > 0) && r.startsWith(at, " ", "-", "+", `\ `, "\n"); at++ {
		if !r.startsWith(at, "+", `\`) {
			old--
		}
		if !r.startsWith(at, "-", `\`) {
			fresh--
		}
	}
	if old != 0 || fresh != 0 {
		return 0
	}
	return at
}

// hunkEnd returns the line after the hunk. Counts never cut it short, but they
// tell git's content from a header that it resembles, and context from remarks.
func (r *unifiedReader) hunkEnd(counted int) int {
	end := r.at + 1
	if r.git {
		end = max(end, counted)
	}
	for at := end; at < len(r.lines); at++ {
		if r.startsWith(at, "@@", "diff -", "```", "Binary files ", "Index: ") || r.signatureAt(at) || r.namesAt(at) && (at >= counted || r.startsWith(at+2, "@@")) {
			break
		}
		if r.startsWith(at, " ", "-", "+", `\ `) || at < counted || counted == 0 && at == end && !isBlank(r.lines[at]) {
			end = at + 1
		}
	}
	return end
}
