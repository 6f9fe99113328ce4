package document

import "strings"

// marks are the formats that change what text means: 10⁶ is not 106, and a struck number no longer counts.
type marks struct {
	script string // "sup", "sub" or empty
	struck bool
}

func (m marks) delimiters() (open, end string) {
	if m.script != "" {
		open, end = "<"+m.script+">", "</"+m.script+">"
	}
	if m.struck {
		open, end = "~~"+open, end+"~~"
	}
	return open, end
}

// A markedLine builds a line of Markdown from runs. Neighbouring runs with the
// same marks share one pair of delimiters, since Word splits runs at will.
type markedLine struct {
	done    strings.Builder
	pending strings.Builder // the text of the latest runs
	marks   marks           // of pending
}

func (l *markedLine) write(text string, m marks) {
	if text != "" && m != l.marks {
		l.flush()
		l.marks = m
	}
	l.pending.WriteString(text)
}

func (l *markedLine) plain(text string) { l.write(text, marks{}) }

// link adds the address of a link, unless the text before it is that address.
func (l *markedLine) link(address string) {
	if !strings.HasSuffix(l.String(), address) {
		l.plain(" <" + address + ">")
	}
}

func (l *markedLine) flush() {
	text := l.pending.String()
	if core := strings.TrimSpace(text); core != "" && l.marks != (marks{}) {
		open, end := l.marks.delimiters()
		text = strings.Replace(text, core, open+core+end, 1)
	}
	l.done.WriteString(text)
	l.pending.Reset()
}

func (l *markedLine) String() string {
	l.flush()
	return l.done.String()
}

// isOn reads a switch such as <w:strike/>, which is on unless its value says otherwise.
func isOn(property *element) bool {
	value := property.attr("val")
	return property != nil && value != "0" && value != "false" && value != "off"
}
