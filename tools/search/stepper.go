package search

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A stepper moves the threads of a regexp's program over one character. Unlike package regexp, it knows the word boundaries of every script.
type stepper struct {
	program *syntax.Prog
	char    rune
	holds   syntax.EmptyOp // the assertions, such as ^ and \b, that are true before char
	visited []uint64       // by instruction: the last round that reached it
	round   uint64
	todo    []uint32
}

func newStepper(program *syntax.Prog) stepper {
	return stepper{program: program, visited: make([]uint64, len(program.Inst))}
}

// begin starts the step over char. Either character may be edge.
func (s *stepper) begin(previous, char rune) {
	s.char, s.holds = char, syntax.EmptyOpContext(previous, char)
	s.round++
	if max(previous, char) < utf8.RuneSelf {
		return
	}
	s.holds &^= syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	if standIn(previous) != standIn(char) {
		s.holds |= syntax.EmptyWordBoundary
	} else {
		s.holds |= syntax.EmptyNoWordBoundary
	}
}

// follow appends to next the places that a thread at pc reaches over the character, preferred
// ones first. It stops if the thread matches before the character, and reports that.
func (s *stepper) follow(pc uint32, next []uint32) (_ []uint32, found bool) {
	for s.todo = append(s.todo[:0], pc); len(s.todo) > 0; {
		pc, s.todo = s.todo[len(s.todo)-1], s.todo[:len(s.todo)-1]
		if s.visited[pc] == s.round {
			continue
		}
		s.visited[pc] = s.round
		switch inst := &s.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return next, true
		case syntax.InstAlt, syntax.InstAltMatch:
			s.todo = append(s.todo, inst.Arg, inst.Out)
		case syntax.InstCapture, syntax.InstNop:
			s.todo = append(s.todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^s.holds == 0 {
				s.todo = append(s.todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(s.char) {
				next = append(next, inst.Out)
			}
		}
	}
	return next, false
}

// standIn returns one character for all those that a word boundary treats alike. In some scripts no space
// follows a word, so a word also ends where such a script meets another: \bfoo\b matches in "看foo的".
func standIn(char rune) rune {
	switch {
	case syntax.IsWordChar(char):
		return 'w'
	case char < utf8.RuneSelf || !unicode.In(char, unicode.L, unicode.M, unicode.N):
		return ' '
	case char == 'ー' || unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return '字'
	}
	return 'w'
}
