package notebook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"

	"patchpal-lsp/tools/textedit"
)

// Update returns the file's content with the cells of an edited Text. A cell
// that stays keeps its id, metadata and outputs, as it does when edited in Jupyter.
func (n *Notebook) Update(text string) (string, error) {
	drafts, err := n.split(text)
	if err != nil {
		return "", err
	}
	n.findOrigins(drafts)
	style := layoutOf(n.json)
	objects := make([]string, len(drafts))
	for i, d := range drafts {
		if d.origin == nil || d.kind != "" && d.kind != d.origin.kind {
			objects[i] = n.newCell(d, i, style)
			continue
		}
		object := d.origin.object
		objects[i] = object.Raw
		if d.source != d.origin.source {
			source := gjson.Get(object.Raw, "source")
			objects[i] = splice(object.Raw, source, rewriteSource(source, d.source, style))
		}
	}
	return splice(n.json, n.list, style.array(n.list, objects, 1)), nil
}

// findOrigins pairs the drafts with the cells that they were. An unchanged
// source counts for more than a number, which a model may repeat or reassign.
func (n *Notebook) findOrigins(drafts []draft) {
	bySource := map[string][]*cell{}
	for i := range n.cells {
		bySource[n.cells[i].source] = append(bySource[n.cells[i].source], &n.cells[i])
	}
	byNumber := func(d draft) []*cell {
		if d.number == 0 {
			return nil
		}
		return []*cell{&n.cells[d.number-1]}
	}
	byBoth := func(d draft) []*cell {
		if cells := byNumber(d); cells != nil && cells[0].source == d.source {
			return cells
		}
		return nil
	}
	taken := map[*cell]bool{}
	for _, candidates := range []func(draft) []*cell{byBoth, func(d draft) []*cell { return bySource[d.source] }, byNumber} {
		for i, d := range drafts {
			if d.origin != nil {
				continue
			}
			for _, c := range candidates(d) {
				if !taken[c] {
					drafts[i].origin, taken[c] = c, true
					break
				}
			}
		}
	}
}

// newCell encodes a cell that is new, or of a new kind.
func (n *Notebook) newCell(d draft, position int, style layout) string {
	kind, id, metadata := cmp.Or(d.kind, "code"), "", "{}"
	if gjson.Get(n.json, "nbformat_minor").Int() >= 5 { // before 4.5 an id is invalid, and since then required
		id = fmt.Sprintf(`"%08x"`, crc32.Update(uint32(position), crc32.IEEETable, []byte(n.json)))
	}
	if d.origin != nil {
		id, metadata = cmp.Or(d.origin.object.Get("id").Raw, id), cmp.Or(d.origin.object.Get("metadata").Raw, metadata)
	}
	members := []string{`"cell_type":"` + kind + `"`}
	if kind == "code" {
		members = append(members, `"execution_count":null`)
	}
	if id != "" {
		members = append(members, `"id":`+id)
	}
	members = append(members, `"metadata":`+metadata)
	if kind == "code" {
		members = append(members, `"outputs":[]`)
	}
	members = append(members, `"source":[`+strings.Join(quotedLines(escape(d.source)), ",")+"]")
	return style.object("{"+strings.Join(members, ",")+"}", 2)
}

func splice(text string, value gjson.Result, raw string) string {
	return textedit.Apply(text, []textedit.Edit{{Start: value.Index, End: value.Index + len(value.Raw), Text: raw}})
}

// A layout is how a file's JSON is spaced. Jupyter and VS Code indent by one
// space and Colab by two, and a notebook on Google Drive is all one line.
type layout struct{ newline, indent string }

func layoutOf(content string) layout {
	space := content[strings.IndexByte(content, '{')+1 : strings.IndexByte(content, '"')]
	end := strings.LastIndexByte(space, '\n')
	switch {
	case end < 0:
		return layout{}
	case strings.Contains(space, "\r\n"):
		return layout{"\r\n", space[end+1:]}
	}
	return layout{"\n", space[end+1:]}
}

// array encodes items in the place of an array that is nested depth levels deep, with its spacing.
func (l layout) array(old gjson.Result, items []string, depth int) string {
	if len(items) == 0 && len(elements(old)) > 0 {
		return "[]"
	} else if len(items) == 0 {
		return old.Raw
	}
	inner := l.newline + strings.Repeat(l.indent, depth+1)
	open, separator, end := "["+inner, ","+inner, l.newline+strings.Repeat(l.indent, depth)+"]"
	if was := elements(old); len(was) > 0 {
		after := func(item gjson.Result) int { return item.Index + len(item.Raw) - old.Index }
		open, end = old.Raw[:was[0].Index-old.Index], old.Raw[after(was[len(was)-1]):]
		if separator = "," + open[1:]; len(was) > 1 {
			separator = old.Raw[after(was[0]) : was[1].Index-old.Index]
		}
	}
	return open + strings.Join(items, separator) + end
}

// object spaces compact JSON that is nested depth levels deep.
func (l layout) object(compact string, depth int) string {
	var spaced bytes.Buffer
	if l.newline == "" || json.Indent(&spaced, []byte(compact), strings.Repeat(l.indent, depth), l.indent) != nil {
		return compact
	}
	return strings.ReplaceAll(spaced.String(), "\n", l.newline)
}
