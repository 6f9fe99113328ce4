package tools_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
)

type notebookArgs = map[string]any

var plotData = strings.Repeat("iVBORw0K", 12_000)

// savedByJupyter has a 94 KB plot, a traceback that repeats the code, and a picture pasted into a cell.
var savedByJupyter = `{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": 1,
   "id": "a1",
   "metadata": {},
   "outputs": [
    {
     "data": {
      "image/png": "` + plotData + `",
      "text/plain": [
       "<Figure>"
      ]
     },
     "metadata": {},
     "output_type": "display_data"
    },
    {
     "ename": "NameError",
     "evalue": "no y",
     "output_type": "error",
     "traceback": [
      "\u001b[0;31mplot(x)\u001b[0m"
     ]
    }
   ],
   "source": [
    "x = \"caf\u00e9\" \u003c y\n",
    "plot(x)"
   ]
  },
  {
   "cell_type": "markdown",
   "id": "b2",
   "metadata": {},
   "source": "# Notes\n![](data:image/png;base64,` + plotData + `)"
  }
 ],
 "metadata": {
  "scale": 1.0
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
`

// savedForms respace a notebook as the programs that save one do.
var savedForms = map[string]func(string) string{
	"Jupyter":    func(s string) string { return s },
	"on Windows": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"Colab": func(s string) string {
		var out bytes.Buffer
		_ = json.Indent(&out, []byte(strings.TrimSpace(s)), "", "  ")
		return out.String()
	},
	"Drive": func(s string) string {
		var out bytes.Buffer
		_ = json.Compact(&out, []byte(s))
		return out.String()
	},
}

func TestNotebookIsReadAndSearchedAsCells(t *testing.T) {
	const cells = "--- Cell 1: code ---\nx = \"café\" < y\nplot(x)\n--- Output of cell 1 ---\n[image/png, 94 KB]\n<Figure>\nNameError: no y\nplot(x)\n" +
		"--- Cell 2: markdown ---\n# Notes\n![](data:image/png;base64,[94 KB left out"
	for form, save := range savedForms {
		p := tooltest.New(t, map[string]string{"n.IPYNB": "\ufeff" + save(savedByJupyter)})
		p.Env.Options.MaxFileSize = 1000
		for tool, c := range map[string]struct {
			args notebookArgs
			want string
		}{
			"read_file":       {notebookArgs{"path": "n.IPYNB"}, cells},
			"read_many_files": {notebookArgs{"paths": []string{"*"}}, "==> n.IPYNB <==\n" + cells},
			"grep":            {notebookArgs{"pattern": `iVBOR|"café"`}, "n.IPYNB:2:x = \"café\" < y\n"},
			"read_lines":      {notebookArgs{"path": "n.IPYNB", "start_line": 2, "end_line": 2}, "2\tx = \"café\" < y\n"},
		} {
			if got, err := p.Run(tool, c.args); err != nil || !strings.HasPrefix(got.Text, c.want) || len(got.Text) > len(c.want)+20 {
				t.Errorf("%s, %s: got %.400q, %v; want %q", form, tool, got.Text, err, c.want)
			}
		}
	}
}

