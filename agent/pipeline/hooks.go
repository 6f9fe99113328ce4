package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/hooks"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// errPlanAgain says that a hook has changed the arguments of a call that was already planned.
var errPlanAgain = errors.New("a hook changed the call")

// RunHooks runs the hooks of an event that is not about a call. names are what their matchers are tried on.
// changed tells the model which files they have changed, or is "".
func (p *Pipeline) RunHooks(ctx context.Context, event string, fields hooks.Fields, names ...string) (verdict hooks.Verdict, changed string) {
	if matching := hooks.Matching(p.Choices.Settings().Hooks, event, names...); len(matching) > 0 {
		changed = p.recordHooks(ctx, nil, func() { verdict = p.runHooks(ctx, matching, fields) })
	}
	return verdict, changed
}

// Halted returns why a hook has ended the work, or "".
func (p *Pipeline) Halted() string {
	if reason := p.halt.Load(); reason != nil {
		return "a hook stopped the turn: " + *reason
	}
	return ""
}

func (p *Pipeline) runHooks(ctx context.Context, matching []config.Hook, fields hooks.Fields) hooks.Verdict {
	verdict := p.Hooks.Run(ctx, matching, fields)
	if verdict.Halt != "" {
		p.halt.CompareAndSwap(nil, &verdict.Halt)
	}
	return verdict
}

// recordHooks makes what some hooks change a part of the turn, and returns what to tell the model of it.
// edit is what has just been changed, if the hooks follow an edit.
func (p *Pipeline) recordHooks(ctx context.Context, edit []workspace.Change, run func()) (changed string) {
	var edited []string
	for _, change := range edit {
		edited = append(edited, change.After.Path)
	}
	command, err := p.Changes.WatchHook(ctx, edited)
	if err != nil {
		if ctx.Err() == nil {
			p.User.WarnOnce("Undo does not cover what hooks change: %v", err)
		}
		run() // a hook may be a guard, which must not be skipped
		return ""
	}
	defer command.End() // also after a panic
	if command.Uncovered != "" {
		p.User.WarnOnce("Undo does not cover hooks here, since %s.", command.Uncovered)
	}
	run()
	if changed = p.reportChanges("A hook", command.End(), true); changed != "" || command.Uncovered != "" {
		p.Applier.Reload(ctx)
	}
	return changed
}

// A hookedCall is a call as hooks see it, and the hooks that want to.
type hookedCall struct {
	tools.ClaudeCall
	hooks []config.Hook
}

// hooked returns the parts of a call that have hooks at an event, and how many parts it has: one for each file of an edit.
func (c *call) hooked(event string, plan tools.Plan) (found []hookedCall, parts int) {
	all, tool := hooks.Matching(c.Choices.Settings().Hooks, event), c.request.Tool
	if len(all) == 0 {
		return nil, 0
	}
	var calls []tools.ClaudeCall
	if tool.Effect == tools.Edits {
		calls = tools.AsClaudeEdits(tool, c.request.Name, c.request.Arguments, plan.Changes)
	} else {
		calls = tools.AsClaudeCalls(tool, c.request.Name, c.request.Arguments, c.Files)
	}
	for _, call := range calls {
		names := []string{call.Name, tool.Name}
		if call.Name == "Agent" {
			names = append(names, "Task") // its former name
		}
		matching := slices.DeleteFunc(hooks.Matching(all, event, names...), func(hook config.Hook) bool {
			return hook.If != "" && !c.Choices.Settings().MeetsCondition(hook, tool.Name, c.needsOf(call, plan))
		})
		if len(matching) > 0 {
			found = append(found, hookedCall{call, matching})
		}
	}
	return found, len(calls)
}

// needsOf returns what a hook's condition is tried on: the file, host or command that a call is about.
func (c *call) needsOf(call tools.ClaudeCall, plan tools.Plan) []*need.Need {
	if path, ok := call.Input["file_path"].(string); ok {
		kind := need.Edit
		if call.Name == "Read" {
			kind = need.Read
		}
		return []*need.Need{c.Files.Describe(path).Need(kind)}
	}
	if address, err := url.Parse(fmt.Sprint(call.Input["url"])); err == nil && address.Host != "" {
		return []*need.Need{{Kind: need.Web, Host: strings.ToLower(address.Hostname())}}
	}
	return plan.Needs
}

// runToolHooks runs the hooks of each part of a call, and counts the parts that they allow. result is nil before the call.
func (c *call) runToolHooks(ctx context.Context, calls []hookedCall, result *tools.Result) (verdict hooks.Verdict, allowed int) {
	run := func() {
		for _, call := range calls {
			fields := hooks.Fields{"tool_name": call.Name, "tool_input": call.Input, "tool_use_id": c.request.ID}
			if result != nil {
				fields["tool_response"] = toolResponse(call.ClaudeCall, *result)
			}
			v := c.runHooks(ctx, call.hooks, fields)
			if verdict.Add(v); v.Decision == hooks.Allow {
				allowed++
			}
		}
	}
	// Recording costs a look at every file, which would make each read as slow as a command.
	if c.request.onlyLooks() {
		run()
	} else if changed := c.recordHooks(ctx, c.landed, run); changed != "" {
		c.remarks.add("%s", changed)
	}
	if verdict.Context != "" {
		c.remarks.add("A hook adds: %s", verdict.Context)
	}
	return verdict, allowed
}

