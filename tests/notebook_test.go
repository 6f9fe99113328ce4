package tests

import (
	"strings"
	"testing"
)

func TestEditOfANotebookIsReportedAsCellsAndUndone(t *testing.T) {
	saved := `{"nbformat":4,"nbformat_minor":0,"metadata":{},"cells":[{"cell_type":"code","source":["plot(x)"],"metadata":{},"execution_count":1,` +
		`"outputs":[{"output_type":"display_data","metadata":{},"data":{"image/png":"` + strings.Repeat("AAAA", 25_000) + `"}}]}]}`
	edited := strings.Replace(saved, "plot(x)", `plot(x, \"r\")`, 1)
	ed := startIn(t, "auto-edit", files{"n.ipynb": saved}, edit("n.ipynb", "plot(x)", `plot(x, "r")`), done,
		call("read_file", "path", "n.ipynb"), call("write_file", "path", "n.ipynb", "content", `{"metadata":{"kernelspec":"other"},"cells":[]}`), done)

	ed.Prompt("make it red").Done()
	ed.wantDisk("n.ipynb", edited)
	contains(t, ed.diffs(), " --- Cell 1: code ---\n-plot(x)\n+plot(x, \"r\")\n")
	lacks(t, ed.diffs(), "AAAA")
	ed.undo()
	ed.wantDisk("n.ipynb", saved)

	ed.Prompt("a change that cells would not show").Done()
	contains(t, ed.diffs(), "@@ -1,1 +1,1 @@") // the one line of JSON
}
