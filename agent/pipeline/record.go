package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// describeChanges words what a command, called subject, has changed: for the model, and for the user, who
// is spared the ignored files that builds and tests write. Either may be "". deleted says that a file is gone.
func describeChanges(subject string, report changes.Report) (forModel, forUser string, deleted bool) {
	isDeletion := func(s changes.Summary) bool { return s.Kind == changes.Delete }
	deletedIgnored := slices.ContainsFunc(report.Ignored, isDeletion)
	var all, shown []string
	add := func(sentence string, show bool) {
		if all = append(all, sentence); show {
			shown = append(shown, sentence)
		}
	}
	if len(report.Files) > 0 {
		add(subject+" "+changes.Describe(report.Files)+".", true)
	}
	if len(report.Ignored) > 0 {
		add(subject+" "+changes.Describe(report.Ignored)+" (ignored by git).", deletedIgnored)
	}
	if len(report.Lost) > 0 {
		add(subject+" changed or removed "+changes.List(report.Lost)+", which undo does not cover.", true)
	}
	if report.Err != nil {
		add("Undo may not cover it: "+report.Err.Error()+".", true)
	}
	return strings.Join(all, " "), strings.Join(shown, " "), deletedIgnored || slices.ContainsFunc(report.Files, isDeletion)
}

// reportChanges shows the user what a command has changed, and returns what to tell the model.
func (p *Pipeline) reportChanges(subject string, report changes.Report, asked bool) string {
	forModel, forUser, deleted := describeChanges(subject, report)
	switch {
	case deleted && !asked:
		p.User.Warn("%s Undo brings back what it deleted.", forUser)
	case report.Err != nil:
		p.User.Warn("%s", forUser)
	case forUser != "":
		p.User.Inform("%s", forUser)
	}
	return forModel
}

// runRecorded runs a command that may change files, and records what it changes.
func (c *call) runRecorded(ctx context.Context, plan tools.Plan, line *need.Line, approval tools.Approval) (result tools.Result, err error) {
	defer c.Applier.Reload(ctx)
	// The command is being run again with more rights, and "echo x >> f; curl …" must append once.
	if c.blockedRun != nil {
		if err := c.blockedRun.TakeBack(ctx); err != nil {
			return result, fmt.Errorf("not run again: %w", err)
		}
		c.blockedRun, c.changed = nil, ""
	}
	if c.Diagnostics != nil {
		c.edits.Begin(c.Diagnostics)
	}
	outside := slices.Clone(line.OutsideTargets)
	for _, n := range line.Accesses() {
		if n.Outside && !n.Scratch {
			outside = append(outside, n.Path)
		}
	}
	command, err := c.Changes.Watch(ctx, outside...)
	if err != nil {
		return result, err
	}
	defer func() {
		if result.Job == "" {
			command.End() // also after a panic
		}
	}()
	if command.Uncovered != "" {
		if !approval.Consented {
			return result, line.Outside("undo cannot cover it, since " + command.Uncovered)
		}
		c.User.WarnOnce("Undo does not cover commands here, since %s.", command.Uncovered)
	}
	asked := len(c.consent.given) > len(c.mentioned)
	approval.ReadOnlyPaths, approval.User = command.Uncopied, commandUser{c.User, plan.Title}
	approval.JobEnded = func() {
		defer c.JobsChanged()
		report := command.End()
		if text, _, _ := describeChanges("A background job", report); text != "" {
			c.Tell(text) // first, so that a prompt which answers the notice has it
			c.reportChanges("A background job", report, asked)
			c.Applier.Reload(context.WithoutCancel(ctx))
		}
	}
	finish := command.End
	if result, err = plan.Run(ctx, approval); result.Job != "" {
		finish = command.Detach
	}
	report := finish()
	c.changed, c.byCommand = c.reportChanges("The command", report, asked), nil
	for _, file := range report.Files {
		c.byCommand = append(c.byCommand, file.Change())
	}
	if _, blocked := errors.AsType[*need.Need](err); blocked {
		c.blockedRun = command
	}
	return result, err
}
