package textedit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// How much an error shows.
const (
	maxListedLines = 10
	maxShownLines  = 30
	maxShownWidth  = 300
)

var lineNumberPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *\d+( ?[:|→]|\t|  )`) })

// explainMiss says why old is not in text, and shows what is there instead.
func explainMiss(text, old, fresh string) error {
	message := "the old text is not in the file"
	wanted := SplitLines(old)
	if !slices.ContainsFunc(wanted, func(line string) bool { return !isBlank(line) && !lineNumberPrefix().MatchString(line) }) && hasWords(old) {
		message += "; it seems to start with line numbers, which are no part of the file: leave them out"
		for i, line := range wanted {
			wanted[i] = lineNumberPrefix().ReplaceAllString(line, "")
		}
	} else if at := strings.Index(text, fresh); hasWords(fresh) && at >= 0 && at == strings.LastIndex(text, fresh) {
		message += fmt.Sprintf("; the new text is at line %d already", LineAt(text, at))
	}
	lines := SplitLines(text)
	first, ok := nearest(lines, wanted)
	if !ok {
		return errors.New(message + ". Read the file again, and copy the text from it")
	}
	last := min(first+len(wanted)+1, len(lines))
	// Of a long block, show the part where it goes wrong.
	for i := 0; last-first > maxShownLines && i+contextLines < len(wanted) && Quotes.key(lines[first+contextLines]) == Quotes.key(wanted[i+contextLines]); i++ {
		first++
	}
	last = min(last, first+maxShownLines)
	var shown strings.Builder
	for _, line := range lines[first:last] {
		fmt.Fprintf(&shown, "\n%.*s", maxShownWidth, chomp(line))
	}
	return fmt.Errorf("%s. Copy from the nearest text, lines %d to %d:%s", message, first+1, last, shown.String())
}

// nearest returns where the lines are most like wanted. It serves only to word
// an error: no edit is made on likeness.
func nearest(lines, wanted []string) (int, bool) {
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	const lineWorth = 1000 // a whole line outweighs any words
	whole, words := map[string]int{}, map[string]int{}
	for i, line := range slices.Backward(wanted) {
		whole[strings.TrimSpace(line)] = i
		for word := range strings.FieldsFuncSeq(line, notWord) {
			words[word] = i
		}
	}
	votes := make([]int, len(lines)+1)
	for at, line := range lines {
		if i, ok := whole[strings.TrimSpace(line)]; ok && hasWords(line) {
			votes[max(at-i, 0)] += lineWorth
			continue
		}
		for word := range strings.FieldsFuncSeq(line, notWord) {
			if i, ok := words[word]; ok {
				votes[max(at-i, 0)] += len(word)
			}
		}
	}
	most := slices.Max(votes)
	return slices.Index(votes, most), most > 0
}

func listLines(lines []int) string {
	lines = slices.Compact(lines)
	if len(lines) == 1 {
		return fmt.Sprintf("line %d", lines[0])
	}
	names := make([]string, min(len(lines), maxListedLines+1))
	for i := range names {
		names[i] = strconv.Itoa(lines[i])
	}
	last := len(names) - 1
	if last == maxListedLines {
		names[last] = "more"
	}
	return "lines " + strings.Join(names[:last], ", ") + " and " + names[last]
}

// Plural words a count, such as "1 line" or "2 lines".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
