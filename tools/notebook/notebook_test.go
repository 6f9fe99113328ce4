package notebook

import (
	"encoding/json"
	"strings"
	"testing"
)

func withSources(t *testing.T, sources ...string) (*Notebook, string) {
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": strings.SplitAfter(source, "\n")})
	}
	content, _ := json.MarshalIndent(map[string]any{"cells": cells}, "", " ")
	book, err := Parse(string(content))
	if err != nil {
		t.Fatal(err)
	}
	return book, string(content)
}

// FuzzEditOfACell checks that an unchanged text changes no byte, and that an edit gives exactly the new source.
func FuzzEditOfACell(f *testing.F) {
	f.Add("a\n", "--- Cell 1: code ---\nb", "\\n\"😀\n\n")
	f.Add("a\r\nb\r", "", "a\r\nc")
	f.Add("😀<\\u0041", "---", "😁<\\u0042")
	f.Fuzz(func(t *testing.T, first, second, fresh string) {
		book, content := withSources(t, first, second)
		if got, err := book.Update(book.Text()); got != content {
			t.Fatalf("an unchanged text gave %v\n%s", err, got)
		}
		wanted, _ := withSources(t, fresh, second)
		fresh = wanted.cells[0].source
		if wanted.rule != book.rule || strings.Contains(fresh, "\r") && !strings.Contains(first, "\r") {
			return
		}
		updated, err := book.Update(wanted.Text())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Parse(updated); err != nil || got.Text() != wanted.Text() {
			t.Fatalf("the edit gave %v\n%s", err, updated)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(` {"cells": [ {"source": "\ud83d", "cell_type": "raw", "outputs": [{"data": 1}]} ]}`, "--- Cell 1: code ---\nx\n--- Cell ---")
	f.Add("", "--- New cell: markdown ---\n")
	f.Fuzz(func(t *testing.T, content, text string) {
		if book, err := Parse(content); err == nil {
			if updated, err := book.Update(text); err == nil && !json.Valid([]byte(updated)) {
				t.Fatalf("invalid JSON: %s", updated)
			}
		}
	})
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	stream, _ := json.Marshal("start\n" + strings.Repeat("step\n", 1000) + "1%\r100%\n" + strings.Repeat("é", 5000))
	got := Shown("a.ipynb", `{"cells":[{"cell_type":"code","source":[],"outputs":[{"output_type":"stream","text":`+string(stream)+`}]}]}`)
	want := "--- Cell 1: code ---\n\n--- Output of cell 1 ---\nstart\n" + strings.Repeat("step\n", 9) + "[983 lines left out]\n" +
		strings.Repeat("step\n", 8) + "100%\n" + strings.Repeat("é", 200) + " [line cut]\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
