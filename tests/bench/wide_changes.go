package main

import (
	"fmt"
	"strings"
	"time"

	"patchpal-lsp/tests/llmtest"
)

// manyFiles makes a project of 2 KB files, each with ten calls of log, and a notebook with as many cells as there are files.
func (w *sweep) manyFiles() *place {
	root := w.folder()
	var cells []object
	for i := range 200 * w.scale {
		write(root, fmt.Sprintf("p%d/f%d.go", i/20, i), source(i, 100))
		plot := object{"output_type": "display_data", "data": object{"image/png": strings.Repeat("A", 10<<10)}}
		cells = append(cells, object{"cell_type": "code", "source": []string{fmt.Sprintf("plot(x%d)", i)}, "outputs": []object{plot}})
	}
	write(root, "plots.ipynb", encode(object{"cells": cells, "nbformat": 4}))
	return w.place(root, "")
}

// changeWork times a change to every file, and its review, undo and redo. Each row starts from a project of its own.
func (w *sweep) changeWork() {
	fresh := func() { w.stopServer(); w.made = nil }
	rewrite := func() use {
		fresh()
		return use{arguments: object{"pattern": "log($A, $B)", "rewrite": "note($B, $A)", "language": "go"}, want: `\d+ files`}
	}
	sed := object{"command": "sed -i 's/log(/note(/' p*/*.go"}
	w.useTool("ast_rewrite", rewrite)
	w.time("run_shell that changes each file", viaLSP, func() time.Duration {
		fresh()
		result, took := w.server().use(nil, call("run_shell", sed))
		w.expect(result, `f0\.go`)
		return took
	})
	afterCommand := func(name, want string, first ...string) {
		w.timeAtMost(1, "patchpal."+name, viaLSP, func() time.Duration {
			fresh()
			s := w.server()
			s.use(nil, call("run_shell", sed))
			for _, command := range first {
				s.command(command, object{})
			}
			s.server.awaitIdle()
			return timed(func() { w.expect(string(s.command(name, object{})), want) })
		})
	}
	afterCommand("changes", `f0\.go`)
	afterCommand("keepHunk", `"hunks":[1-9]`)
	afterCommand("revertHunk", `"hunks":[1-9]`)
	afterCommand("undo", `f0\.go`)
	afterCommand("redo", `f0\.go`, "undo")
	afterCommand("rewind", `f0\.go`)

	withModel := func(measure func(*place) time.Duration) func() time.Duration {
		return func() time.Duration {
			fresh()
			model := llmtest.Start(call("run_shell", sed), llmtest.Say("All done.")).Unchecked()
			defer model.Close()
			p := w.apart().with("PATCHPAL_BASE_URL=" + model.URL)
			took := measure(p)
			require(read(p.root, "p0/f0.go") == source(0, 100), "the change was not undone")
			return took
		}
	}
	w.timeAtMost(1, "patchpal-lsp undo", viaShell, withModel(func(p *place) time.Duration {
		p.run(w.product, "run", request)
		return p.run(w.product, "undo", "--force").wall
	}))
	w.timeAtMost(1, "/undo with the turn before it", "ACP", withModel(func(p *place) time.Duration {
		server, _, _ := w.promptThroughACP(p, request, "/undo force")
		return server.wall
	}))

	w.useTool("read_file of a notebook", fixed(object{"path": "plots.ipynb"}, `plot\(x0\)`))
	cell := 0
	w.useTool("edit_file in a notebook", func() use {
		cell++
		return use{arguments: object{"path": "plots.ipynb", "old_string": fmt.Sprintf("plot(x%d)", cell), "new_string": "draw()"}, want: "Edited"}
	})
}
