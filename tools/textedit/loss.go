package textedit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// minElidedLines is how many lines must vanish before a comment is taken to stand for them.
const minElidedLines = 3

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		opener = `^(//+|#+|--|;+|%|\{?/\*+|\*|<!--|[(\[])`
		dots   = `(\.\.\.|…)`
		rest   = `\b(rest|remaining|remainder|existing|previous|original|other|everything else)\b`
		kept   = `\b(unchanged|omitted|the same|same as|as before|as is|for brevity|goes here)\b`
	)
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		opener + `?\W*` + dots + `\W+(\w+\W+){0,3}(` + rest + `|` + kept + `)`,
		opener + `\W*(\w+\W+){0,2}` + rest + `.*(` + kept + `|` + dots + `\W*$)`,
		opener + `\W*(the )?rest of (the )?\w+( here)?\W*$`,
		opener + `\W*(\w+ )?unchanged\W*$`,
	}, "|"))
})

var errNotUTF8 = errors.New("the file is not UTF-8, and its encoding is not known, so only ASCII can be added to it; " +
	`write the character as an escape such as \u00f6, or ask the user whether to convert the file`)

// CheckEncoding refuses a change that would write UTF-8 into a text in another encoding, such as GBK.
// Characters that are not ASCII may only stay, move or be copied.
func CheckEncoding(before, after string) error {
	if utf8.ValidString(before) {
		return nil
	}
	isASCII := func(r rune) bool { return r < utf8.RuneSelf }
	hunks, known := Hunks(before, after), map[string]bool{}
	for run := range strings.FieldsFuncSeq(before, isASCII) {
		// Some GBK is also valid UTF-8, for another character. Such a run is known only where it is removed.
		known[run] = !utf8.ValidString(run)
	}
	for _, h := range hunks {
		for run := range strings.FieldsFuncSeq(before[h.Start:h.End], isASCII) {
			known[run] = true
		}
	}
	for _, h := range hunks {
		for run := range strings.FieldsFuncSeq(h.Text, isASCII) {
			switch {
			case known[run]:
			case strings.Contains(run, replacementCharacter):
				return errUnreadable
			default:
				return errNotUTF8
			}
		}
	}
	return nil
}

// CheckLoss is CheckEncoding, and also refuses new text with a copied LineMark, or in which a
// comment stands for lines that its author left out.
func CheckLoss(before, after string) error {
	if err := CheckEncoding(before, after); err != nil {
		return err
	}
	if copiedMarks(after, before) {
		return errHasMark
	}
	if comment := elision(before, after); comment != "" {
		return fmt.Errorf("%q would replace the lines that it stands for; write them out, or use edit_file on only the lines that change", comment)
	}
	return nil
}

// elision returns a new comment such as "// ... rest unchanged" that stands in
// after for lines of before, or "" if there is none.
func elision(before, after string) string {
	hunks := Hunks(before, after)
	lost := func(h Edit) int { return CountLines(before[h.Start:h.End]) - CountLines(h.Text) }
	total := 0
	for _, h := range hunks {
		total += lost(h)
	}
	var old lineSet
	for _, h := range hunks {
		if max(total, lost(h)) < minElidedLines {
			continue
		}
		for line := range strings.Lines(h.Text) {
			if line = strings.TrimSpace(line); len(line) > maxShownWidth || !placeholder().MatchString(line) {
				continue
			}
			if old == nil {
				old = lineSet{}
				for known := range strings.Lines(before) {
					old[strings.TrimSpace(known)] = true
				}
			}
			if !old[line] {
				return line
			}
		}
	}
	return ""
}
