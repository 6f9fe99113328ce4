package agent

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// maxEventText bounds how much of a result is shown to the user.
const maxEventText = 8 << 10

func (k *call) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(k.remarks, text) {
		k.remarks = append(k.remarks, text)
	}
}

// report turns what a call came to into its one result.
func (k *call) report(result tools.Result, err error) *llm.Message {
	parts := []string{k.cut(result), result.Footer}
	if err != nil {
		parts = append(parts, k.cut(tools.Result{Text: "Error: " + err.Error()}))
	}
	text := ""
	for _, part := range append(parts, k.remarks...) {
		if part != "" && text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += part
	}
	if text == "" {
		text = "(no output)"
	}
	m := &llm.Message{Role: llm.Tool, CallID: k.request.ID, Text: textedit.Readable(text), Typed: k.typed, Failed: result.Failed || err != nil}
	for _, image := range result.Images {
		m.Images = append(m.Images, llm.Image(image))
	}
	return m
}

// cut is the one place where output is cut to size.
func (k *call) cut(result tools.Result) string {
	text := result.Text
	if len(text) <= tools.MaxResultBytes && textedit.CountLines(text) <= tools.MaxResultLines {
		return text
	}
	if result.Keep == tools.KeepTail {
		kept := tail(text)
		return fmt.Sprintf("[Output truncated: these are its last %s.]\n%s", textedit.Plural(textedit.CountLines(kept), "line"), kept)
	}
	kept := head(text, tools.MaxResultBytes)
	notice := fmt.Sprintf("Output truncated after %d of %d lines.", textedit.CountLines(kept), textedit.CountLines(text))
	if !strings.HasSuffix(kept, "\n") {
		kept, notice = kept+"\n", "Output truncated inside its first line."
	}
	return fmt.Sprintf("%s[%s %s]", kept, notice, k.spill(text))
}

// spill saves a whole output and says where.
func (k *call) spill(text string) string {
	f, err := k.turn.agent.services.Scratch.Create("output-*.txt")
	if err == nil {
		defer f.Close()
		_, err = f.WriteString(text)
	}
	if err != nil {
		return "The rest could not be saved: " + err.Error()
	}
	return "The whole output is in " + f.Name()
}

func resultEvent(m *llm.Message) Event {
	text := m.Text
	if len(text) > maxEventText {
		// The end matters too: it has the exit code and the remarks.
		end := strings.ToValidUTF8(text[len(text)-maxEventText/2:], "")
		if _, rest, found := strings.Cut(end, "\n"); found && rest != "" {
			end = rest
		}
		text = head(text, maxEventText/2) + "…\n" + end
	}
	return Event{Type: ResultEvent, ID: m.CallID, Text: text, Failed: m.Failed}
}
