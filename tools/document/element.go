package document

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"golang.org/x/net/html/charset"
)

const (
	maxElements  = 4_000_000 // in all parts of a document; two attributes count as one more
	maxTokenSize = 16 << 20  // of one tag or run of text
	// maxDepth bounds how deeply XML elements nest.
	maxDepth = 256
)

// An element is a node of an Office part, named without its namespace.
// Its methods take nil for an element that is missing.
type element struct {
	name     string
	attrs    []xml.Attr
	children []*element
	text     string // only of "t", the one element that holds any
}

// parseElements reads a part, and counts its elements off budget.
func parseElements(ctx context.Context, part io.Reader, budget *int) (*element, error) {
	limited := &io.LimitedReader{R: part}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = charset.NewReaderLabel
	open := []*element{{}}
	var text []byte
	for tokens := 0; ; tokens++ {
		limited.N = maxTokenSize
		token, err := decoder.RawToken()
		top := open[len(open)-1]
		if limited.N == 0 {
			return nil, fmt.Errorf("has a tag or a run of text of over %d MB, like a zip bomb", maxTokenSize>>20)
		}
		if tokens%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return nil, damaged(err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			switch *budget -= 1 + len(t.Attr)/2; {
			case *budget < 0:
				return nil, fmt.Errorf("has over %d XML elements; split it", maxElements)
			case len(open) > maxDepth:
				return nil, fmt.Errorf("is nested over %d levels deep", maxDepth)
			}
			child := &element{name: t.Name.Local, attrs: t.Attr}
			if top.name != "rPr" || affectsMeaning(child.name) {
				top.children = append(top.children, child)
			}
			open, text = append(open, child), text[:0]
		case xml.CharData:
			if top.name == "t" {
				text = append(text, t...)
			}
		case xml.EndElement:
			if t.Name.Local != top.name {
				return nil, damaged(fmt.Errorf("</%.40s> closes nothing", t.Name.Local))
			}
			top.text, text = string(text), text[:0]
			if open = open[:len(open)-1]; len(open) == 1 {
				return top, nil
			}
		}
	}
}

// affectsMeaning reports whether a property of a run is worth keeping. Fonts,
// sizes and colours are most of a document's bulk, and none of its text.
func affectsMeaning(property string) bool {
	switch property {
	case "del", "hlinkClick", "rStyle", "vertAlign", "position", "strike", "dstrike":
		return true
	}
	return false
}

// find follows a path of children, taking the first of each name.
func (e *element) find(names ...string) *element {
	for _, name := range names {
		var next *element
		for next = range e.each(name) {
			break
		}
		e = next
	}
	return e
}

// each yields the children of one name.
func (e *element) each(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		for _, child := range e.content() {
			if child.name == name && !yield(child) {
				return
			}
		}
	}
}

// within returns the outermost descendants of one name.
func (e *element) within(name string) []*element {
	var found []*element
	for _, child := range e.content() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.within(name)...)
		}
	}
	return found
}

// content returns the children, but only the first of alternatives.
func (e *element) content() []*element {
	switch {
	case e == nil:
		return nil
	case e.name == "AlternateContent":
		return e.children[:min(1, len(e.children))]
	}
	return e.children
}

func (e *element) attr(name string) string {
	if e != nil {
		for _, a := range e.attrs {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

// number returns a numeric attribute, or zero.
func (e *element) number(name string) int {
	n, _ := strconv.ParseInt(e.attr(name), 10, 32)
	return int(n)
}

// relationID returns r:id, which can stand beside a plain id.
func (e *element) relationID() string {
	if e != nil {
		for _, a := range e.attrs {
			if a.Name.Local == "id" && a.Name.Space != "" {
				return a.Value
			}
		}
	}
	return ""
}
