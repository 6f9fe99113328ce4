package main

import (
	"fmt"
	"strings"

	"patchpal-lsp/tests/llmtest"
)

const (
	logSize      = 200 << 20
	undoneFiles  = 20
	undoneSize   = 5 << 20
	memoryFactor = 3 // the aim, as a multiple of the size of the files
)

// logText returns numbered lines, with the word NEEDLE once in the middle.
func logText(name string, size int) string {
	var text strings.Builder
	for line, marked := 0, false; text.Len() < size; line++ {
		fmt.Fprintf(&text, "%09d INFO %s served a request in %d ms\n", line, name, line%997)
		if !marked && text.Len() > size/2 {
			text.WriteString("NEEDLE\n")
			marked = true
		}
	}
	return text.String()
}

// largeFiles measures the memory that an edit and an undo take, since both hold whole texts.
func (b *bench) largeFiles() {
	replace := func(name string) object {
		return object{"path": name, "old_string": "NEEDLE", "new_string": "a thread"}
	}
	edit := b.metric("Peak memory of an edit of a 200 MB log", "MB", 0)
	edit.bound = memoryFactor * logSize >> 20
	root := b.folder()
	write(root, "big.log", logText("big.log", logSize))
	tool := b.toolCommand(b.place(root, ""), "edit_file", replace("big.log")).start()
	edit.add(viaTool, tool.finalPeak())
	tool.wait()
	require(strings.Contains(read(root, "big.log"), "\na thread\n"), "the log was not edited: %s", tail(tool.output()))

	undo := b.metric("Peak memory of editing 100 MB of files in an editor, and undoing that", "MB", 0)
	undo.bound = memoryFactor * undoneFiles * undoneSize >> 20
	root = b.folder()
	var edits []llmtest.Step
	for i := range undoneFiles {
		name := fmt.Sprintf("%d.log", i)
		write(root, name, logText(name, undoneSize))
		edits = append(edits, call("edit_file", replace(name)))
	}
	s := b.session(b.place(root, ""))
	defer s.close()
	s.use(edits[1:], edits[0])
	require(!strings.Contains(read(root, "0.log"), "NEEDLE"), "the files were not edited")
	s.command("undo", object{})
	require(read(root, "0.log") == logText("0.log", undoneSize), "the edits were not undone")
	undo.add(viaLSP, s.server.peak())
}
