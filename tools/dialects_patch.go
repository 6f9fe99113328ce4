package tools

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// AsPatchCall returns the arguments for apply_patch if a call is one of the other ways in which Codex's
// models send a patch: as bare text, or as a shell command, since apply_patch is a program there.
// A command for another folder than root is left alone, because the paths in its patch start there.
func AsPatchCall(name, rawArguments, root string) (patchArguments string, ok bool) {
	patch := ""
	switch Canonical(name) {
	case "apply_patch":
		patch = rawArguments
	case "run_shell":
		var args shellArgs
		if !strings.Contains(rawArguments, "apply_patch") || decodeArguments([]byte(rawArguments), &args, "run_shell", name) != nil {
			return "", false
		}
		if dir := filepath.Clean(args.Path); dir != "." && dir != root {
			return "", false
		}
		var list struct{ Command []string }
		if json.Unmarshal([]byte(rawArguments), &list) == nil && len(list.Command) == 2 && list.Command[0] == "apply_patch" {
			patch = list.Command[1]
		} else {
			patch = patchInCommand(args.Command)
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(patch), "*** Begin Patch") {
		return "", false
	}
	encoded, _ := json.Marshal(patchArgs{Patch: patch}) // strings can always be encoded
	return string(encoded), true
}

// patchInCommand returns the patch of a line that only feeds apply_patch a here-document, or "".
// The text is taken as written, as Codex takes it, even if the delimiter has no quotes.
func patchInCommand(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) != 1 {
		return ""
	}
	call, _ := file.Stmts[0].Cmd.(*syntax.CallExpr)
	document := file.Stmts[0].Redirs[0].Hdoc
	if call == nil || len(call.Args) != 1 || call.Args[0].Lit() != "apply_patch" || document == nil {
		return ""
	}
	const end = "\n*** End Patch"
	body := line[document.Pos().Offset():]
	if at := strings.LastIndex(body, end); at >= 0 {
		return body[:at+len(end)]
	}
	return ""
}
