package syntax

import (
	"bytes"
	"slices"
	"strings"
)

// A term is a word of a C or C++ declaration, with the brackets that follow it.
type term struct {
	span
	word     string
	brackets int // where they start, if they are round ones; else 0
}

// withoutMacros blanks the macros that decorate declarations, as in
// "API int WINAPI f(void) NOTHROW". The grammars would take them for names.
func withoutMacros(text []byte) []byte {
	source, code := string(text), bytes.Clone(text)
	var head []term // of the present statement, up to its value, bases or second name
	ended, calls, assigns := false, false, false
	for token := nextCToken(source, 0); token.start < len(source); token = nextCToken(source, token.end) {
		switch word, last := token.of(source), len(head)-1; word {
		case "(", "<":
			if word == "<" && (ended || last < 0 || strings.HasSuffix(head[last].word, "operator")) {
				continue
			}
			token.end = endOfCGroup(source, token)
			if calls = calls || word == "("; !ended && last >= 0 {
				if head[last].end = token.end; word == "(" && head[last].brackets == 0 {
					head[last].brackets = token.start
				}
			}
		case "=", ",", "[", ":", "-":
			if word == ":" && last >= 0 && isOneOf(head[last].word, "public protected private") {
				head = nil
				continue
			}
			ended, assigns = true, assigns || word == "="
		case ";", "{", "}":
			scope := word == "{" && !assigns && (!calls || namesScope(head))
			for _, macro := range decorations(head, scope) {
				blank(code[macro.start:macro.end])
			}
			if word == "{" && !scope { // a function's body, or a value
				token.end = endOfCGroup(source, token)
			}
			head, ended, calls, assigns = head[:0], false, false, false
		default:
			if !ended && isCWordByte(word[0]) {
				head = append(head, term{span: token, word: word})
			}
		}
	}
	return code
}

// namesScope reports whether a head is a type's or a namespace's, although it has brackets.
func namesScope(head []term) bool {
	return !slices.ContainsFunc(head, term.isCall) && slices.ContainsFunc(head, func(t term) bool { return isOneOf(t.word, "namespace "+cTags) })
}

const (
	cTags       = "struct union enum class"
	cOpeners    = "extern static inline typedef virtual explicit friend constexpr template"
	cQualifiers = cOpeners + " const volatile mutable register typename final throw noexcept"
)

// decorations returns the macros of a head that are neither its name nor its only type.
// scope says that declarations in braces follow it.
func decorations(head []term, scope bool) (macros []span) {
	// Macros that stand for whole statements, such as BEGIN_DECLS, have no semicolon.
	if i := slices.IndexFunc(head, func(t term) bool { return !t.isMacro() }); i > 0 && isOneOf(head[i].word, cOpeners+" namespace "+cTags) {
		for _, t := range head[:i] {
			macros = append(macros, t.span)
		}
		head = head[i:]
	}
	name := nameIn(head)
	if name < 0 {
		return macros
	}
	typed := strings.Contains(head[name].word, "~") || slices.ContainsFunc(head[:name], func(t term) bool { return !t.isMacro() && !isOneOf(t.word, cQualifiers) })
	for i, t := range slices.Backward(head) {
		isTag := !scope && i > 0 && isOneOf(head[i-1].word, cTags)
		switch {
		case i == name || !t.isMacro() || isTag:
		case i > name || typed:
			macros = append(macros, t.span)
		case t.brackets > 0: // as in "API(int) f(void)"
			macros, typed = append(macros, span{t.brackets, t.end}), true
		default:
			typed = true
		}
	}
	return macros
}

// nameIn returns the place of the term that a head declares, or -1.
func nameIn(head []term) int {
	if i := slices.IndexFunc(head, term.isCall); i >= 0 {
		return i
	}
	name, types := -1, 0
	for i, t := range head {
		switch {
		case isOneOf(t.word, cQualifiers+" __attribute__ __declspec"):
		case !t.isMacro():
			name = i
			if !isOneOf(t.word, cTags+" unsigned signed long short") {
				types++
			}
		case types >= 2: // a type and a name, or "namespace" and one
			return name
		case t.brackets > 0 && name >= 0 && !isOneOf(head[name].word, cTags): // a function that is spelled like a macro
			return i
		default:
			name = i
		}
	}
	return name
}

func (t term) isCall() bool { return t.brackets > 0 && !t.isMacro() && !isOneOf(t.word, cQualifiers) }

// isMacro goes by custom: NAME, __name or Prefix_NAME. It may yet be the name, or the type.
func (t term) isMacro() bool {
	last := t.word[strings.LastIndexByte(t.word, '_')+1:]
	capitals := func(s string) bool { return len(s) > 1 && s == strings.ToUpper(s) && s != strings.ToLower(s) }
	return !strings.Contains(t.word, ":") && (strings.HasPrefix(t.word, "__") || capitals(t.word) || len(last) > 3 && capitals(last))
}

func isOneOf(word, words string) bool {
	for candidate := range strings.SplitSeq(words, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// endOfCGroup returns the end of the bracket that closes an opening one.
func endOfCGroup(text string, opener span) int {
	open := text[opener.start]
	closer, depth := ")>}"[strings.IndexByte("(<{", open)], 1
	for token := nextCToken(text, opener.end); token.start < len(text); token = nextCToken(text, token.end) {
		switch c := text[token.start]; {
		case c == ';' && open != '{': // it is not closed
			return token.start
		case c == open:
			depth++
		case c == closer:
			if depth--; depth == 0 {
				return token.end
			}
		}
	}
	return len(text)
}

// nextCToken returns the next word or sign, past comments, literals and the preprocessor's lines.
func nextCToken(text string, at int) span {
	for at < len(text) {
		switch c, rest := text[at], text[at:]; {
		case c <= ' ':
			at++
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			at += len(comment) + 4
		case c == '#', strings.HasPrefix(rest, "//"):
			for at = endOfLine(text, at); at < len(text) && strings.HasSuffix(strings.TrimSuffix(text[:at], "\r"), `\`); {
				at = endOfLine(text, at+1)
			}
		case c == '"', c == '\'':
			for at++; at < len(text) && text[at] != c && text[at] != '\n'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			at++
		default:
			end := at
			for end < len(text) && (isCWordByte(text[end]) || strings.HasPrefix(text[end:], "::")) {
				if end++; text[end-1] == ':' {
					end++
				}
			}
			return span{at, max(end, at+1)}
		}
	}
	return span{len(text), len(text)}
}

func isCWordByte(c byte) bool {
	return c == '_' || c == '~' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
