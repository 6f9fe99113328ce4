package changes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// A Command is a program that runs for a turn, such as a shell line or a hook. What changes in the
// workspace from Watch until End is recorded as its work.
type Command struct {
	// Uncovered says why none of its changes can be recorded, if so.
	Uncovered string
	// Uncopied are the files that could not be brought back if it changed them.
	Uncopied []string

	turn   *Turn
	began  time.Time
	isHook bool
	edited []string // the paths of the edit that a hook follows

	// Guarded by the record's writing lock.
	heads    map[string]git.Head // of the workspace folders' checkouts, when last looked at
	outside  outsideFiles
	job      bool // it runs on in the background
	steps    []store.Step
	reported int // how many of the steps a Report has told of
	failure  error
}

// A Report tells what a command has changed.
type Report struct {
	Files []Summary // but those that git ignores
	// Ignored are the changed files that git ignores. They can be restored, but are not reviewed.
	Ignored []Summary
	Lost    []string // the names of changed files that cannot be restored
	Err     error    // the changes could not be compared or stored
}

// Watch is called just before a command starts. An error, such as a full disk, means that it should not start.
// outside are the paths outside the workspace that it names. Those that change are reported as lost.
func (t *Turn) Watch(ctx context.Context, outside ...string) (*Command, error) {
	return t.watch(ctx, &Command{outside: watchOutside(outside)})
}

// WatchHook is Watch for a hook. It leaves out what the hook writes to files that git ignores, other than the edited ones.
// Many hooks log each event there, which would give every turn something to undo.
func (t *Turn) WatchHook(ctx context.Context, edited []string) (*Command, error) {
	return t.watch(ctx, &Command{isHook: true, edited: edited})
}

func (t *Turn) watch(ctx context.Context, c *Command) (*Command, error) {
	r := t.record
	r.writing.Lock()
	defer r.writing.Unlock()
	c.turn, c.heads = t, map[string]git.Head{}
	err := r.storeWaiting()
	if err == nil {
		err = r.prepareSnapshot(ctx)
	}
	switch {
	case errors.Is(err, snapshot.ErrTooMany):
		c.Uncovered = fmt.Sprintf("the workspace has over %d files", r.Limits.Entries)
		return c, nil
	case err != nil:
		return nil, fmt.Errorf("not run, since its changes could not be undone: %w", err)
	}
	for _, root := range r.Files.Roots() {
		if top := workspace.RepositoryOf(root); top != "" {
			c.heads[top] = git.HeadOf(top)
		}
	}
	c.Uncopied, c.began = r.watcher.snapshot.Uncopied(), time.Now()
	r.watcher.start(c)
	if err := r.protect(); err != nil {
		r.watcher.stop(c)
		return nil, fmt.Errorf("not run, since its changes could not be undone: %w", err)
	}
	return c, nil
}

// End is called when all of the command has ended. It returns what has changed since the last report.
// It may be called again, and then does nothing.
func (c *Command) End() Report { return c.report(false) }

// Detach is called when the command goes on in the background. It returns what has changed so far.
func (c *Command) Detach() Report { return c.report(true) }

func (c *Command) report(goesOn bool) Report {
	r := c.turn.record
	r.writing.Lock()
	defer r.writing.Unlock()
	if !slices.Contains(r.watcher.running, c) {
		return Report{}
	}
	r.compare(c, nil)
	if c.job = goesOn; !goesOn {
		r.watcher.stop(c)
	}
	report := Report{Err: errors.Join(c.failure, r.protect())}
	var moves []store.Move
	var reviewed, ignored []workspace.Change
	for _, step := range c.steps[c.reported:] {
		moves = append(moves, step.Moves...)
		if report.Lost = append(report.Lost, step.Lost...); step.Ignored {
			ignored = append(ignored, step.Changes...)
		} else {
			reviewed = append(reviewed, step.Changes...)
		}
	}
	report.Files, report.Ignored = summarize(reviewed), summarize(ignored)
	for _, move := range r.renamesOf(moves) {
		report.Files = append(report.Files, Summary{Location: move.After.Location, Kind: Rename, From: move.Before.Location})
	}
	c.reported, c.failure = len(c.steps), nil
	return report
}

// add records changes as the command's.
func (c *Command) add(step store.Step) {
	if c.job { // a job may run for days, and only its last report needs these
		c.steps, c.reported = slices.Clone(c.steps[max(len(c.steps)-maxJobSteps, c.reported):]), 0
	}
	c.steps = append(c.steps, step)
	c.failure = errors.Join(c.failure, c.turn.add(step))
}

// maxJobSteps is how many of a background job's latest steps its report tells of.
const maxJobSteps = 16

// noteHeads fills in which commits were checked out before a step, and what has become of them.
func (c *Command) noteHeads(step *store.Step) {
	step.Heads = headsOf(step.Changes)
	for top, before := range c.heads {
		after := git.HeadOf(top)
		step.Heads[top], c.heads[top] = before.Commit, after
		switch {
		case after.Branch != before.Branch:
			step.Branch = fmt.Sprintf("switched from %s to %s", describeHead(before), describeHead(after))
		case after.Commit == before.Commit:
		case before.Commit == "" || git.Descends(top, after.Commit, before.Commit):
			step.Committed = true
		default:
			step.Branch = "rewrote " + describeHead(before)
		}
	}
}

func describeHead(head git.Head) string {
	if head.Branch == "" {
		return fmt.Sprintf("the commit %.7s", head.Commit)
	}
	return "the branch " + head.Branch
}

// TakeBack reverses what a command that has ended changed, so that it can run again as if for the first time.
func (c *Command) TakeBack(ctx context.Context) error {
	r := c.turn.record
	r.writing.Lock()
	defer r.writing.Unlock()
	r.compareForJobs()
	p := r.newPlan()
	p.toDisk = true
	p.takeBack(&store.Entry{Steps: c.steps})
	if obstacles := slices.Concat(p.conflicts, p.findObstacles()); len(obstacles) > 0 {
		return fmt.Errorf("what its run in the sandbox changed could not be taken back: %s", listed(obstacles, "; "))
	}
	// On top of what is left of the first run, "cp -r a b" would copy into b/a.
	if folder := p.folderThatStays(); folder != "" {
		return fmt.Errorf("its run in the sandbox made the folder %s, which holds files that undo does not cover, so nothing was taken back; "+
			"see what state the files are in, and go on from there", folder)
	}
	_, err := p.apply(ctx, c.turn)
	return err
}

// folderThatStays returns the name of a folder that the plan should remove but cannot empty, as it holds a .env or node_modules; or "".
func (p *plan) folderThatStays() string {
	for _, c := range p.sorted() {
		if !c.Before.Mode.IsDir() || c.After.Exists {
			continue
		}
		entries, _ := os.ReadDir(c.Before.Path) // a folder that cannot be listed shows nothing in the way
		for _, entry := range entries {
			path := filepath.Join(c.Before.Path, entry.Name())
			if p.willExist(path) && !slices.ContainsFunc(p.uncopied, func(move store.Move) bool { return move.From == path }) {
				return c.Before.Name
			}
		}
	}
	return ""
}
