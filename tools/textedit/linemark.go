package textedit

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// gutter ends a line mark. Hardly any file has it right after a number at the start of a line.
const gutter = "│"

var (
	lineMark   = regexp.MustCompile(`(?m)^[1-9]\d*0` + gutter)
	otherMark  = regexp.MustCompile(`(?m)^\d*[1-9]` + gutter)
	errHasMark = errors.New("the new text has a line number such as 20" + gutter + ", which is no part of a file; leave those out")
)

// LineMark returns what is shown before a line so that a reader can cite it: "20│" for every
// tenth line, and "" for the others. That costs a tenth of what numbering each line does.
func LineMark(line int) string {
	if line%10 != 0 {
		return ""
	}
	return strconv.Itoa(line) + gutter
}

// copiedMarks reports whether text has line marks that cannot be the content of file.
// A text that also numbers other lines in that way is meant as it stands.
func copiedMarks(text, file string) bool {
	hasMark := func(text string) bool { return strings.Contains(text, "0"+gutter) && lineMark.MatchString(text) }
	return hasMark(text) && !otherMark.MatchString(text) && !hasMark(file)
}