func toolResponse(call tools.ClaudeCall, result tools.Result) hooks.Fields {
	switch call.Name {
	case "Bash":
		return hooks.Fields{"stdout": result.Text, "stderr": "", "interrupted": false, "isImage": false}
	case "Edit", "Write":
		return hooks.Fields{"filePath": call.Input["file_path"], "success": true}
	}
	return hooks.Fields{"content": result.Text}
}

// hooksNeedPlan reports whether the hooks before a call need its plan: the changes of an edit, or a command's parsed line.
func (c *call) hooksNeedPlan() bool {
	return c.request.Tool.Effect == tools.Edits || c.request.Tool.Effect == tools.Runs
}

// beforeCall runs the PreToolUse hooks, once for a call. Their "allow" and "ask" become a rule for
// this call alone, so deny rules, ask rules and plan mode stay stronger than any hook.
func (c *call) beforeCall(ctx context.Context, plan tools.Plan) error {
	if c.hooksAsked {
		return nil
	}
	c.hooksAsked = true
	calls, parts := c.hooked(config.PreToolUse, plan)
	if len(calls) == 0 {
		return nil
	}
	verdict, allowed := c.runToolHooks(ctx, calls, nil)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.Halted() != "":
		return errors.New("not run, since " + c.Halted())
	case verdict.Decision == hooks.Block:
		return errors.New("blocked by a hook: " + verdict.Reason)
	case verdict.UpdatedInput != nil:
		if err := c.updateArguments(calls[0].ClaudeCall, verdict.UpdatedInput); err != nil {
			return err
		}
	}
	rule := []policy.Rule{{Tool: c.request.Tool.Name}}
	if verdict.Decision == hooks.Ask {
		asks := strings.TrimSuffix("A hook asks about this call: "+verdict.Reason, ": ")
		if !c.hooksNeedPlan() {
			question := asks + "\nCall " + c.request.Tool.Name + " with " + c.request.Arguments + "?"
			return c.consent.ask(ctx, ui.Dialog{Kind: ui.PermissionDialog, Message: question, Choices: []string{ui.Allow, ui.Deny}}, nil, nil)
		}
		c.User.Inform("%s", asks)
		c.consent.hookAsks = rule
	} else if allowed == parts {
		c.consent.hookAllows = rule
	}
	if c.consent.refreshPolicy(); verdict.UpdatedInput != nil && c.hooksNeedPlan() {
		return errPlanAgain
	}
	return nil
}

// updateArguments lays a hook's parameters over the call's. Our tools take Claude Code's names for them.
func (c *call) updateArguments(call tools.ClaudeCall, updated hooks.Fields) error {
	if tools.Canonical(call.Name) != c.request.Tool.Name {
		return fmt.Errorf("not run: a hook wants to change this call, which it can only do for %s", tools.Canonical(call.Name))
	}
	maps.Copy(call.Input, updated)
	arguments, err := json.Marshal(call.Input)
	c.request.Arguments, c.calledAs = string(arguments), call.Name
	c.consent.given = slices.Clone(c.mentioned) // what the user has agreed to was another call
	c.remarks.add("A hook changed this call's arguments to %s", textedit.Abridge(c.request.Arguments, maxShownDiff))
	return err
}

// afterCall runs the PostToolUse hooks of a call that has succeeded.
func (c *call) afterCall(ctx context.Context, result *tools.Result) {
	calls, _ := c.hooked(config.PostToolUse, tools.Plan{Changes: c.landed, Needs: c.needs})
	if len(calls) == 0 {
		return
	}
	edited := map[string]workspace.File{} // by path, as the hooks find them
	calls = slices.DeleteFunc(calls, func(call hookedCall) bool {
		path, _ := call.Input["file_path"].(string)
		if c.request.Tool.Effect != tools.Edits {
			return false
		}
		file, err := c.Files.Load(c.Files.Describe(path))
		if err == nil && file.Unsaved {
			// A formatter would rewrite the old text on disk, under the user's buffer.
			c.User.WarnOnce("The hooks that follow an edit did not run for %s, since it has unsaved changes that they cannot see.", file.Name)
			c.remarks.add("The user's hooks, such as a formatter, did not run for %s, since it is unsaved.", file.Name)
			return true
		}
		edited[path] = file
		return err != nil || !file.Exists
	})
	if len(calls) == 0 {
		return
	}
	verdict, _ := c.runToolHooks(ctx, calls, result)
	for _, path := range slices.Sorted(maps.Keys(edited)) {
		before := edited[path]
		if now, err := c.Files.Load(before.Location); err == nil && before.Exists && now.Text != before.Text {
			c.remarks.add("%s now differs from your text thus:\n%s", now.Name, boundedDiff(Diffs([]workspace.Change{{Before: before, After: now}}), maxShownDiff))
		}
	}
	if verdict.UpdatedOutput != nil {
		result.Text, result.Images = *verdict.UpdatedOutput, nil
	}
	if verdict.Decision == hooks.Block {
		c.remarks.add("The call was made, but a hook objects: %s", verdict.Reason)
	}
}
