package agent

import (
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/agent/history"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
)

const (
	focusMargin = 60       // lines on each side of a selection
	marginBytes = 12 << 10 // but no more text than this
)

// A Focus is where the user was when they asked.
type Focus struct {
	Path string
	// Text is the file as it was then, and Start and End are the selection in it, in
	// bytes. Without HasRange the model is only told the file's name.
	Text        string
	Start, End  int
	HasRange    bool
	Diagnostics []diagnostics.Diagnostic
}

// describeFocus shows the model what the user sees, so that it need not read it.
func describeFocus(ctx context.Context, w *worker, f *Focus) string {
	files := w.pipeline.Files
	at := files.Describe(f.Path)
	w.pipeline.Mention(at)
	if !f.HasRange {
		return "(The user has " + at.Name + " open.)"
	}
	if err := w.pipeline.Approve(ctx, tools.Find(w.builtInTools, "read_file"), at.Need(need.Read)); err != nil {
		return fmt.Sprintf("(The user is in %s, which you may not see: %v.)", at.Name, err)
	}

	text, start := textedit.WithLF(f.Text), f.Start
	end := start + len(textedit.Head(text[start:f.End], tools.MaxResultLines, tools.MaxResultBytes))
	lineAt := func(offset int) int { return textedit.LineAt(text, offset) }
	from, to := surroundings(text, start, end)
	var b strings.Builder
	span := fmt.Sprintf("%s, lines %d-%d of %d", at.Name, lineAt(from), lineAt(max(to-1, from)), textedit.CountLines(text))
	excerpt := textedit.Readable(span + ", as it is in the editor:\n" + textedit.CodeBlock(text[from:to]))
	if history.StillSays(w.sent(), at.Name+", lines ", excerpt) {
		excerpt = "The user is still in " + at.Name + ", and the lines that were last shown from the editor have not changed."
	}
	b.WriteString(excerpt + "\n")
	switch {
	case start == end:
		lineStart := textedit.LineStart(text, start)
		line, _, _ := strings.Cut(text[lineStart:], "\n")
		fmt.Fprintf(&b, "The cursor is on line %d: %s\n", lineAt(start), textedit.HeadBytes(strings.TrimSpace(line), 300))
	case end-start > marginBytes:
		fmt.Fprintf(&b, "Lines %d-%d are selected.\n", lineAt(start), lineAt(f.End-1))
	default:
		fmt.Fprintf(&b, "Selected, lines %d-%d:\n%s\n", lineAt(start), lineAt(end-1), textedit.CodeBlock(text[start:end]))
	}
	for _, d := range f.Diagnostics[:min(len(f.Diagnostics), diagnostics.MaxListed)] {
		fmt.Fprintf(&b, "Diagnostic: %s\n", d.In(at.Name))
	}

	if file, err := files.Load(at); err == nil {
		if file.Unsaved {
			file.Text = text
		}
		w.history.Seen.Note(file.WithLF(), from == 0 && to == len(text))
	}
	b.WriteString(strings.Join(w.folderInstructions(at.Path), ""))
	return textedit.Readable(strings.TrimSuffix(b.String(), "\n"))
}

// surroundings widens a range to whole lines, and by the margin.
func surroundings(text string, start, end int) (from, to int) {
	from, to = start, end
	for range focusMargin + 1 {
		if next := textedit.LineStart(text, max(from-1, 0)); start-next <= marginBytes {
			from = next
		}
		if next := textedit.LineEnd(text, to); next-end <= marginBytes {
			to = next
		}
	}
	return from, to
}
