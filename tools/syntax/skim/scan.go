package skim

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Scan returns the lines of code outside all brackets, or else the first
// mismatch. It returns neither for a language that it does not know, or where
// the brackets depend on the preprocessor.
func Scan(language string, text []byte) ([]Line, *Mismatch) {
	rules := lexicons()[language]
	if rules == nil {
		return nil, nil
	}
	s := scanner{lexicon: rules, text: text, atLineStart: true}
	if rules.preamble != nil {
		s.readLiteral(rules.preamble, rules.preamble.close, 0)
	}
	for s.at < len(text) && !s.stopped {
		s.step()
	}
	if !s.stopped && len(s.open) > 0 {
		s.failUnclosed()
	}
	if s.stopped {
		return nil, s.mismatch
	}
	s.endLine()
	return s.lines, nil
}

type scanner struct {
	*lexicon
	text []byte
	at   int

	open        []bracket
	branches    []branch // the open #if blocks
	line        Line     // the one being read
	lines       []Line
	indent      int  // of the line on which the present statement starts
	atLineStart bool // only indentation lies between the last line break and at

	stopped  bool
	mismatch *Mismatch
}

type bracket struct {
	Span
	closer string
	indent int
	// suspect is a bracket inside this one that, by the indentation, took this one's closer.
	suspect Span
	// For the bracket that starts code within a string: the string, its start and its closer.
	inside      *literal
	quoteStart  int
	quoteCloser string
}

type branch struct {
	within  int // what innermost returned at its #if
	hasElse bool
}

func (s *scanner) step() {
	start, c := s.at, s.text[s.at]
	switch c {
	case ' ', '\t', '\r', '\f':
		if s.at++; s.atLineStart {
			s.indent++
		}
		return
	case '\n':
		s.at++
		s.indent, s.atLineStart = 0, true
		if len(s.open) == 0 {
			s.endLine()
		}
		return
	}
	kind, closer := s.startLiteral()
	switch {
	case kind != nil:
		s.readLiteral(kind, closer, start)
	case isWordByte(c):
		for s.at < len(s.text) && isWordByte(s.text[s.at]) {
			s.at++
		}
		if s.blockWords != nil {
			s.bracket(start, s.blockWords)
		}
	case c == ':' && len(s.open) > 0 && s.open[len(s.open)-1].inside != nil && s.open[len(s.open)-1].inside.code == "{":
		s.at++ // a format follows, as in f"{n:#x}", and is text
		s.pop()
	default:
		if s.at++; strings.IndexByte("()[]{}", c) >= 0 {
			s.bracket(start, brackets)
		}
	}
	if s.atLineStart = false; kind == nil || !kind.comment {
		s.line.Last = s.text[s.at-1]
	}
}

func (s *scanner) endLine() {
	if s.line.Last != 0 {
		s.lines = append(s.lines, s.line)
	}
	s.line = Line{Start: s.at}
}

// bracket takes the token just read. pairs maps each opener to its closer, and each closer to "".
func (s *scanner) bracket(start int, pairs map[string]string) {
	token := s.text[start:s.at]
	closer, isBracket := pairs[string(token)]
	switch top := len(s.open) - 1; {
	case !isBracket:
	case closer != "":
		s.open = append(s.open, bracket{Span: Span{start, s.at}, closer: closer, indent: s.indent})
	case !s.awaits(string(token)), s.open[top].closer != string(token) && s.atLineStart && s.indent > s.open[top].indent:
		s.fail(start, "`%s` closes nothing", token)
	case s.open[top].closer != string(token):
		s.failUnclosed()
	default:
		if inner := s.open[top]; top > 0 && s.atLineStart && s.indent < inner.indent && s.indent <= s.open[top-1].indent {
			s.open[top-1].suspect = cmp.Or(s.open[top-1].suspect, inner.suspect, inner.Span)
		}
		s.pop()
	}
}

func (s *scanner) awaits(closer string) bool {
	for _, b := range slices.Backward(s.open) {
		if b.closer == closer {
			return true
		}
	}
	return false
}

// innermost returns where the innermost open bracket ends, or 0.
func (s *scanner) innermost() int {
	if len(s.open) == 0 {
		return 0
	}
	return s.open[len(s.open)-1].End
}

