package classify

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fields expands the braces, tilde and globs of a static word. Globs are
// matched here, as the parser's library differs from bash on dot files and on
// ".." after a symlink.
func (j *judge) fields(w *syntax.Word, dir string) (fields []string, ok bool) {
	if strings.Count(unquotedText(w), "{") > maxBraces {
		j.vast = true
		return nil, false
	}
	home, _ := os.UserHomeDir()
	config := &expand.Config{Env: expand.ListEnviron("HOME=" + filepath.ToSlash(home))}
	split := *w
	syntax.SplitBraces(&split)
	for choice, err := range expand.BracesSeq(config, &split) {
		j.vast = j.vast || err != nil
		if j.words++; err != nil || j.words > maxWords || !j.portable(unquotedText(choice)) {
			return nil, false
		}
		literal, err := expand.Fields(config, choice)
		if err != nil {
			return nil, false
		}
		if strings.ContainsAny(unquotedText(choice), "*?[") {
			matches, ok := j.glob(globPattern(choice, home), dir)
			if !ok {
				return nil, false
			} else if len(matches) > 0 {
				literal = matches
			}
		}
		fields = append(fields, literal...)
	}
	return fields, true
}

// portable reports whether every shell expands this unquoted text as we do.
func (j *judge) portable(bare string) bool {
	if strings.HasPrefix(bare, "~") && bare != "~" && !strings.HasPrefix(bare, "~/") || strings.Contains(bare, "=~") || strings.Contains(bare, ":~") {
		return false
	}
	return j.Dialect == Bash || !strings.Contains(bare, "**") && (len(bare) <= 2 || bare[0] != '=')
}

// globPattern returns a word with a backslash before each quoted character
// that could be special.
func globPattern(w *syntax.Word, home string) (pattern string) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			pattern += lit.Value
		} else {
			quoted, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}})
			pattern += escape.Replace(quoted)
		}
	}
	if strings.HasPrefix(unquotedText(w), "~/") {
		pattern = escape.Replace(filepath.ToSlash(home)) + pattern[1:]
	}
	return pattern
}

// glob returns the paths that match, or false if shells could disagree on them.
func (j *judge) glob(pattern, dir string) (matches []string, ok bool) {
	matches = []string{""}
	for i, part := range strings.Split(pattern, "/") {
		matcher, literal, ok := matcherOf(part)
		if !ok {
			return nil, false
		}
		dotted := strings.HasPrefix(literal, ".")
		if up, _ := path.Match(matcher, ".."); up && dotted {
			return nil, false // older shells match it
		}
		var next []string
		for _, parent := range matches {
			if i > 0 {
				parent += "/"
			}
			if matcher == "" {
				next = append(next, parent+literal)
				continue
			}
			entries, _ := os.ReadDir(under(dir, parent))
			if j.listed += len(entries) + 1; j.listed > maxListed {
				return nil, false
			}
			for _, entry := range entries {
				if match, _ := path.Match(matcher, entry.Name()); match && (dotted || entry.Name()[0] != '.') {
					next = append(next, parent+entry.Name())
				}
			}
		}
		matches = next
	}
	if j.words += len(matches); j.words > maxWords || strings.Contains(pattern, "//") && len(matches) > 0 {
		return nil, false
	}
	slices.Sort(matches)
	return slices.DeleteFunc(matches, func(name string) bool { _, err := os.Lstat(under(dir, name)); return err != nil }), true
}

// matcherOf turns one part of a glob into a pattern for path.Match, which is ""
// if the part has no wildcard. Only brackets of letters, digits and ranges are understood.
func matcherOf(part string) (matcher, literal string, ok bool) {
	var pattern, plain strings.Builder
	wild := false
	for i := 0; i < len(part); i++ {
		switch c := part[i]; {
		case c == '\\' && i+1 == len(part):
			return "", "", false
		case c == '*', c == '?':
			wild = true
			pattern.WriteByte(c)
			plain.WriteByte(c)
		case c == '[' && strings.Contains(part[i:], "]"):
			set, _, _ := strings.Cut(part[i+1:], "]")
			i += len(set) + 1
			if _, err := path.Match("["+set+"]", ""); err != nil || strings.Trim(strings.TrimPrefix(set, "!"), letters+digits+"_-") != "" || set == "!" {
				return "", "", false
			}
			wild = true
			pattern.WriteString("[" + strings.Replace(set, "!", "^", 1) + "]")
			plain.WriteByte('[')
		default:
			if c == '\\' {
				i++
			}
			pattern.WriteString(`\` + part[i:i+1])
			plain.WriteByte(part[i])
		}
	}
	if !wild {
		return "", plain.String(), true
	}
	return pattern.String(), plain.String(), true
}
