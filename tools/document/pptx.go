package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// rowTolerance is how far, in EMU, the tops of shapes in one row may differ: a fifth of an inch.
const rowTolerance = 182_880

// A slideReader writes a presentation as Markdown.
type slideReader struct {
	archive *archive
	part    part
	layouts map[string]places
	places  places // of the layout of the slide being read
}

// places holds where placeholders stand, by "idx N" and by "type NAME".
type places map[string]*element

// A shape is the text of one thing on a slide, and where it stands.
type shape struct {
	text string
	x, y int
}

func readSlides(a *archive, main part) string {
	r := &slideReader{archive: a, layouts: map[string]places{}}
	var out strings.Builder
	number, hasText := 0, false
	for entry := range main.find("sldIdLst").each("sldId") {
		slide := a.open(main.byID[entry.relationID()].target)
		r.part, r.places = slide, r.placesOf(slide.target("slideLayout"), "slideMaster")
		text := r.shapes(slide.find("cSld", "spTree"))

		r.part = a.openIfAny(slide.target("notesSlide"))
		for _, e := range r.part.within("sp") {
			if placeholder := placeholderOf(e); placeholder == nil || placeholder.attr("type") == "body" {
				if notes := r.paragraphs(e); notes != "" {
					text += "Notes: " + notes + "\n\n"
				}
			}
		}
		hidden := ""
		if slide.attr("show") == "0" {
			hidden = ", hidden"
		}
		number, hasText = number+1, hasText || text != ""
		fmt.Fprintf(&out, "--- Slide %d%s ---\n%s", number, hidden, text)
	}
	if !hasText {
		return ""
	}
	return out.String()
}

// placesOf returns the places that a layout gives, itself or through its parent.
func (r *slideReader) placesOf(name, parentKind string) places {
	if known, ok := r.layouts[name]; ok {
		return known
	}
	layout, found := r.archive.openIfAny(name), places{}
	var inherited places
	if parentKind != "" {
		inherited = r.placesOf(layout.target(parentKind), "")
	}
	for _, e := range layout.within("sp") {
		if placeholder := placeholderOf(e); placeholder != nil {
			kind := "type " + cmp.Or(placeholder.attr("type"), "body")
			found[kind] = cmp.Or(offsetOf(e), inherited[kind])
			found["idx "+placeholder.attr("idx")] = found[kind]
		}
	}
	r.layouts[name] = found
	return found
}

func placeholderOf(e *element) *element {
	if len(e.children) == 0 {
		return nil
	}
	return e.children[0].find("nvPr", "ph")
}

func offsetOf(e *element) *element {
	return cmp.Or(e.find("spPr", "xfrm", "off"), e.find("xfrm", "off"), e.find("grpSpPr", "xfrm", "off"))
}

// shapes returns a group's text: the title, then row by row from the left.
func (r *slideReader) shapes(group *element) string {
	var shapes []shape
	previous := shape{y: math.MinInt32}
	for _, e := range group.content() {
		if e.name == "AlternateContent" {
			if chosen := e.find("Choice").content(); len(chosen) > 0 {
				e = chosen[0]
			}
		}
		s := shape{text: r.textOf(e), x: previous.x, y: previous.y}
		placeholder := placeholderOf(e)
		kind, at := placeholder.attr("type"), offsetOf(e)
		if s.text == "" || kind == "sldNum" {
			continue
		}
		if at == nil && placeholder != nil {
			at = cmp.Or(r.places["idx "+placeholder.attr("idx")], r.places["type "+kind])
		}
		if at != nil {
			s.x, s.y = at.number("x"), at.number("y")
		}
		if kind == "title" || kind == "ctrTitle" {
			s = shape{text: "# " + s.text, x: math.MinInt32, y: math.MinInt32}
		}
		shapes, previous = append(shapes, s), s
	}
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Compare(a.y, b.y) })
	for i := 1; i < len(shapes); i++ {
		if shapes[i].y-shapes[i-1].y < rowTolerance {
			shapes[i].y = shapes[i-1].y
		}
	}
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.x, b.x)) })
	var out strings.Builder
	for _, s := range shapes {
		out.WriteString(s.text + "\n\n")
	}
	return out.String()
}

func (r *slideReader) textOf(e *element) string {
	switch e.name {
	case "grpSp":
		return strings.TrimSpace(r.shapes(e))
	case "pic":
		return pictureNote(e.find("nvPicPr", "cNvPr"))
	case "graphicFrame":
		return r.graphic(e.find("graphic", "graphicData"))
	}
	return r.paragraphs(e)
}

// graphic returns the text of a table, a diagram or a chart.
func (r *slideReader) graphic(data *element) string {
	if diagram := data.find("relIds"); diagram != nil {
		return r.paragraphs(r.archive.parse(r.part.byID[diagram.attr("dm")].target))
	}
	if chart := data.find("chart"); chart != nil {
		return strings.TrimSpace("[chart] " + r.paragraphs(r.archive.parse(r.part.byID[chart.relationID()].target)))
	}
	var rows [][]string
	for tr := range data.find("tbl").each("tr") {
		var row []string
		for cell := range tr.each("tc") {
			row = append(row, r.paragraphs(cell))
		}
		rows = append(rows, row)
	}
	return strings.TrimSpace(markdownTable(rows))
}

func (r *slideReader) paragraphs(e *element) string {
	var lines []string
	for _, p := range e.within("p") {
		var line markedLine
		r.runs(&line, p)
		if text := strings.TrimRight(line.String(), " \t\n"); text != "" {
			lines = append(lines, strings.Repeat("  ", min(max(p.find("pPr").number("lvl"), 0), listLevels))+text)
		}
	}
	return strings.Join(lines, "\n")
}

func (r *slideReader) runs(line *markedLine, parent *element) {
	for _, e := range parent.content() {
		switch e.name {
		case "br":
			line.plain("\n")
		case "oMath":
			line.plain(equation(e))
		case "r", "fld":
			if t := e.find("t"); t != nil {
				line.write(t.text, slideMarks(e.find("rPr")))
			}
			if link := r.part.byID[e.find("rPr", "hlinkClick").relationID()]; link.kind == "hyperlink" {
				line.link(r.archive.repeat(link.target))
			}
		default:
			r.runs(line, e)
		}
	}
}

func slideMarks(properties *element) marks {
	strike := properties.attr("strike")
	look := marks{struck: strike == "sngStrike" || strike == "dblStrike"}
	// The baseline is "30000" for 30%, or "30%" in the strict format.
	switch baseline, _ := strconv.ParseFloat(strings.TrimSuffix(properties.attr("baseline"), "%"), 64); {
	case baseline > 0:
		look.script = "sup"
	case baseline < 0:
		look.script = "sub"
	}
	return look
}
