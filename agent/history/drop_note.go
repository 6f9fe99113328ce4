package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
)

const (
	maxKeptArguments = 300 // bytes
	maxKeptResult    = 100

	// The note is sent in the user's role. In the model's own, it would learn to describe calls instead of making them.
	noteStart = "<earlier_steps>\nNot from the user: your calls at this point, shortened to save room. They all ran already. " +
		"Repeat one only if you need its output and it changes nothing.\n"
	noteEnd = "</earlier_steps>"
)

// noteFor keeps what the model said in some steps, and a line for each call.
func noteFor(steps []oldStep) (note store.DropNote) {
	var b strings.Builder
	for _, s := range steps {
		if said := strings.TrimSpace(s.reply.Text); said != "" {
			fmt.Fprintf(&b, "You said: %s\n", said)
		}
		for _, call := range s.reply.Calls {
			note.Calls = append(note.Calls, call.ID)
			fmt.Fprintf(&b, "- %s: %s\n", describeCall(call), describeResult(s.result(call)))
		}
	}
	note.Text = noteStart + b.String() + noteEnd
	return note
}

// describeCall gives short arguments exactly, so that the call can be repeated. Long ones are described in
// words, and never shown with a part left out, since models copy such a placeholder into their next call.
func describeCall(call llm.Call) string {
	if len(call.Arguments) <= maxKeptArguments && !strings.Contains(call.Arguments, "\n") {
		return call.Name + " " + call.Arguments
	}
	var arguments map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // bad arguments only make the line shorter
	text := func(name string) string { value, _ := arguments[name].(string); return value }
	const maxShown = 150
	if command := cmp.Or(text("command"), text("cmd")); command != "" {
		return fmt.Sprintf("%s, a long command that began with %.*q", call.Name, maxShown, command)
	}
	if path := cmp.Or(text("path"), text("file_path"), text("filePath")); path != "" {
		return fmt.Sprintf("%s on %.*s (read the file for its text)", call.Name, maxKeptArguments, path)
	}
	if arguments["todos"] != nil || arguments["plan"] != nil {
		return call.Name + " with a list that you have since replaced"
	}
	return call.Name + " with long arguments (read the files that it changed, if any)"
}

func describeResult(result *llm.Message) string {
	switch first, _, _ := strings.Cut(result.Text, "\n"); {
	case result.SameAs != "":
	case len(result.Text) <= maxKeptResult && len(result.Images) == 0:
		return fmt.Sprintf("%q", strings.TrimSpace(result.Text))
	case result.Failed && strings.HasPrefix(first, "Error:"):
		return fmt.Sprintf("failed, starting %q", textedit.HeadBytes(first, maxKeptResult))
	case result.Failed:
		return "failed; output dropped, call again if needed"
	}
	return "ok; output dropped, call again if needed"
}
