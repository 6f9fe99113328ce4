package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// maxSpan bounds the columns that one cell covers; Word allows 63.
const maxSpan = 64

// maxInheritance bounds a chain of styles, which can be a loop.
const maxInheritance = 16

// A wordReader writes a Word document as Markdown, with tracked changes accepted.
type wordReader struct {
	archive *archive
	part    part // the one being read
	styles  map[string]paragraphStyle
	lists   *numbering
	// definitions holds each style's element by its id, for the properties of its runs.
	definitions map[string]*element
}

// A paragraphStyle is what a style, or a paragraph itself, says about structure.
type paragraphStyle struct {
	parent  string
	heading int
	list    string
	level   int
}

func readWord(a *archive, main part) string {
	w := &wordReader{archive: a, part: main, styles: map[string]paragraphStyle{}, definitions: map[string]*element{}}
	w.lists = newNumbering(a.parse(main.target("numbering")))
	for e := range a.parse(main.target("styles")).each("style") {
		style := styleOf(e.find("pPr"))
		style.parent = e.find("basedOn").attr("val")
		name := strings.ToLower(e.find("name").attr("val"))
		if level, ok := strings.CutPrefix(name, "heading "); ok {
			style.heading, _ = strconv.Atoi(level)
		} else if name == "title" {
			style.heading = 1
		}
		w.styles[e.attr("styleId")], w.definitions[e.attr("styleId")] = style, e
	}

	var out strings.Builder
	w.blocks(&out, main.element)
	shown := map[string]bool{"": true}
	for _, r := range main.relations {
		switch r.kind {
		case "footnotes", "endnotes", "comments":
			w.part = a.openIfAny(r.target)
			for _, note := range w.part.content() {
				if text := w.text(note); text != "" {
					fmt.Fprintf(&out, "%s: %s\n\n", noteMark(note.name, note), strings.TrimPrefix(note.attr("author")+": "+text, ": "))
				}
			}
		case "header", "footer":
			w.part = a.openIfAny(r.target)
			if text := w.text(w.part.element); !shown[text] {
				shown[text] = true
				fmt.Fprintf(&out, "[page %s] %s\n\n", r.kind, text)
			}
		}
	}
	return out.String()
}

func noteMark(kind string, e *element) string { return "[^" + kind + e.attr("id") + "]" }

func styleOf(properties *element) paragraphStyle {
	style := paragraphStyle{
		parent: properties.find("pStyle").attr("val"),
		list:   properties.find("numPr", "numId").attr("val"),
		level:  properties.find("numPr", "ilvl").number("val"),
	}
	if outline := properties.find("outlineLvl"); outline != nil && outline.number("val") < listLevels {
		style.heading = outline.number("val") + 1
	}
	return style
}

func (w *wordReader) text(e *element) string {
	var out strings.Builder
	w.blocks(&out, e)
	return strings.TrimSpace(out.String())
}

func (w *wordReader) blocks(out *strings.Builder, parent *element) {
	for _, e := range parent.content() {
		switch e.name {
		case "p":
			w.paragraph(out, e)
		case "tbl":
			out.WriteString(w.table(e) + "\n")
		case "del", "moveFrom":
		default:
			w.blocks(out, e)
		}
	}
}

func (w *wordReader) paragraph(out *strings.Builder, p *element) {
	style := styleOf(p.find("pPr"))
	for i := 0; style.parent != "" && i < maxInheritance; i++ {
		base := w.styles[style.parent]
		style = paragraphStyle{base.parent, cmp.Or(style.heading, base.heading), cmp.Or(style.list, base.list), cmp.Or(style.level, base.level)}
	}
	content := paragraphContent{style: p.find("pPr", "pStyle").attr("val")}
	w.runs(&content, p, marks{})
	text := strings.TrimRight(content.line.String(), " \t\n")
	if text == "" && p.find("pPr", "rPr", "del") != nil {
		return
	}
	level := min(max(style.level, 0), listLevels-1)
	label := w.lists.next(style.list, level)
	switch {
	case text == "":
	case style.heading > 0:
		out.WriteString(strings.Repeat("#", min(style.heading, 6)) + " " + label + text + "\n\n")
	case label != "":
		out.WriteString(strings.Repeat("  ", level) + label + text + "\n\n")
	default:
		out.WriteString(text + "\n\n")
	}
	out.WriteString(content.boxes.String())
}

// paragraphContent collects a paragraph's text, and the text boxes anchored in it.
type paragraphContent struct {
	style string
	line  markedLine
	boxes strings.Builder
}

func (w *wordReader) runs(content *paragraphContent, parent *element, look marks) {
	line := &content.line
	for _, e := range parent.content() {
		switch e.name {
		case "r":
			w.runs(content, e, w.marksOf(e, content.style))
		case "t":
			line.write(e.text, look)
		case "tab", "ptab":
			line.plain("\t")
		case "br", "cr":
			line.plain("\n")
		case "noBreakHyphen":
			line.write("-", look)
		case "oMath":
			line.plain(equation(e))
		case "footnoteReference", "endnoteReference", "commentReference":
			line.plain(noteMark(strings.TrimSuffix(e.name, "Reference"), e))
		case "docPr":
			line.plain(pictureNote(e))
		case "txbxContent":
			w.blocks(&content.boxes, e)
		case "hyperlink":
			w.runs(content, e, look)
			if address := w.part.byID[e.relationID()].target; address != "" {
				line.link(w.archive.repeat(address))
			}
		case "pPr", "del", "moveFrom":
		default:
			w.runs(content, e, look)
		}
	}
}

// marksOf reads each property from the run itself, else from its style, else from its paragraph's.
func (w *wordReader) marksOf(run *element, paragraphStyle string) marks {
	sources := []*element{run.find("rPr")}
	for _, id := range []string{run.find("rPr", "rStyle").attr("val"), paragraphStyle} {
		for i := 0; id != "" && i < maxInheritance; i++ {
			sources, id = append(sources, w.definitions[id].find("rPr")), w.styles[id].parent
		}
	}
	property := func(name string) *element {
		for _, properties := range sources {
			if e := properties.find(name); e != nil {
				return e
			}
		}
		return nil
	}
	// Text that is moved by 3 points or more looks raised or lowered. Less only aligns it.
	const minShift = 6 // in half points
	look, shift := marks{struck: isOn(property("strike")) || isOn(property("dstrike"))}, property("position").number("val")
	switch align := property("vertAlign").attr("val"); {
	case align == "superscript", align != "subscript" && shift >= minShift:
		look.script = "sup"
	case align == "subscript", shift <= -minShift:
		look.script = "sub"
	}
	return look
}

func (w *wordReader) table(table *element) string {
	blanks := func(n int) []string {
		return make([]string, len(w.archive.repeat(strings.Repeat(" ", min(max(n, 0), maxSpan)))))
	}
	var rows [][]string
	for _, tr := range table.within("tr") {
		if tr.find("trPr", "del") != nil {
			continue
		}
		row := blanks(tr.find("trPr", "gridBefore").number("val"))
		for _, cell := range tr.within("tc") {
			row = append(append(row, w.text(cell)), blanks(cell.find("tcPr", "gridSpan").number("val")-1)...)
		}
		rows = append(rows, row)
	}
	return markdownTable(rows)
}
