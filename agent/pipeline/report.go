package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// These bound, in bytes, how much of a result and of an edit's diff is shown to the user.
const maxEventText, maxEventDiff = 8 << 10, 32 << 10

// remarks are sentences for the model that follow a result, and are never cut.
type remarks []string

func (r *remarks) add(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*r, text) {
		*r = append(*r, text)
	}
}

// remarkOnDiagnostics tells the model what a command has broken, or the edits of its reply once the last has been tried.
func (c *call) remarkOnDiagnostics(ctx context.Context) {
	if c.Diagnostics == nil || c.request.Tool == nil {
		return
	}
	text := ""
	switch {
	case c.request.Tool.Effect == tools.Runs:
		text = c.edits.AfterCommand(ctx, c.Diagnostics, c.toolEnv().Semantic(), c.byCommand)
	case c.request.isEdit() && len(c.laterEdits) == 0:
		text = c.edits.Added(ctx, c.Diagnostics, c.toolEnv().Semantic())
	}
	if text != "" {
		c.remarks.add("%s", text)
	}
}

// resultMessage returns the one message that answers a call.
func resultMessage(callID string, result tools.Result, err error, remarks remarks, scratch *workspace.Scratch) *llm.Message {
	parts := []string{output.Cut(result.Text, scratch), result.Footer}
	if err != nil {
		parts = append(parts, output.Cut("Error: "+err.Error(), scratch))
	}
	text := ""
	for _, part := range append(parts, remarks...) {
		if part != "" && text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += part
	}
	if text == "" {
		text = "(no output)"
	}
	m := &llm.Message{Role: llm.Tool, CallID: callID, Text: textedit.Readable(text), Typed: result.UserWords, Failed: result.Failed || err != nil}
	for _, image := range result.Images {
		m.Images = append(m.Images, llm.Image(image))
	}
	return m
}

// ResultEvent returns the event that shows the user a call's result.
func ResultEvent(m *llm.Message) ui.Event {
	text := m.Text
	if len(text) > maxEventText {
		// The end matters too: it has the exit code and the remarks.
		end := strings.ToValidUTF8(text[len(text)-maxEventText/2:], "")
		if _, rest, found := strings.Cut(end, "\n"); found && rest != "" {
			end = rest
		}
		text = textedit.Head(text, tools.MaxResultLines, maxEventText/2) + "…\n" + end
	}
	return ui.Event{Type: ui.ResultEvent, ID: m.CallID, Text: text, Failed: m.Failed}
}

// maxEventFiles bounds the files that one event names.
const maxEventFiles = 200

func changedFiles(landed []workspace.Change) (files []ui.ChangedFile) {
	for _, c := range landed[:min(len(landed), maxEventFiles)] {
		file := ui.ChangedFile{Name: c.After.Name, Path: c.After.Path, Kind: verb(c)}
		if file.Added, file.Removed = textedit.Stat(c.Before.Text, c.After.Text); c.Renames() {
			file.From = c.Before.Name
		}
		files = append(files, file)
	}
	return files
}
