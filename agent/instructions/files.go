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

// MemoryFile returns the file in a settings folder that memories are added to. It need not exist.
func MemoryFile(dir string) string {
	return cmp.Or(findFile(dir, memoryName), filepath.Join(dir, memoryName))
}

// agentsFile returns the file of instructions for agents in a folder, or "".
func agentsFile(dir string) string { return findFile(dir, "AGENTS.md", "CLAUDE.md") }

// loadStanding reads the instructions that hold everywhere, the user's own first.
func (l Loader) loadStanding(set *Set) {
	add := func(path string, usersOwn bool) {
		if path == "" {
			return
		}
		name := l.Files.Describe(path).Name
		if text, err := l.read(path, usersOwn); err != nil {
			set.notLoaded(name, err)
		} else if text != "" {
			set.Standing += fmt.Sprintf("\n\nStanding instructions from %s:\n%s", name, text)
		}
	}
	add(agentsFile(l.UserFolder), true)
	add(findFile(l.UserFolder, memoryName), true)
	for _, folder := range l.Folders {
		add(agentsFile(folder), false)
		add(findFile(filepath.Join(folder, ".patchpal"), memoryName), false)
	}
}

// ForFile returns the instructions of the folders between a file and its workspace folder,
// the outermost first. It stops at the first folder for which isNew is false.
func (l Loader) ForFile(path string, isNew func(folder string) bool) (texts, problems []string) {
	var set Set
	isSubfolder := func(dir string) bool {
		return filepath.IsAbs(dir) && !slices.Contains(l.Folders, dir) && !l.Files.Describe(dir).Outside
	}
	for dir := filepath.Dir(path); isSubfolder(dir) && isNew(dir); dir = filepath.Dir(dir) {
		file := agentsFile(dir)
		if file == "" || file == path {
			continue
		}
		name := l.Files.Describe(file).Name
		if text, err := l.read(file, false); err != nil {
			set.notLoaded(name, err)
		} else if text != "" {
			texts = slices.Insert(texts, 0, fmt.Sprintf("\nStanding instructions for this folder, from %s:\n%s\n", name, text))
		}
	}
	return texts, set.Problems
}

// findFile returns the first of names that dir holds, in any letter case, or "".
func findFile(dir string, names ...string) string {
	entries, _ := os.ReadDir(dir)
	for _, name := range names {
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
			return filepath.Join(dir, entries[i].Name())
		}
	}
	return ""
}

// read returns the text of a file that is loaded without a dialog. So a symlink must not
// lead it to a secret or, unless it is the user's own file, to anything else that needs consent.
func (l Loader) read(path string, usersOwn bool) (string, error) {
	at, err := l.Files.Resolve(path)
	if err != nil {
		return "", err
	}
	if at.Secret || !usersOwn && !l.MayRead(at) {
		return "", errors.New("it leads to a file that needs your consent to be read")
	}
	file, err := l.Files.Load(at)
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
