package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

var editTools = []*Tool{
	writesWholeFile(Define("write_file", Edits, "Create a file, or replace all of its text.", planWrite)),
	withEditList(Define("edit_file", Edits, "Replace old_string, which must occur once unless replace_all is set.", planEdit)),
	Define("ast_edit", Edits, "Like edit_file, but refuses an edit that adds a syntax error.", planCheckedEdit),
	Define("insert_at_line", Edits, "Insert lines before a line, numbered as you last read the file. To append, give the last line's number plus one.", planInsert),
	Define("delete_line_range", Edits, "Delete lines, both ends included, numbered as you last read the file.", planDeleteLines),
	Define("apply_patch", Edits, "Delete or rename files, or change several at once, with a unified diff or a *** Begin Patch block. "+
		"Line numbers are hints; context must match. All of it applies, or none.", planPatch),
}

// maxReportedSyntaxErrors bounds the errors that a refusal of ast_edit lists.
const maxReportedSyntaxErrors = 5

type editArgs struct {
	Path string `json:"path"`
	editPair
}

type editPair struct {
	Old   string `json:"old_string"`
	New   string `json:"new_string"`
	All   bool   `json:"replace_all,omitempty"`
	Count *int   `json:"expected_replacements,omitempty" hidden:"true"`
}

type checkedEditArgs struct {
	editArgs
	Force bool `json:"force,omitempty" jsonschema:"apply it anyway, if the syntax is valid"`
}

func planEdit(_ context.Context, env *Env, args editArgs) (Plan, error) {
	return planReplacements(env, args.Path, []editPair{args.editPair})
}

// planReplacements matches each pair against the text as it is now.
func planReplacements(env *Env, path string, pairs []editPair) (Plan, error) {
	file, err := readForEdit(env, path, pairs[0].Old == "")
	if err != nil {
		return Plan{}, err
	}
	var edits []textedit.Edit
	loosest := textedit.Exact
	for i, pair := range pairs {
		count := 1
		if pair.Count != nil {
			count = *pair.Count
		}
		if count < 1 {
			return Plan{}, errors.New("expected_replacements must be 1 or more")
		}
		if pair.All && pair.Count == nil {
			count = textedit.All
		}
		more, level, err := replaceIn(file, pair.Old, pair.New, count)
		if err != nil && len(pairs) > 1 {
			err = fmt.Errorf("nothing was changed; edit %d: %w", i+1, err)
		}
		if err != nil {
			return Plan{}, fmt.Errorf("%s: %w", file.Name, err)
		}
		edits, loosest = append(edits, more...), max(loosest, level)
	}
	slices.SortStableFunc(edits, func(a, b textedit.Edit) int { return a.Start - b.Start })
	for i := 1; i < len(edits); i++ {
		if edits[i].Start < edits[i-1].End {
			return Plan{}, fmt.Errorf("%s: two of the edits overlap; make them one", file.Name)
		}
	}
	plan, err := planRewrite("Edit", file, textedit.Apply(shownText(file), edits))
	plan.Note = footerOf(looseMatchNote(loosest), plan.Note)
	if slices.ContainsFunc(pairs, func(pair editPair) bool { return pair.All }) {
		plan.Note = footerOf("Made "+textedit.Plural(len(edits), "replacement")+".", plan.Note)
	}
	return plan, err
}

func looseMatchNote(level textedit.Looseness) string {
	if level == textedit.Exact {
		return ""
	}
	return fmt.Sprintf("Matched ignoring %s; the new text follows the file's.", level)
}

func planCheckedEdit(ctx context.Context, env *Env, args checkedEditArgs) (Plan, error) {
	plan, err := planEdit(ctx, env, args.editArgs)
	if err != nil || args.Force {
		return plan, err
	}
	change := plan.Changes[0]
	problems := syntax.AddedErrors(change.Before.Path, change.Before.Language, change.Before.Text, change.After.Text)
	if len(problems) == 0 {
		return plan, nil
	}
	var shown strings.Builder
	lines := strings.Split(change.After.Text, "\n")
	for _, p := range problems[:min(len(problems), maxReportedSyntaxErrors)] {
		shown.WriteString("\n" + p.In(change.Before.Name))
		if p.Line >= 1 && p.Line <= len(lines) {
			fmt.Fprintf(&shown, "\n  %.200s", strings.TrimSpace(lines[p.Line-1]))
		}
	}
	return Plan{}, fmt.Errorf("the edit would add a syntax error, so nothing was changed; correct it, or set force if the syntax is valid:%s", shown.String())
}

// withEditList lets a tool also take several replacements as a list "edits",
// which some models are trained to send. The schema leaves it out.
func withEditList(tool *Tool) *Tool {
	single := tool.Plan
	tool.Plan = func(ctx context.Context, env *Env, raw json.RawMessage) (Plan, error) {
		var probe struct{ Edits any }
		if !bytes.Contains(raw, []byte(`"edits"`)) || json.Unmarshal(raw, &probe) != nil || probe.Edits == nil {
			return single(ctx, env, raw)
		}
		var args struct {
			Path  string      `json:"path"`
			Edits []arguments `json:"edits"`
		}
		if err := decodeArguments(raw, &args); err != nil {
			return Plan{}, err
		}
		if len(args.Edits) == 0 {
			return Plan{}, errors.New("the list of edits is empty; give old_string and new_string")
		}
		pairs := make([]editPair, len(args.Edits))
		for i, item := range args.Edits {
			encoded, _ := json.Marshal(item) // it was JSON a moment ago
			if err := decodeArguments(encoded, &pairs[i]); err != nil {
				return Plan{}, fmt.Errorf("edit %d: %w", i+1, err)
			}
		}
		return planReplacements(env, args.Path, pairs)
	}
	return tool
}

// readForEdit returns the present text of a file that is not binary.
func readForEdit(env *Env, path string, mayBeNew bool) (workspace.File, error) {
	file, err := env.Files.ReadOrNew(path)
	switch {
	case err != nil:
	case !file.Exists && mayBeNew:
		err = env.Seen.CheckCreate(env.Files, file)
	case !file.Exists:
		err = noteMissing(env, file)
	case workspace.IsBinary(file.Text):
		err = fmt.Errorf("%s is a binary file, and only text can be edited; use a command", file.Name)
	}
	return file, err
}

func planRewrite(verb string, file workspace.File, text string) (Plan, error) {
	text, err := storedText(file, text)
	if err == nil {
		err = textedit.CheckLoss(file.Text, text)
	}
	if err != nil {
		return Plan{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	if !file.Exists {
		verb = "Create"
	}
	change := file.Rewrite(text)
	liftByteOrderMark(&change.After, file.Text)
	return Plan{Title: verb + " " + file.Name, Changes: []workspace.Change{change}, Note: damageNote(change.After)}, nil
}

// liftByteOrderMark turns a mark that an edit put first in the text into the
// file's encoding, so that it is neither doubled nor shown in a buffer.
func liftByteOrderMark(file *workspace.File, before string) {
	text, marked := strings.CutPrefix(file.Text, workspace.ByteOrderMark)
	if !marked || strings.HasPrefix(before, workspace.ByteOrderMark) {
		return
	}
	if file.Text = text; file.Encoding == workspace.Plain {
		file.Encoding = workspace.UTF8BOM
	}
}
