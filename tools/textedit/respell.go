package textedit

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const replacementCharacter = "\uFFFD"

var errUnreadable = errors.New("the file has bytes that are not UTF-8, and U+FFFD in the new text cannot say which is meant; " +
	"use edit_file to change only the text around them")

// Overwrite returns content in the spelling of the text that it replaces: with
// its line endings, and with its bytes where content has U+FFFD for them.
func Overwrite(text, content string) (string, error) {
	if text == "" {
		return content, nil
	}
	eol := soleEnding(text)
	if eol != "" && utf8.ValidString(text) {
		return withEndings(content, eol), nil
	}
	if !strings.Contains(text, "\n") {
		eol = soleEnding(content)
	}
	f := fit{level: LineEndings, eol: cmp.Or(eol, endingNear(text, len(text)))}
	return f.respell(SplitLines(text), SplitLines(Readable(text)), SplitLines(content))
}

// A fit says how the text that was sent differs from the file's.
type fit struct {
	level Looseness
	shift shift
	eol   string // for a new line with no neighbour to take an ending from
}

// respell makes the change from old to fresh in actual, the file's spelling of
// old, line for line. What the change leaves alone keeps the file's bytes.
func (f fit) respell(actual, old, fresh []string) (string, error) {
	var out strings.Builder
	write := func(content string, like, line int) {
		out.WriteString(content)
		if like >= 0 {
			f.eol = cmp.Or(ending(actual[like]), f.eol)
		}
		if ending(fresh[line]) != "" {
			out.WriteString(f.eol)
		}
	}
	var words unreadableWords
	a, b := chompAll(old), chompAll(fresh)
	i, j := 0, 0
	for _, c := range append(compare(a, b), change{len(a), len(a), len(b), len(b)}) {
		for ; i < c.a0; i, j = i+1, j+1 {
			write(chomp(actual[i]), i, j)
		}
		// Of two lines that read alike and differ in their bytes, one goes: which?
		if c.b0 == c.b1 && c.a0 < c.a1 && c.a0 > 0 && a[c.a0-1] == a[c.a1-1] &&
			!utf8.ValidString(actual[c.a1-1]) && chomp(actual[c.a0-1]) != chomp(actual[c.a1-1]) {
			return "", errUnreadable
		}
		for ; j < c.b1; j++ {
			line, _ := f.shift.apply(b[j])
			like := min(c.a0+j-c.b0, c.a1-1)
			if c.a1-c.a0 == c.b1-c.b0 {
				line = f.carryOver(chomp(actual[like]), a[like], line)
			}
			if strings.Contains(line, replacementCharacter) {
				if words == nil {
					words = findUnreadableWords(actual)
				}
				var err error
				if line, err = words.restore(line); err != nil {
					return "", err
				}
			}
			write(line, like, j)
		}
		i = c.a1
	}
	return out.String(), nil
}

func chompAll(lines []string) []string {
	chomped := make([]string, len(lines))
	for i, line := range lines {
		chomped[i] = chomp(line)
	}
	return chomped
}

// carryOver gives a changed line the file's characters where it has not changed.
func (f fit) carryOver(actual, old, fresh string) string {
	if actual == old {
		return fresh
	}
	was, wasAt := f.level.trim(actual)
	sent, sentAt := f.level.trim(old)
	body, bodyAt := f.level.trim(fresh)
	tail := fresh[bodyAt+len(body):]
	if tail == old[sentAt+len(sent):] && body != "" && was != "" {
		tail = actual[wasAt+len(was):]
	}
	if was != sent {
		original, a, b := strings.Split(was, ""), strings.Split(sent, ""), strings.Split(body, "")
		head, end := commonCharacters(sent, body)
		// A line that has nothing at either end in common is another line.
		if head+end > 0 && len(original) == len(a) {
			i, j := 0, 0
			for _, c := range append(compare(a, b), change{len(a), len(a), len(b), len(b)}) {
				copy(b[j:c.b0], original[i:c.a0])
				i, j = c.a1, c.b1
			}
			body = strings.Join(b, "")
		}
	}
	return fresh[:bodyAt] + body + tail
}

// unreadableWords maps words with U+FFFD to the bytes that they stand for, or
// to "" if they stand for several spellings.
type unreadableWords map[string]string

func endsWord(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) }

func findUnreadableWords(lines []string) unreadableWords {
	words := unreadableWords{}
	for _, line := range lines {
		if utf8.ValidString(line) {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, endsWord) {
			shown := Readable(word)
			if other, known := words[shown]; known && other != word {
				word = ""
			}
			words[shown] = word
		}
	}
	return words
}

func (words unreadableWords) restore(line string) (string, error) {
	if len(words) == 0 {
		return line, nil
	}
	var out strings.Builder
	for word := range strings.FieldsFuncSeq(line, endsWord) {
		var before string
		before, line, _ = strings.Cut(line, word)
		if strings.Contains(word, replacementCharacter) {
			if word = words[word]; word == "" {
				return "", errUnreadable
			}
		}
		out.WriteString(before + word)
	}
	return out.String() + line, nil
}
