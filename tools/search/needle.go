package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// byFrequency lists the bytes that are common in source code, commonest first.
const byFrequency = " et\tarnsio0\n,cl)(dup.fx/m1=\"_ghb2:vyA{}SETRC-I8346*wk5ONPLDM'F;[]97UBVG<>"

// A needle is a string to look for, by the two of its bytes that are rarest.
type needle struct {
	text         []byte
	fold         bool // ASCII letters match in either case; text is in lower case
	rare, second int  // offsets in text
	grams        []gram
}

func newNeedle(text string, fold bool) *needle {
	n := &needle{text: []byte(text), fold: fold}
	if fold {
		n.text = []byte(lowerASCII(text))
	}
	for i, c := range n.text {
		if rarity(c) > rarity(n.text[n.rare]) {
			n.rare = i
		}
		if i+gramSize <= len(text) {
			n.grams = append(n.grams, hashGram(n.text[i:]))
		}
	}
	best := -1
	for i, c := range n.text {
		score := rarity(c)
		if i == n.rare-1 || i == n.rare+1 || c == n.text[n.rare] {
			score /= 2 // these tend to come together
		}
		if i != n.rare && score > best {
			n.second, best = i, score
		}
	}
	return n
}

func rarity(c byte) int {
	if i := strings.IndexByte(byFrequency, c); i >= 0 {
		return i
	}
	if c >= 0xc0 {
		return 0 // every letter of a script starts with the same byte
	}
	return len(byFrequency)
}

// index returns the offset of the first occurrence, or -1.
func (n *needle) index(text []byte) int {
	if len(n.text) == 0 {
		return 0
	}
	at, end := 0, len(text)-len(n.text)+1
	// Looking for the rarest byte alone is fastest, until that gives too many false hits.
	if c := n.text[n.rare]; !n.fold || !isLetter(c) {
		for misses := 0; at < end && misses < 4+at/128; misses++ {
			i := bytes.IndexByte(text[at+n.rare:end+n.rare], c)
			if i < 0 {
				return -1
			}
			if at += i; n.startsAt(text, at) {
				return at
			}
			at++
		}
	}
	for at < end {
		at += n.skip(text[at+n.rare:end+n.rare], text[at+n.second:end+n.second])
		for stop := min(at+skipStep, end); at < stop; at++ {
			if text[at+n.rare]|0x20 == n.text[n.rare]|0x20 && n.startsAt(text, at) {
				return at
			}
		}
	}
	return -1
}

const skipStep = 32

// skip returns how many places, in whole steps, do not have the rare byte in a
// and the second in b. It tests eight at a time, and lets letter case pass.
func (n *needle) skip(a, b []byte) int {
	const ones, highs, cases = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	wantA, wantB := uint64(n.text[n.rare])*ones, uint64(n.text[n.second])*ones
	zeros := func(a, b []byte) uint64 {
		x := (binary.LittleEndian.Uint64(a) ^ wantA | (binary.LittleEndian.Uint64(b) ^ wantB)) &^ cases
		return (x - ones) &^ x
	}
	b = b[:len(a)]
	at := 0
	for ; at <= len(a)-skipStep; at += skipStep {
		p, q := (*[skipStep]byte)(a[at:at+skipStep]), (*[skipStep]byte)(b[at:at+skipStep])
		if (zeros(p[:], q[:])|zeros(p[8:], q[8:])|zeros(p[16:], q[16:])|zeros(p[24:], q[24:]))&highs != 0 {
			break
		}
	}
	return at
}

func (n *needle) startsAt(text []byte, at int) bool {
	text = text[at : at+len(n.text)]
	if !n.fold {
		return text[n.second] == n.text[n.second] && bytes.Equal(text, n.text)
	}
	for i, c := range text {
		if lowerByte(c) != n.text[i] {
			return false
		}
	}
	return true
}

// clauses say what a text must contain: at least one needle from each list.
type clauses [][]*needle

func (c clauses) metBy(contains func(*needle) bool) bool {
	for _, needles := range c {
		if !slices.ContainsFunc(needles, contains) {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func lowerByte(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		lower[i] = lowerByte(c)
	}
	return asString(lower)
}
