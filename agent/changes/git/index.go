package git

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"patchpal-lsp/tools/workspace"
)

// A Tracked is a regular file in the index whose object the repository has.
type Tracked struct {
	ID   string
	Size int64 // of the object

	verbatim          bool // the file that git last saw had exactly the object's bytes
	modified, changed int64
}

// Matches reports whether a file with this size and these times, in nanoseconds, is sure to have the
// object's bytes. changed is zero on a system that has no such time.
func (t Tracked) Matches(size, modified, changed int64) bool {
	return t.verbatim && size == t.Size && modified == t.modified && (changed == t.changed || changed == 0)
}

// Index returns the files in the index of the checkout at top, by their paths from there with
// slashes. Where git is missing or fails, it returns fewer or none.
func Index(ctx context.Context, top string) map[string]Tracked {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	own, _ := workspace.GitDirs(top)
	info, err := os.Stat(filepath.Join(own, "index"))
	if err != nil {
		return nil
	}
	// A conversion of line endings changes a file's size, which gives it away. These need not.
	var converted []byte
	var convertedErr error
	var asking sync.WaitGroup
	asking.Go(func() {
		converted, convertedErr = command(ctx, top, "ls-files", "-z", "--", ":(exclude,attr:!filter !working-tree-encoding)").Output()
	})
	listing, _ := command(ctx, top, "ls-files", "--stage", "--debug", "-z").Output()
	names, files := parseIndex(string(listing), info.ModTime().Unix())

	var ids strings.Builder
	for _, file := range files {
		ids.WriteString(file.ID + "\n")
	}
	check := command(ctx, top, "cat-file", "--batch-check=%(objectsize)", "--buffer")
	check.Stdin = strings.NewReader(ids.String())
	sizes, _ := check.Output()
	asking.Wait()

	index := make(map[string]Tracked, len(files))
	for i, line := range strings.Split(string(sizes), "\n") {
		if size, err := strconv.ParseInt(line, 10, 64); err == nil && i < len(files) { // else it is missing
			file := files[i]
			file.Size, file.verbatim = size, file.verbatim && size == file.Size && convertedErr == nil
			index[names[i]] = file
		}
	}
	for name := range strings.SplitSeq(string(converted), "\x00") {
		if file, ok := index[name]; ok {
			file.verbatim = false
			index[name] = file
		}
	}
	return index
}

// parseIndex reads "git ls-files --stage --debug -z", as far as it has this form:
//
//	MODE ID STAGE \t NAME \0  ctime: S:NS \n  mtime: S:NS \n  dev… \n  uid… \n  size: N \t flags… \n
//
// written is when the index was written, in seconds. Like git, it does not trust the times of a file from that second.
func parseIndex(listing string, written int64) (names []string, files []Tracked) {
	for {
		entry, rest, found := strings.Cut(listing, "\x00")
		var lines [5]string
		for i := range lines {
			lines[i], rest, _ = strings.Cut(rest, "\n")
		}
		size, hasSize := strings.CutPrefix(lines[4], "  size: ")
		if !found || !hasSize {
			return names, files
		}
		listing = rest
		info, name, _ := strings.Cut(entry, "\t")
		mode, info, _ := strings.Cut(info, " ")
		id, stage, _ := strings.Cut(info, " ")
		if !strings.HasPrefix(mode, "100") || stage != "0" {
			continue
		}
		file := Tracked{ID: strings.Clone(id), changed: nanoseconds(lines[0], "  ctime: "), modified: nanoseconds(lines[1], "  mtime: ")}
		size, _, _ = strings.Cut(size, "\t")
		file.Size, _ = strconv.ParseInt(size, 10, 64)
		file.verbatim = file.modified > 0 && file.modified/1e9 < written
		names, files = append(names, name), append(files, file)
	}
}

// nanoseconds reads a time such as "1700000000:250" after a label. It returns zero for anything else.
func nanoseconds(line, label string) int64 {
	seconds, fraction, _ := strings.Cut(strings.TrimPrefix(line, label), ":")
	whole, _ := strconv.ParseInt(seconds, 10, 64)
	part, _ := strconv.ParseInt(fraction, 10, 64)
	return whole*1e9 + part
}
