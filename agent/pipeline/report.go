package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxEventText bounds how much of a result is shown to the user.
const maxEventText = 8 << 10

// remarks are sentences for the model that follow a result, and are never cut.
type remarks []string

func (r *remarks) add(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*r, text) {
		*r = append(*r, text)
	}
}

// resultMessage returns the one message that answers a call.
func resultMessage(callID string, result tools.Result, err error, remarks remarks, scratch *workspace.Scratch) *llm.Message {
	parts := []string{cut(result, scratch), result.Footer}
	if err != nil {
		parts = append(parts, cut(tools.Result{Text: "Error: " + err.Error()}, scratch))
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

// cut is the one place where output is cut to size.
func cut(result tools.Result, scratch *workspace.Scratch) string {
	text := result.Text
	if len(text) <= tools.MaxResultBytes && textedit.CountLines(text) <= tools.MaxResultLines {
		return text
	}
	if result.Keep == tools.KeepTail {
		kept := textedit.Tail(text, tools.MaxResultLines, tools.MaxResultBytes)
		return fmt.Sprintf("[Output truncated: these are its last %s.]\n%s", textedit.Plural(textedit.CountLines(kept), "line"), kept)
	}
	kept := textedit.Head(text, tools.MaxResultLines, tools.MaxResultBytes)
	notice := fmt.Sprintf("Output truncated after %d of %d lines.", textedit.CountLines(kept), textedit.CountLines(text))
	if !strings.HasSuffix(kept, "\n") {
		kept, notice = kept+"\n", "Output truncated inside its first line."
	}
	return fmt.Sprintf("%s[%s %s]", kept, notice, spill(text, scratch))
}

// spill saves a whole output and says where.
func spill(text string, scratch *workspace.Scratch) string {
	f, err := scratch.Create("output-*.txt")
	if err == nil {
		defer f.Close()
		_, err = f.WriteString(text)
	}
	if err != nil {
		return "The rest could not be saved: " + err.Error()
	}
	return "The whole output is in " + f.Name()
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
