package search

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// maxAutomatonBytes bounds an automaton's tables. Past it they start over.
const maxAutomatonBytes = 8 << 20

// A state is the offset of its row in the table, or one of the values below.
type state int32

const (
	atLineStart state = 0
	unknown     state = -1
	matched     state = -2

	rowSize = 256
	// edge stands for the character before a line's start and after its end.
	edge rune = -1
)

// An automaton runs a regexp as a DFA that is built as the text calls for it.
// It takes a table look-up a byte, where package regexp is some ten times slower.
type automaton struct {
	*pattern
	table  []state // by state and byte; unknown for bytes that need a closer look
	wide   map[wideStep]state
	states []threads
	byKey  map[string]state
	size   int

	stepper stepper
}

type wideStep struct {
	from state
	char rune
}

// threads are the places that the program has reached after some text.
type threads struct {
	at       []uint32
	previous rune // edge, or a result of standIn
}

func newAutomaton(p *pattern) *automaton {
	a := &automaton{pattern: p, stepper: newStepper(p.program)}
	a.restart()
	return a
}

func (a *automaton) restart() {
	a.table, a.states, a.size = a.table[:0], nil, 0
	a.wide, a.byKey = map[wideStep]state{}, map[string]state{}
	a.intern(threads{previous: edge})
}

// find returns the offset at which the first match ends, or -1. text is whole lines.
func (a *automaton) find(text []byte) int {
	s := atLineStart
	for at := 0; at < len(text); {
		known, next := scanKnown(a.table, s, text[at:])
		if s, at = next, at+known; at == len(text) {
			break
		}
		char, size := utf8.DecodeRune(text[at:])
		if char == '\r' && !a.namesCR && at+1 < len(text) && text[at+1] == '\n' {
			char, size = '\n', 2
		}
		if s = a.step(s, char); s == matched {
			return at
		}
		at += size
	}
	if s != atLineStart && a.step(s, '\n') == matched {
		return len(text)
	}
	return -1
}

// scanKnown runs through the text for as long as the table knows the next state. It is kept apart
// from find so that its variables stay in registers.
//
//go:noinline
func scanKnown(table []state, s state, text []byte) (int, state) {
	for i, c := range text {
		next := table[int(s)+int(c)]
		if next < 0 {
			return i, s
		}
		s = next
	}
	return len(text), s
}

func (a *automaton) step(from state, char rune) state {
	inTable := char < utf8.RuneSelf && char != '\r'
	if inTable {
		if to := a.table[int(from)+int(char)]; to != unknown {
			return to
		}
	} else if to, ok := a.wide[wideStep{from, char}]; ok {
		return to
	}
	current := a.states[from/rowSize]
	if a.size > maxAutomatonBytes {
		a.restart()
		from = a.intern(current)
	}
	to := a.advance(current, char)
	if inTable {
		a.table[int(from)+int(char)] = to
	} else {
		a.wide[wideStep{from, char}] = to
		a.size += 32
	}
	return to
}

// advance moves each thread, and a new one, over a character.
func (a *automaton) advance(current threads, char rune) state {
	if char == '\n' {
		char = edge
	}
	next, found := threads{previous: standIn(char)}, false
	a.stepper.begin(current.previous, char)
	for _, pc := range append(slices.Clone(current.at), uint32(a.program.Start)) {
		if next.at, found = a.stepper.follow(pc, next.at); found {
			return matched
		}
	}
	if char == edge {
		return atLineStart
	}
	slices.Sort(next.at)
	next.at = slices.Compact(next.at)
	return a.intern(next)
}

func (a *automaton) intern(t threads) state {
	key := binary.LittleEndian.AppendUint32(nil, uint32(t.previous))
	for _, pc := range t.at {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s, ok := a.byKey[string(key)]
	if !ok {
		s = state(len(a.table))
		a.byKey[string(key)], a.states = s, append(a.states, t)
		for range rowSize {
			a.table = append(a.table, unknown)
		}
		a.size += 4*rowSize + 2*len(key)
	}
	return s
}