func (s *scanner) pop() {
	top := s.open[len(s.open)-1]
	s.open, s.indent = s.open[:len(s.open)-1], top.indent
	if top.inside != nil {
		s.readLiteral(top.inside, top.quoteCloser, top.quoteStart)
	}
}

// startLiteral passes the opening of a string or comment, if one starts here.
func (s *scanner) startLiteral() (kind *literal, closer string) {
	const lookBehind = 24 // bytes
	rest := s.text[s.at:]
	for _, l := range s.byFirstByte[rest[0]] {
		if !hasPrefix(rest, l.open) || l.after != nil && !l.after.Match(s.text[max(s.at-lookBehind, 0):s.at]) {
			continue
		}
		if l.pattern == nil {
			s.at += len(l.open)
			return l, l.close
		}
		if match := l.pattern.FindSubmatchIndex(rest); match != nil {
			if s.at += match[1]; l.directive {
				s.directive(rest[match[2]:match[3]])
			}
			return l, string(l.pattern.Expand(nil, []byte(l.close), rest, match))
		}
	}
	return nil, ""
}

// readLiteral reads to the end of a string or comment, or to code within it.
func (s *scanner) readLiteral(l *literal, closer string, start int) {
	if closer == "" {
		return
	}
	for depth := 1; s.at < len(s.text); s.at++ {
		switch rest := s.text[s.at:]; {
		case rest[0] == closer[0] && hasPrefix(rest, closer) && (!l.heredoc || s.startsLineAsWord(len(closer))):
			if closer == "\n" {
				return
			}
			if l.doubles && hasPrefix(rest, closer+closer) {
				s.at++
				continue
			}
			if depth--; depth > 0 {
				s.at += len(closer) - 1
				continue
			}
			for s.at += len(closer); l.raw && closer == `"""` && hasPrefix(s.text[s.at:], `"`); {
				s.at++ // the text ends in a quote
			}
			return
		case rest[0] == '\\' && hasPrefix(rest, "\\\r\n") && !l.raw:
			s.at += 2
		case l.code == "{" && hasPrefix(rest, "{{"):
			s.at++
		case l.code != "" && hasPrefix(rest, l.code):
			opener := Span{s.at, s.at + len(l.code)}
			s.at = opener.End
			s.open = append(s.open, bracket{Span: opener, closer: brackets[l.code[len(l.code)-1:]], indent: s.indent, inside: l, quoteStart: start, quoteCloser: closer})
			return
		case rest[0] == '\\' && !l.raw && (l.code != "{" || !hasPrefix(rest, `\{`)):
			s.at++
		case l.nests && hasPrefix(rest, l.open):
			depth++
			s.at += len(l.open) - 1
		case rest[0] == '\n' && l.oneLine:
			s.fail(start, "the string is not closed on its line")
			return
		}
	}
	if s.at = len(s.text); closer != "\n" && !l.optionalClose {
		s.fail(start, "`%s` is not closed", l.open)
	}
}

// startsLineAsWord reports whether the next so many bytes are the whole first word of their line.
func (s *scanner) startsLineAsWord(length int) bool {
	return bytes.HasSuffix(bytes.TrimRight(s.text[:s.at], " \t"), []byte("\n")) && (s.at+length == len(s.text) || !isWordByte(s.text[s.at+length]))
}

// directive gives up on a text in which #if and #else each open or close the same bracket.
func (s *scanner) directive(name []byte) {
	top := len(s.branches) - 1
	switch {
	case hasPrefix(name, "if"):
		s.branches = append(s.branches, branch{within: s.innermost()})
	case top >= 0 && (hasPrefix(name, "el") || hasPrefix(name, "endif")):
		b := &s.branches[top]
		b.hasElse = b.hasElse || hasPrefix(name, "el")
		if s.stopped = b.hasElse && b.within != s.innermost(); hasPrefix(name, "endif") {
			s.branches = s.branches[:top]
		}
	}
}

func (s *scanner) failUnclosed() {
	top := s.open[len(s.open)-1]
	opener := cmp.Or(top.suspect, top.Span)
	s.fail(opener.Start, "`%s` is not closed", s.text[opener.Start:opener.End])
}

func (s *scanner) fail(offset int, format string, args ...any) {
	s.stopped, s.mismatch = true, &Mismatch{offset, fmt.Sprintf(format, args...)}
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