func TestNotebookEditsLeaveAllOtherBytes(t *testing.T) {
	edit := func(old, fresh string) notebookArgs { return notebookArgs{"old_string": old, "new_string": fresh} }
	const red, newCell = `"plot(x, \"r\")"`, "  },\n  {\n   \"cell_type\": \"code\",\n   \"execution_count\": null,\n   \"id\": \"ID\",\n   \"metadata\": {},\n" +
		"   \"outputs\": [],\n   \"source\": [\n    \"show()\"\n   ]\n  },\n"
	firstCell := savedByJupyter[strings.Index(savedByJupyter, "  {\n") : strings.Index(savedByJupyter, "\n  },\n")+6]
	for _, c := range []struct {
		tool     string
		args     notebookArgs
		from, to string // in the JSON
	}{
		{"edit_file", edit("plot(x)", `plot(x, "r")`), `"plot(x)"`, red},
		{"ast_edit", edit("plot(x)", `plot(x, "r")`), `"plot(x)"`, red},
		{"edit_file", edit("\"café\" < y\nplot", "\"café\" < z\n\tz\nplot"), `\u003c y\n",`, `\u003c z\n",` + "\n    " + `"\tz\n",`},
		{"edit_file", edit("plot(x)\n", "plot(x, \"r\")"), `"plot(x)"`, red},
		{"edit_file", edit("# Notes", "# A\nB"), `"# Notes\n`, `"# A\nB\n`},
		{"edit_file", edit("plot(x)", "plot(x)\n--- New cell: code ---\nshow()"), "\n  },\n", "\n" + newCell},
		{"edit_file", edit("--- Cell 1: code ---\nx = \"café\" < y\nplot(x)\n", ""), firstCell, ""},
		{"insert_at_line", notebookArgs{"line_number": 9, "content": "--- Cell 2: code ---\nshow()"}, "\n  },\n", "\n" + newCell},
		{"delete_line_range", notebookArgs{"start_line": 10, "end_line": 10}, `# Notes\n`, ""},
		{"apply_patch", notebookArgs{"patch_content": "@@ -2,2 +2,2 @@\n x = \"café\" < y\n-plot(x)\n+plot(x, \"r\")\n"}, `"plot(x)"`, red},
	} {
		for form, save := range savedForms {
			p := tooltest.New(t, map[string]string{"n.ipynb": save(savedByJupyter)})
			c.args["path"] = "n.ipynb"
			plan, err := p.Plan(c.tool, c.args)
			if err != nil {
				t.Errorf("%s, %s %v: %v", form, c.tool, c.args, err)
				continue
			}
			got := plan.Changes[0].After.Text
			var parsed struct{ Cells []struct{ ID string } }
			if err := json.Unmarshal([]byte(got), &parsed); err == nil && len(parsed.Cells) == 3 {
				got = strings.Replace(got, `"`+parsed.Cells[1].ID+`"`, `"ID"`, 1)
			}
			if want := save(strings.Replace(savedByJupyter, c.from, c.to, 1)); got != want {
				t.Errorf("%s, %s %v gave\n%s", form, c.tool, c.args, strings.ReplaceAll(got, plotData, "DATA"))
			}
		}
	}
}

func TestNoToolLeavesANotebookInvalidUnreported(t *testing.T) {
	conflicted := strings.Replace(savedByJupyter, ` "nbformat": 4,`, "<<<<<<< HEAD\n \"nbformat\": 4,\n=======", 1)
	p := tooltest.New(t, map[string]string{"n.ipynb": savedByJupyter, "merge.ipynb": conflicted})
	gitPatch := func(line string) string {
		return "--- a/n.ipynb\n+++ b/n.ipynb\n@@ -31,2 +31,2 @@\n-    \"plot(x)\"\n+    " + line + "\n    ]\n"
	}
	for _, c := range []struct {
		tool string
		args notebookArgs
		want string // in the error or the note; empty for a valid result
	}{
		{"write_file", notebookArgs{"path": "new.ipynb", "content": `{"cells": [}`}, "invalid JSON at line 1"},
		{"write_file", notebookArgs{"path": "new.ipynb", "content": "import os\n"}, "New cell: code"},
		{"write_file", notebookArgs{"path": "new.ipynb", "content": "--- New cell: code ---\nimport os\n"}, ""},
		{"write_file", notebookArgs{"path": "n.ipynb", "content": `{"cells": [{"source": []}]}`}, "cell_type"},
		{"write_file", notebookArgs{"path": "n.ipynb", "content": `{"cells": []}`}, ""},
		{"apply_patch", notebookArgs{"patch_content": gitPatch(`"plot(x, "r")"`)}, "invalid JSON"},
		{"apply_patch", notebookArgs{"patch_content": gitPatch(`"plot(x, \"r\")"`)}, ""},
		{"apply_patch", notebookArgs{"patch_content": "*** Begin Patch\n*** Add File: new.ipynb\n+{\n*** End Patch\n"}, "invalid JSON"},
		{"delete_line_range", notebookArgs{"path": "n.ipynb", "start_line": 6, "end_line": 6}, "output cannot be edited"},
		{"edit_file", notebookArgs{"path": "n.ipynb", "old_string": "NameError", "new_string": "x"}, "not in the file"},
		{"edit_file", notebookArgs{"path": "n.ipynb", "old_string": "markdown", "new_string": "x"}, "not in the file"},
		{"edit_file", notebookArgs{"path": "merge.ipynb", "old_string": "=======\n", "new_string": ""}, "not a valid notebook: invalid JSON at line"},
	} {
		plan, err := p.Plan(c.tool, c.args)
		said := plan.Note
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, c.want) || c.want == "" && (err != nil || !json.Valid([]byte(plan.Changes[0].After.Text))) {
			t.Errorf("%s %v said %.300q, want %q", c.tool, c.args, said, c.want)
		}
	}
	if got, err := p.Run("read_file", notebookArgs{"path": "merge.ipynb"}); err != nil || !strings.Contains(got.Footer, "invalid JSON at line") {
		t.Errorf("a read of the conflict said %q, %v", got.Footer, err)
	}
}
