package classify

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools/need"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
)

// A word is one argument, as the program will get it.
type word struct {
	text     string // need.Unknown if only the running shell can tell
	end      int    // where its source ends in the line
	spread   bool   // its source has braces or a glob
	variable bool   // it is unknown only because it holds plain variables
}

func texts(words []word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.text
	}
	return list
}

func isUnknown(w word) bool { return w.text == need.Unknown }

// expand does what the shell does to a word, as far as that is known beforehand.
func (j *judge) expand(w *syntax.Word, in folders) []word {
	end := int(w.End().Offset())
	bare := unquotedText(w)
	spread := strings.ContainsAny(bare, "*?[{") && bare != "["
	if !j.static(w.Parts) {
		j.nested(w, in)
		return []word{{text: need.Unknown, end: end, variable: !spread && j.onlyVariables(w.Parts)}}
	}
	if text := w.Lit(); text != "" && !spread && !strings.ContainsAny(text, `\~`) && j.portable(bare) {
		return []word{{text: text, end: end}}
	}
	fields, ok := j.fields(w, in[0])
	for _, dir := range in[1:] {
		if spread && ok {
			others, _ := j.fields(w, dir)
			ok = slices.Equal(fields, others)
		}
	}
	if !ok || j.Dialect != Bash && strings.Contains(bare, "{") {
		return []word{{text: need.Unknown, end: end}}
	}
	words := make([]word, len(fields))
	for i, text := range fields {
		words[i] = word{text: text, end: end, spread: spread}
	}
	return words
}

// unquotedText returns what is special to the shell in a word: its literal
// parts, with "_" for each quoted one.
func unquotedText(w *syntax.Word) string {
	var text strings.Builder
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else {
			text.WriteByte('_')
		}
	}
	return text.String()
}

// static reports whether parts hold nothing but text.
func (j *judge) static(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return false
		case *syntax.SglQuoted:
			if part.Dollar && j.Dialect != Bash {
				j.line.Plain = false // to sh, the quotes may end elsewhere
			}
			// Only the escapes that stand for white space are worked out.
			return part.Dollar && strings.Contains(strings.NewReplacer(`\t`, "", `\n`, "", `\r`, "").Replace(part.Value), `\`)
		case *syntax.DblQuoted:
			return part.Dollar || !j.static(part.Parts)
		}
		return true
	})
}

func (j *judge) onlyVariables(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			return part.Dollar || !j.onlyVariables(part.Parts)
		case *syntax.ParamExp:
			// $_ repeats an earlier argument, which may hold a glob.
			return !isVariable(part) || part.Param.Value == "_" || j.Dialect != Bash && part.Param.Value != "?"
		}
		return !j.static([]syntax.WordPart{part})
	})
}

// isVariable reports whether an expansion is $NAME, ${NAME} or ${PIPESTATUS[0]}, and no more.
func isVariable(p *syntax.ParamExp) bool {
	if index, ok := p.Index.(*syntax.Word); ok {
		return p.Param != nil && p.Param.Value == "PIPESTATUS" && among("0 1 2 @", index.Lit()) && int(p.End().Offset()-p.Pos().Offset()) == len("${PIPESTATUS[0]}")
	}
	return p.Param != nil && (p.Short || int(p.End().Offset()-p.Pos().Offset()) == len("${}")+len(p.Param.Value)) && p.Index == nil
}

// A use is what a command does with an argument.
type use int

const (
	nothing use = iota // takes no such argument
	text               // it is no path
	names              // lists or describes the file, without its content
	content            // reads the file
	mention            // may do anything with it, if it is a file
)

// touch returns the reads that an argument stands for, one for each folder.
func (j *judge) touch(how use, name string, in folders) []*need.Need {
	if how < names || name == "" || name == need.Unknown || isDevice(name) {
		return nil
	}
	var needs []*need.Need
	for _, dir := range in {
		full := under(dir, name)
		if j.steps += 1 + strings.Count(full, "/"); j.steps > maxSteps {
			j.line.Plain = false
			break
		}
		if how == mention {
			if _, err := os.Lstat(full); err != nil {
				continue
			}
		}
		at, err := j.Resolve(full)
		if err != nil {
			j.line.Plain = false
			break
		}
		// On Windows, bash's /proc also shows the registry, where keys are kept.
		at.Secret = at.Secret || !filepath.IsAbs(full) && strings.HasPrefix(path.Clean(full), "/proc/")
		at.Secret = at.Secret && how != names
		// What these name depends on who asks, and on Windows bash has a root of its own.
		at.Outside = at.Outside || strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/dev/") || !filepath.IsAbs(full)
		read := at.Need(need.Read)
		read.ContentUnseen = how == names
		needs = append(needs, read)
	}
	return needs
}

func isAbsolute(name string) bool { return filepath.IsAbs(name) || strings.HasPrefix(name, "/") }

// under joins without cleaning, since "link/.." is the parent of the link's target.
func under(dir, name string) string {
	if isAbsolute(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// Quote makes text one word in any POSIX shell.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
