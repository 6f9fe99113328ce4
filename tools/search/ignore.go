package search

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// maxRulesSize bounds an ignore or configuration file: some 50,000 lines.
const maxRulesSize = 2 << 20

// A rule is one line of an ignore file.
type rule struct {
	pattern    wildcard
	ending     byte // the last byte of each match, with bit 0x20 set; 0 if it varies
	anchored   bool // it matches the path from the file's folder, not the name
	negated    bool
	folderOnly bool
}

// ignores is the rules of one ignore file. They take precedence over those in outer.
// A nil *ignores ignores nothing.
type ignores struct {
	rules []rule
	skip  int // the length of the folder's path, with a separator
	outer *ignores
	inherited
}

// inherited is what the rules of a folder take over from the folders above it.
type inherited struct {
	fold    bool // git's core.ignoreCase
	ignored bool // the folder is ignored, and is entered only for its tracked files
	tracked *tracked
	unread  string // an ignore file that could not be read, and why
}

func parseIgnore(text string) []rule {
	var rules []rule
	for line := range strings.Lines(text) {
		line = trimUnescapedSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.folderOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		var ok bool
		if r.pattern, ok = parseWildcard(strings.TrimPrefix(line, "/")); !ok {
			continue
		}
		if last := r.pattern[len(r.pattern)-1]; len(last) > 0 && last[len(last)-1].char != 0 {
			r.ending = last[len(last)-1].char | 0x20
		}
		rules = append(rules, r)
	}
	return rules
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// with adds the rules of a file, which hold from dir down.
func (g *ignores) with(file, dir string) *ignores {
	text, unread := readSmall(file, maxRulesSize)
	text, _ = workspace.Decode(text)
	rules := parseIgnore(text)
	if rules == nil && unread == "" {
		return g
	}
	inner := &ignores{rules: rules, skip: prefixLength(dir), outer: g}
	if g != nil {
		inner.inherited = g.inherited
	}
	inner.unread = cmp.Or(inner.unread, unread)
	return inner
}

// unreadRules names an ignore file, or git's index, that was needed and could not be read, or returns "".
func (g *ignores) unreadRules() string {
	if g == nil {
		return ""
	}
	return cmp.Or(g.unread, g.tracked.unreadRules())
}

func prefixLength(dir string) int { return len(strings.TrimSuffix(dir, separator)) + 1 }

// readSmall returns the bytes of a regular file. If there is one that it does not read, it says why.
func readSmall(path string, limit int64) (text, unread string) {
	info, err := os.Stat(path)
	if err != nil || !workspace.IsFile(info) {
		return "", ""
	}
	if info.Size() > limit {
		return "", fmt.Sprintf("%s is over %d MB", OneLine(path), limit>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", OneLine(path) + " cannot be read"
	}
	return asString(data), ""
}

func readRules(path string) string {
	text, _ := readSmall(path, maxRulesSize)
	text, _ = workspace.Decode(text)
	return text
}

// hides reports whether n is left out of its folder.
func (g *ignores) hides(n *node) bool { return g.matches(n) && !g.tracked.holds(n) }

// below returns the rules that a folder which is not hidden inherits.
func (g *ignores) below(dir *node) *ignores {
	if g.matches(dir) {
		return &ignores{inherited: inherited{ignored: true, tracked: g.tracked}}
	}
	return g
}

// matches reports whether n is ignored unless it is tracked.
func (g *ignores) matches(n *node) bool {
	if g != nil && g.ignored {
		return true
	}
	ending := n.name[len(n.name)-1] | 0x20
	for ; g != nil; g = g.outer {
		for i := len(g.rules) - 1; i >= 0; i-- {
			r := &g.rules[i]
			if r.ending != 0 && r.ending != ending || r.folderOnly && !n.kind.IsDir() {
				continue
			}
			subject := n.name
			if r.anchored {
				subject = n.path[g.skip:]
			}
			if r.pattern.matches(subject, g.fold) {
				return !r.negated
			}
		}
	}
	return false
}

// within returns the rules for the entries of dir. A repository starts afresh.
func (g *ignores) within(dir string, entries []*node) *ignores {
	hasRules := false
	for _, n := range entries {
		switch n.name {
		case ".git":
			g = repositoryIgnores(dir)
		case ".gitignore":
			hasRules = n.kind.IsRegular() // git does not follow a symlink here
		}
	}
	if hasRules {
		return g.with(filepath.Join(dir, ".gitignore"), dir)
	}
	return g
}

// ignoresAbove returns the rules that the folders above dir lay on it: up to
// the top of its repository or, outside any, of its workspace folder. Rules
// that would hide dir itself are dropped, since it was asked for by name.
func ignoresAbove(dir string, roots []string) *ignores {
	chain, top := []string{dir}, 0
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			top = len(chain) - 1
			break
		}
		if slices.Contains(roots, at) {
			top = len(chain) - 1
		}
		if at == filepath.Dir(at) {
			break
		}
		chain = append(chain, filepath.Dir(at))
	}
	g := repositoryIgnores(chain[top])
	for i := top; i > 0; i-- {
		file := filepath.Join(chain[i], ".gitignore")
		if info, err := os.Lstat(file); err == nil && workspace.IsFile(info) {
			g = g.with(file, chain[i])
		}
		if g.matches(newNode(chain[i], filepath.Base(chain[i-1]), os.ModeDir)) {
			g = &ignores{inherited: g.inherited}
		}
	}
	return g
}
