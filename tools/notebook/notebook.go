// Package notebook shows a Jupyter notebook as plain text, cell by cell, and
// writes changes to that text back into the JSON without touching any other
// byte. It knows nothing of files or tools.
package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// blank is what an empty file stands for, laid out as Jupyter saves it.
const blank = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

// A Notebook is a parsed file in format 4.
type Notebook struct {
	json  string
	list  gjson.Result // the "cells" array
	cells []cell
	// rule is the dashes on both sides of a marker line. It is longer than
	// usual if a cell holds text that would pass for a marker.
	rule string
	// embedded holds the base64 data that Text leaves out of sources, by its placeholder.
	embedded map[string]string
}

type cell struct {
	object gjson.Result
	kind   string // "code", "markdown" or "raw"
	source string
	output string // shortened; empty, or whole lines
}

// Is reports whether a file's name is that of a notebook.
func Is(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// Shown returns the Text of a notebook, and any other file's content unchanged.
func Shown(name, content string) string {
	if Is(name) {
		if book, err := Parse(content); err == nil {
			return book.Text()
		}
	}
	return content
}

// ForDiff returns the two texts to compare for a change of a file. They are a
// notebook's cells where those tell the whole change, and else the contents as they are.
func ForDiff(name, before, after string) (string, string) {
	if !Is(name) {
		return before, after
	}
	if book, err := Parse(before); err == nil {
		text := Shown(name, after)
		if content, err := book.Update(text); err == nil && content == after {
			return book.Text(), text
		}
	}
	return before, after
}

// Parse reads a notebook. An empty file is one without cells, as it is to VS Code.
func Parse(content string) (*Notebook, error) {
	if strings.TrimSpace(content) == "" {
		content = blank
	}
	if !gjson.Valid(content) { // package json is many times slower on a notebook's images, but names the place
		err := json.Unmarshal([]byte(content), new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("invalid JSON at line %d: %w", 1+strings.Count(content[:max(syntax.Offset-1, 0)], "\n"), err)
		}
	}
	n := &Notebook{json: content, list: gjson.Get(content, "cells"), rule: "---", embedded: map[string]string{}}
	if !n.list.IsArray() {
		return nil, errors.New(`it has no list "cells", as format 4 requires`)
	}
	for i, object := range elements(n.list) {
		c := cell{object: object, kind: object.Get("cell_type").Str}
		source := object.Get("source")
		if c.kind != "code" && c.kind != "markdown" && c.kind != "raw" {
			return nil, fmt.Errorf(`cell %d has no "cell_type" of code, markdown or raw`, i+1)
		}
		for _, part := range parts(source) {
			if part.Type != gjson.String {
				return nil, fmt.Errorf(`cell %d has no "source" that is a string or a list of strings`, i+1)
			}
		}
		c.source, c.output = joined(source), summarize(object.Get("outputs"))
		n.cells = append(n.cells, c)
		n.avoidMarkersIn(c.source + c.output)
	}
	return n, nil
}

// elements returns the items of an array, each with its offset in the file.
func elements(array gjson.Result) (items []gjson.Result) {
	array.ForEach(func(_, item gjson.Result) bool {
		items = append(items, item)
		return true
	})
	return items
}

// parts returns the strings of a multi-line text, which the format lets be one string or a list.
func parts(text gjson.Result) []gjson.Result {
	if text.IsArray() {
		return elements(text)
	}
	return []gjson.Result{text}
}

func joined(text gjson.Result) string {
	var all strings.Builder
	for _, part := range parts(text) {
		all.WriteString(part.Str)
	}
	return all.String()
}
