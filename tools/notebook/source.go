package notebook

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"patchpal-lsp/tools/textedit"
)

// escapeSequence matches one escaped character of a JSON string. A surrogate pair is one.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.`)
})

// rewriteSource encodes a new text in the place of a cell's source. The characters
// that stay keep their spelling, such as \u003c for "<", and a string stays a string.
func rewriteSource(old gjson.Result, text string, style layout) string {
	var escaped, decoded strings.Builder
	var offsets []int // in escaped, of each byte of decoded
	add := func(raw, characters string) {
		for i := range len(characters) {
			offsets = append(offsets, escaped.Len()+i)
		}
		escaped.WriteString(raw)
		decoded.WriteString(characters)
	}
	for _, part := range parts(old) {
		raw, from := part.Raw[1:len(part.Raw)-1], 0
		for _, at := range escapeSequence().FindAllStringIndex(raw, -1) {
			add(raw[from:at[0]], raw[from:at[0]])
			add(raw[at[0]:at[1]], unescape(raw[at[0]:at[1]]))
			from = at[1]
		}
		add(raw[from:], raw[from:])
	}
	offsets = append(offsets, escaped.Len())

	edits := textedit.Edits(decoded.String(), text)
	for i, e := range edits {
		edits[i] = textedit.Edit{Start: offsets[e.Start], End: offsets[e.End], Text: escape(e.Text)}
	}
	result := textedit.Apply(escaped.String(), edits)
	if !old.IsArray() {
		return `"` + result + `"`
	}
	return style.array(old, quotedLines(result), 3)
}

// quotedLines cuts the inside of a JSON string into one string for each line.
func quotedLines(escaped string) (lines []string) {
	from := 0
	for _, at := range escapeSequence().FindAllStringIndex(escaped, -1) {
		if escaped[at[0]:at[1]] == `\n` {
			lines, from = append(lines, `"`+escaped[from:at[1]]+`"`), at[1]
		}
	}
	if from < len(escaped) {
		lines = append(lines, `"`+escaped[from:]+`"`)
	}
	return lines
}

// escape returns the inside of the JSON string for text.
func escape(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

func unescape(escaped string) string { return gjson.Parse(`"` + escaped + `"`).Str }
