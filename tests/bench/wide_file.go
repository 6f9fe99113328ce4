package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// fileWork reads and edits the sample file.
func (w *sweep) fileWork(lineCount int) {
	path := object{"path": sampleFile}
	with := func(more object) object { more["path"] = sampleFile; return more }
	half := lineCount / 2
	w.useTool("read_file", fixed(with(object{"offset": half, "limit": 100}), "mark_0_"))
	w.useTool("read_lines", fixed(with(object{"start_line": half, "end_line": half + 100}), "mark_0_"))
	w.useTool("ast_read_file", fixed(with(object{"offset": half, "limit": 20}), "mark_0_"))
	w.useTool("code_structure", fixed(path, "func Step1"))
	w.useTool("diagnostics", fixed(path, sampleFile))
	w.useTool("run_shell", fixed(object{"command": "cat " + sampleFile}, fmt.Sprintf("func Step%d", lineCount/10-1)))

	// One line changes again and again, so that any number of repeats finds work.
	line, count := markLine(0, lineCount/20), 0
	text := func() string { return read(w.at().root, sampleFile) }
	change := func(arguments func(text, old, changed string, number int) object) func() use {
		return func() use {
			before := text()
			start := strings.Index(before, line)
			old, _, _ := strings.Cut(before[start:], "\n")
			count++
			changed := fmt.Sprintf("%s // edit %d", line, count)
			return use{arguments: with(arguments(before, old, changed, strings.Count(before[:start], "\n")+1)), want: sampleFile, after: func() {
				require(text() == strings.Replace(before, old, changed, 1), "the edit is not on the disk")
			}}
		}
	}
	replace := change(func(_, old, changed string, _ int) object { return object{"old_string": old, "new_string": changed} })
	resize := func(by int, arguments object) func() use {
		return func() use {
			before := strings.Count(text(), "\n")
			return use{arguments: with(arguments), want: sampleFile, after: func() {
				require(strings.Count(text(), "\n") == before+by, "the edit is not on the disk")
			}}
		}
	}
	for i, route := range []func(string, func() use){w.useFromShell, w.useFromEditor} {
		route("edit_file", replace)
		route("ast_edit", replace)
		if fromModel := i == 1; !fromModel || len(text()) < maxReply {
			route("write_file", change(func(text, old, changed string, _ int) object {
				return object{"content": strings.Replace(text, old, changed, 1)}
			}))
		}
		route("apply_patch", change(func(_, old, changed string, number int) object {
			return object{"patch_content": fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -%d +%[2]d @@\n-%s\n+%s\n", sampleFile, number, old, changed)}
		}))
		route("insert_at_line", resize(10, object{"line_number": 2, "content": strings.Repeat("// A note.\n", 10)}))
		route("delete_line_range", resize(-1, object{"start_line": 2, "end_line": 2}))
		w.stopServer() // so that no buffer of ours is older than the disk
	}
	w.time("patchpal-lsp undo", viaShell, func() time.Duration {
		p, before := w.apart(), text()
		w.tool(p, "edit_file", replace().arguments)
		done := p.run(w.product, "undo")
		require(text() == before, "the edit was not undone")
		return done.wall
	})
	w.documentWork(half, replace)
}

// documentWork is what an editor sends about the sample file. A notification is followed by an empty request.
func (w *sweep) documentWork(half int, replace func() use) {
	text := func() string { return read(w.at().root, sampleFile) }
	var before string
	edit := func(s *session) {
		s.command("keepHunk", object{})
		before = text()
		s.use(nil, call("edit_file", replace().arguments))
	}
	command := func(name string) func(*session) []byte {
		return func(s *session) []byte { return s.command(name, object{}) }
	}
	w.askAfter("patchpal.keepHunk", `"hunks":1`, edit, command("keepHunk"))
	w.askAfter("patchpal.revertHunk", `"hunks":1`, edit, command("revertHunk"))
	w.time("patchpal.undo", viaLSP, func() time.Duration {
		edit(w.server())
		took := timed(func() { w.server().command("undo", object{}) })
		require(text() == before, "the edit was not undone")
		return took
	})
	w.time("patchpal.run quick", viaLSP, func() time.Duration {
		s, u := w.server(), replace()
		s.open(sampleFile)
		s.model.Add(call("edit_file", u.arguments))
		defer u.after()
		return timed(func() {
			s.turn(object{"prompt": request, "session": "new", "quick": true, "uri": s.uri(sampleFile), "range": lines(half, half+10)})
		})
	})

	open := func(s *session) { s.open(sampleFile) }
	tell := func(work string, prepare, send func(*session)) {
		w.askAfter(work, "", prepare, func(s *session) []byte { send(s); s.ping(); return nil })
	}
	closeFile := func(s *session) { s.forget(sampleFile) }
	tell("textDocument/didClose", open, closeFile)
	tell("textDocument/didOpen", closeFile, open)
	tell("textDocument/didSave", open, func(s *session) { s.notify("textDocument/didSave", s.document(sampleFile)) })
	w.time("textDocument/didChange", viaLSP, func() time.Duration {
		s := w.server()
		open(s)
		s.ping()
		sent := s.press(sampleFile, half, " ")
		s.ping()
		return time.Since(sent)
	})
	var findings []object
	for line := 0; line < 2*half; line += 100 {
		findings = append(findings, object{"range": lines(line, line), "severity": 1, "message": fmt.Sprint("fault ", line)})
	}
	tell("patchpal/diagnostics", open, func(s *session) {
		s.notify("patchpal/diagnostics", object{"uri": s.uri(sampleFile), "diagnostics": findings})
	})
	w.askAfter("textDocument/codeAction", "Explain", open, func(s *session) []byte {
		return s.call("textDocument/codeAction", object{"textDocument": object{"uri": s.uri(sampleFile)}, "range": lines(half, half+10), "context": object{}})
	})
	w.askAfter("textDocument/documentSymbol", "Step1", func(s *session) { s.press(sampleFile, half, " ") }, func(s *session) []byte {
		return w.unlessUnparsed(s.call("textDocument/documentSymbol", s.document(sampleFile)))
	})
}

// The product's stated limits for a parse, and for a model's reply.
const (
	maxParsed = 8 << 20
	maxReply  = 16 << 20
)

// unlessUnparsed words the refusal that an empty list of symbols stands for:
// editors ask unprompted, so the server gives them no error.
func (w *sweep) unlessUnparsed(symbols []byte) []byte {
	if string(symbols) == "[]" {
		if info, err := os.Stat(filepath.Join(w.at().root, sampleFile)); err == nil && info.Size() > maxParsed {
			return []byte("too large")
		}
	}
	return symbols
}
