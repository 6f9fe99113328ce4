// Package textedit finds, splices, compares and merges text. It does no I/O,
// and knows nothing of files, editors or models. Text is bytes: it need not be
// UTF-8, and a line ends with "\n" or "\r\n". Hunks and Merge also take a text that
// is OnlyCR; for all else, convert it first.
package textedit

import (
	"strings"
	"unicode/utf8"
)

// An Edit replaces the bytes from Start up to End of the old text. A list of
// edits is sorted, and its ranges are disjoint.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns text with the edits made.
func Apply(text string, edits []Edit) string {
	size := len(text)
	for _, e := range edits {
		size += len(e.Text) - (e.End - e.Start)
	}
	var out strings.Builder
	out.Grow(size)
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.Start])
		out.WriteString(e.Text)
		done = e.End
	}
	out.WriteString(text[done:])
	return out.String()
}

// Hunks returns the edits of whole lines that turn before into after.
func Hunks(before, after string) []Edit {
	verbatim := after
	before, after = BothWithLF(before, after)
	head, tail := CommonLines(before, after)
	a, b := SplitLines(before[head:len(before)-tail]), SplitLines(after[head:len(after)-tail])
	var hunks []Edit
	from, to, line := head, head, 0
	for _, c := range compare(a, b) {
		same := size(a[line:c.a0])
		from, to = from+same, to+same
		removed, added := size(a[c.a0:c.a1]), size(b[c.b0:c.b1])
		hunks = append(hunks, Edit{from, from + removed, verbatim[to : to+added]})
		from, to, line = from+removed, to+added, c.a1
	}
	return hunks
}

// Edits is Hunks narrowed to the characters that differ, so that an editor's
// cursors and marks survive. No edit splits a character or a CRLF pair.
func Edits(before, after string) []Edit {
	var edits []Edit
	for _, h := range Hunks(before, after) {
		old, fresh := SplitLines(before[h.Start:h.End]), SplitLines(h.Text)
		if len(old) != len(fresh) {
			old, fresh = []string{before[h.Start:h.End]}, []string{h.Text}
		}
		at := h.Start
		for i, line := range old {
			if line != fresh[i] {
				head, tail := commonCharacters(line, fresh[i])
				edits = append(edits, Edit{at + head, at + len(line) - tail, fresh[i][head : len(fresh[i])-tail]})
			}
			at += len(line)
		}
	}
	return edits
}

// Stat counts the lines that a change adds and removes.
func Stat(before, after string) (added, removed int) {
	before, after = BothWithLF(before, after)
	for _, h := range Hunks(before, after) {
		added += CountLines(h.Text)
		removed += CountLines(before[h.Start:h.End])
	}
	return added, removed
}

// CommonEnds counts the bytes that two texts share at the start and, after those, at the end.
func CommonEnds(a, b string) (head, tail int) {
	head = commonPrefix(a, b)
	return head, commonSuffix(a[head:], b[head:])
}

// CommonLines returns the size of the whole lines that a and b start and end with.
func CommonLines(a, b string) (head, tail int) {
	return commonUpTo(a, b, startsLine)
}

// commonCharacters returns the size of the whole characters that a and b start and end with.
func commonCharacters(a, b string) (head, tail int) {
	return commonUpTo(a, b, startsCharacter)
}

func commonUpTo(a, b string, boundary func(text string, at int) bool) (head, tail int) {
	head = commonPrefix(a, b)
	for head > 0 && (!boundary(a, head) || !boundary(b, head)) {
		head--
	}
	tail = commonSuffix(a[head:], b[head:])
	for tail > 0 && (!boundary(a, len(a)-tail) || !boundary(b, len(b)-tail)) {
		tail--
	}
	return head, tail
}

func startsLine(text string, at int) bool { return at == 0 || text[at-1] == '\n' }

func startsCharacter(text string, at int) bool {
	return at == 0 || at == len(text) || utf8.RuneStart(text[at]) && text[at-1:at+1] != "\r\n"
}

// stride is how many bytes are compared at once, which the runtime vectorises.
const stride = 256

func commonPrefix(a, b string) int {
	n, most := 0, min(len(a), len(b))
	for n+stride <= most && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) int {
	i, j := len(a), len(b)
	for min(i, j) >= stride && a[i-stride:i] == b[j-stride:j] {
		i, j = i-stride, j-stride
	}
	for min(i, j) > 0 && a[i-1] == b[j-1] {
		i, j = i-1, j-1
	}
	return len(a) - i
}
