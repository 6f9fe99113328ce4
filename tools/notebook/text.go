package notebook

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"patchpal-lsp/tools/textedit"
)

// marker matches the line that starts a cell or an output. Its groups are the
// rule, the label, the cell's number and the cell's kind. It need not fill its
// line, so an edit that drops the line end beside it does not join two cells.
var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-{3,}) (Cell|New cell|Output of cell)(?: (\d+))?(?:: (code|markdown|raw))? -{3,}(?:\r?\n)?`)
})

// embeddedData matches the data of a picture that Colab has pasted into a cell's source.
var embeddedData = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`;base64,[A-Za-z0-9+/=]{200,}`) })

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`;base64,\[[^]\n]* left out, id [0-9a-f]{8}\]`) })

// hidden stands, byte for byte, for the text that Replace must not match.
const hidden = "\x1f"

func (n *Notebook) avoidMarkersIn(text string) {
	for _, match := range marker().FindAllStringSubmatch(text, -1) {
		if len(match[1]) >= len(n.rule) {
			n.rule = match[1] + "-"
		}
	}
}

// Text returns the notebook as it is shown and edited:
//
//	--- Cell 1: code ---
//	print(6 * 7)
//	--- Output of cell 1 ---
//	42
func (n *Notebook) Text() string { return n.render(func(text string) string { return text }) }

// Help tells a model how to change the text.
func (n *Notebook) Help() string {
	return fmt.Sprintf("This notebook is shown as cells; edit them as shown. A line %q (or markdown) starts a new cell. "+
		"To delete a cell, remove its marker line and its source.", n.rule+" New cell: code "+n.rule)
}

// render passes all that is not a cell's source through frame.
func (n *Notebook) render(frame func(string) string) string {
	var text strings.Builder
	for i, c := range n.cells {
		text.WriteString(frame(fmt.Sprintf("%s Cell %d: %s %[1]s\n", n.rule, i+1, c.kind)))
		text.WriteString(embeddedData().ReplaceAllStringFunc(c.source, func(data string) string {
			name := fmt.Sprintf(";base64,[%s left out, id %08x]", kilobytes(len(data)), crc32.ChecksumIEEE([]byte(data)))
			n.embedded[name] = data
			return frame(name)
		}) + "\n")
		if c.output != "" {
			text.WriteString(frame(fmt.Sprintf("%s Output of cell %d %[1]s\n%[3]s", n.rule, i+1, c.output)))
		}
	}
	return text.String()
}

// Replace is textedit.Replace on Text. It looks only in the cells' sources,
// because outputs often repeat the code, unless old itself quotes a marker or
// a placeholder.
func (n *Notebook) Replace(old, fresh string, count int) ([]textedit.Edit, textedit.Looseness, error) {
	if marker().MatchString(old) || placeholder().MatchString(old) {
		return textedit.Replace(n.Text(), old, fresh, count)
	}
	sources := n.render(func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = strings.Repeat(hidden, len(line))
		}
		return strings.Join(lines, "\n")
	})
	edits, level, err := textedit.Replace(sources, old, fresh, count)
	if err != nil {
		err = errors.New("in the cells' source, " + strings.ReplaceAll(err.Error(), hidden, ""))
	}
	return edits, level, err
}

// A draft is a cell as an edited text has it.
type draft struct {
	number int // as its marker says; zero for none
	kind   string
	source string
	origin *cell // nil for a new cell
}

// split cuts an edited Text into cells.
func (n *Notebook) split(text string) ([]draft, error) {
	n.Text() // collects the embedded data
	var markers [][]int
	for _, m := range marker().FindAllStringSubmatchIndex(text, -1) {
		if m[3]-m[2] == len(n.rule) {
			markers = append(markers, m)
		}
	}
	markers = append(markers, []int{len(text)})
	if strings.TrimSpace(text[:markers[0][0]]) != "" {
		return nil, fmt.Errorf("the text must be a notebook's JSON, or cells that each start with a line such as %q", n.rule+" New cell: code "+n.rule)
	}
	var drafts []draft
	for i, m := range markers[:len(markers)-1] {
		group := func(g int) string { return text[max(m[2*g], 0):max(m[2*g+1], 0)] }
		number, _ := strconv.Atoi(group(3))
		if number > len(n.cells) {
			number = 0
		}
		var old cell
		if number > 0 {
			old = n.cells[number-1]
		}
		body := text[m[1]:markers[i+1][0]]
		if !strings.Contains(old.source, "\r") {
			body = strings.ReplaceAll(body, "\r\n", "\n") // the file's own line ends are not those of its cells
		}
		if group(2) == "Output of cell" {
			if !n.hasOutput(old, body) {
				return nil, errors.New("an output cannot be edited: it comes from running its cell. Change only the cells' source")
			}
			continue
		}
		source := placeholder().ReplaceAllStringFunc(strings.TrimSuffix(body, "\n"), func(name string) string {
			if data, ok := n.embedded[name]; ok {
				return data
			}
			return name
		})
		drafts = append(drafts, draft{number: number, kind: group(4), source: source})
	}
	return drafts, nil
}

// hasOutput reports whether text is a cell's output, unchanged. That is usually
// the likely cell's, but a text that was written anew may number its cells anew.
func (n *Notebook) hasOutput(likely cell, text string) bool {
	same := func(c cell) bool { return strings.TrimSpace(c.output) == strings.TrimSpace(text) }
	return same(likely) || slices.ContainsFunc(n.cells, same)
}
