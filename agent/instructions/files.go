package instructions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// MaxFileBytes bounds one AGENTS.md, MEMORY.md, skill or subagent.
const MaxFileBytes = 64 << 10

const memoryName = "MEMORY.md"

var errNeedsConsent = errors.New("it leads to a file that needs your consent to be read")

// MemoryFile returns the file in a settings folder that memories are added to. It need not exist.
func MemoryFile(dir string) string {
	return cmp.Or(list(dir).find(memoryName), filepath.Join(dir, memoryName))
}

// A listing is the entries of a folder. One that cannot be read has none.
type listing struct {
	dir     string
	entries []fs.DirEntry
}

func list(dir string) listing {
	if !filepath.IsAbs(dir) {
		return listing{}
	}
	entries, _ := os.ReadDir(dir)
	return listing{dir, entries}
}

// find returns the path of the first of names that the folder holds, in any letter case, or "".
func (l listing) find(names ...string) string {
	for _, name := range names {
		if i := slices.IndexFunc(l.entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
			return filepath.Join(l.dir, l.entries[i].Name())
		}
	}
	return ""
}

func isMarkdown(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && !strings.EqualFold(filepath.Base(path), "README.md")
}

// markdownBelow returns the Markdown files in a folder and its subfolders. It follows symlinks, by which
// projects share their rules, and so it stops after maxFolders.
func markdownBelow(dir string, extensions ...string) (paths []string) {
	const maxFolders = 200
	var visited []fs.FileInfo
	for queue := []string{dir}; len(queue) > 0 && len(visited) < maxFolders; queue = queue[1:] {
		info, err := os.Stat(queue[0])
		if err != nil || !info.IsDir() || slices.ContainsFunc(visited, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		visited = append(visited, info)
		for _, entry := range list(queue[0]).entries {
			if path := filepath.Join(queue[0], entry.Name()); !entry.IsDir() && isMarkdown(path, extensions...) {
				paths = append(paths, path)
			} else if !entry.Type().IsRegular() {
				queue = append(queue, path)
			}
		}
	}
	return paths
}

// read returns the text of a file that is loaded without a dialog. So a symlink must not
// lead it to a secret or, unless it is the user's own file, to anything else that needs consent.
func (l Loader) read(path string, usersOwn bool) (string, error) {
	at, err := l.Files.Resolve(path)
	if err != nil {
		return "", err
	}
	if at.Secret || !usersOwn && !l.MayRead(at, false) {
		return "", errNeedsConsent
	}
	load := workspace.LoadSaved // Load would make an ACP editor open each of these files
	if _, open := l.Files.Buffer(at.Path); open {
		load = l.Files.Load
	}
	file, err := load(at)
	switch {
	case err != nil:
		return "", err
	case workspace.IsBinary(file.Text):
		return "", errors.New("it is not text")
	case len(file.Text) > MaxFileBytes:
		return "", fmt.Errorf("it is over %d KB", MaxFileBytes>>10)
	}
	return strings.TrimSpace(textedit.Readable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file.Text))), nil
}
