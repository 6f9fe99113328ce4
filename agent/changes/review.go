package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unicode/utf8"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// review holds the fold of the record, from the first Refresh on.
type review struct {
	folded map[string]int64 // the size of each entry that is in the fold; guarded by the record's writing lock

	mu    sync.Mutex
	fold  *fold
	heads map[string]string // the commit of each checkout, as of the last Refresh
}

// A Pending is the agent's changes to one file that have not been kept, reverted, typed over or committed.
type Pending struct {
	Summary
	File  workspace.File // as it is now
	Hunks []Hunk         // none for a deleted or a binary file

	state   pending
	renamed *pending // the deleted half of a rename
}

// Before returns the text without the pending changes, or "" if it is binary.
func (p *Pending) Before() string {
	if !p.state.hasLines() {
		return ""
	}
	return p.state.without(p.state.hunks)
}

// Binary reports whether the file has no lines to compare.
func (p *Pending) Binary() bool { return !p.state.hasLines() }

// Stat counts the lines that were added and removed.
func (p *Pending) Stat() (added, removed int) {
	for _, h := range p.state.hunks {
		if p.state.hasLines() {
			added += textedit.CountLines(textedit.WithLF(p.File.Text[h.Start:h.End]))
			removed += textedit.CountLines(textedit.WithLF(h.Text))
		}
	}
	return added, removed
}

// Refresh reads what other processes have added to the record, and looks at which commits are checked
// out. Nothing is pending before its first call. It is cheap if neither has changed.
func (r *Record) Refresh() {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.review.folded == nil {
		r.rescue()
	}
	files, _ := r.Stores()[0].Entries() // what cannot be listed is not pending
	if r.review.folded == nil || !maps.Equal(sizesOf(files), r.review.folded) {
		r.refold(files)
	}
	r.refreshHeads()
}

func sizesOf(files []store.EntryFile) map[string]int64 {
	sizes := map[string]int64{}
	for _, file := range files {
		sizes[file.ID] = file.Size
	}
	return sizes
}

// reloadReview works out the review anew, after entries were replaced. It needs r.writing.
func (r *Record) reloadReview() {
	if r.review.folded != nil {
		files, _ := r.Stores()[0].Entries()
		r.refold(files)
	}
}

func (r *Record) refold(files []store.EntryFile) {
	state, v := r.Stores()[0], &r.review
	reviewed, _ := state.Reviewed() // if the marks are damaged, the next keep says so
	fresh := newFold(reviewed, true)
	fresh.addEntries(state, files)
	fresh.objects.Close()
	v.folded = sizesOf(files)

	v.mu.Lock()
	paths := slices.Collect(maps.Keys(fresh.files))
	if v.fold != nil {
		paths = slices.AppendSeq(paths, maps.Keys(v.fold.files))
	}
	v.fold = fresh
	v.mu.Unlock()
	r.refreshHeads()
	r.OnChange(paths)
}

// refreshHeads notes which commits are checked out where changes are pending.
func (r *Record) refreshHeads() {
	v := &r.review
	v.mu.Lock()
	heads, paths := map[string]string{}, []string(nil)
	for path, p := range v.fold.files {
		if _, known := heads[p.top]; !known && p.top != "" {
			heads[p.top] = git.HeadOf(p.top).Commit
		}
		if heads[p.top] != v.heads[p.top] {
			paths = append(paths, path)
		}
	}
	v.heads = heads
	v.mu.Unlock()
	if len(paths) > 0 {
		r.OnChange(paths)
	}
}

// stepMade folds in a step of this process. It needs r.writing.
func (r *Record) stepMade(t *Turn, step store.Step) {
	if r.OnStep != nil {
		r.OnStep(slices.Concat(step.Changes, r.renamesOf(step.Moves)))
	}
	v := &r.review
	if v.folded == nil || t.checkpoint == nil {
		return
	}
	if file := t.checkpoint.File(); file.Size > 0 {
		v.folded[file.ID] = file.Size
	}
	if !inReview(t.label.Kind) {
		return
	}
	v.mu.Lock()
	paths := v.fold.add(authoredStep{step, t.session, t.label.Turn})
	v.fold.objects.Close()
	if !step.Command {
		for top, head := range step.Heads {
			if v.heads[top] != head { // a commit that no Refresh has seen yet
				v.heads[top], paths = head, slices.AppendSeq(paths, maps.Keys(v.fold.files))
			}
		}
	}
	v.mu.Unlock()
	if step.Command {
		r.refreshHeads()
	}
	r.OnChange(paths)
}

// Related returns the paths whose pending changes may be affected by a change of the file at
// path: none, that path, or both names of a renamed file. With "" it returns all.
func (r *Record) Related(path string) []string {
	v := &r.review
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.fold == nil {
		return nil
	}
	switch p := v.fold.files[path]; {
	case path == "":
		return slices.Sorted(maps.Keys(v.fold.files))
	case p == nil:
		return nil
	case p.partner != "":
		return []string{path, p.partner}
	}
	return []string{path}
}

// Pending returns what is pending in those of these files that have anything, as the files are now.
func (r *Record) Pending(paths ...string) (all []*Pending) {
	v := &r.review
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.fold == nil {
		return nil
	}
	defer v.fold.objects.Close()
	for _, path := range paths {
		if p := r.pendingAt(v.fold, path); p != nil {
			all = append(all, p)
		}
	}
	return all
}

// present returns what is pending at a path by itself, or nil. It needs the review's lock.
func (r *Record) present(f *fold, path string) *pending {
	stored := f.files[path]
	if stored == nil {
		return nil
	}
	file, err := r.look(path)
	if err != nil {
		return nil
	}
	if p := f.at(stored, unlessFolder(file), r.review.heads[stored.top]); !p.empty() {
		return &p
	}
	return nil
}

func (r *Record) pendingAt(f *fold, path string) *Pending {
	p := r.present(f, path)
	if p == nil {
		return nil
	}
	view := &Pending{Summary: Summary{Location: p.file.Location, Kind: kindOf(p.origin, p.file)}, File: p.file}
	switch other := r.present(f, p.partner); {
	case other != nil && other.partner != "" && p.deleted():
		return nil // it is shown under its new name
	case other != nil && p.created():
		view.Kind, view.From, view.renamed = Rename, other.file.Location, other
	case p.partner != "" && p.created(): // the old file is back
		p.compare("", nil)
	}
	if view.state = *p; p.file.Exists && p.hasLines() {
		view.Hunks = p.hunks
	}
	return view
}

// A Choice is some of the hunks of a file or, with none, all that is pending in it.
type Choice struct {
	*Pending
	Only []Hunk
}

// whole reports whether the choice leaves nothing of the file to review.
func (c Choice) whole() bool {
	return len(c.Only) == 0 || len(c.Only) == len(c.Hunks) && c.Kind != Rename && !c.state.formChanged()
}

// Count returns how many hunks the choice has. A change without lines counts as one.
func (c Choice) Count() int {
	if len(c.Only) > 0 {
		return len(c.Only)
	}
	return max(len(c.Hunks), 1)
}

// Keep ends the review of some changes.
func (r *Record) Keep(choices []Choice) error {
	var marks []store.Mark
	var paths []string
	for _, c := range choices {
		if paths = append(paths, c.Path); c.renamed != nil && c.whole() {
			marks, paths = append(marks, c.renamed.fileMark()), append(paths, c.From.Path)
		}
		if c.whole() {
			marks = append(marks, c.state.fileMark())
		}
		for _, h := range c.Only {
			marks = append(marks, h.marks...)
		}
	}
	if len(marks) == 0 {
		return nil
	}
	if err := r.Stores()[0].MarkReviewed(marks); err != nil {
		return fmt.Errorf("the review cannot be stored: %w", err)
	}
	v := &r.review
	v.mu.Lock()
	for _, mark := range marks {
		v.fold.reviewed[mark] = true
	}
	for _, path := range paths {
		v.fold.dropReviewed(path)
	}
	v.mu.Unlock()
	r.OnChange(paths)
	return nil
}

// Revert takes back some changes, all or none, as one entry that Redo can take back.
// It returns what it took back of each session's work.
func (r *Record) Revert(ctx context.Context, choices []Choice) (map[string][]workspace.Change, error) {
	if len(choices) == 0 {
		return nil, nil
	}
	defer r.lockForUndo(ctx)()
	p, bySession := r.newPlan(), map[string][]workspace.Change{}
	for _, c := range choices {
		c.planRevert(p, bySession)
	}
	p.revertRestOfFolders(choices)
	if obstacles := p.findObstacles(); len(obstacles) > 0 {
		return nil, errors.New("nothing was reverted: " + listed(obstacles, "; "))
	}
	first := choices[0].state
	if len(choices[0].Only) > 0 {
		first.session = choices[0].Only[0].Session
	}
	revert := &Turn{record: r, session: first.session, label: store.Label{Kind: store.Reverted, Turn: first.turn}}
	_, err := p.apply(ctx, revert)
	if revert.end(); err != nil {
		return nil, err
	}
	return bySession, r.Keep(choices)
}

// planRevert adds the choice's reversal to a plan, and to the changes of its authors.
func (c Choice) planRevert(p *plan, bySession map[string][]workspace.Change) {
	state, hunks := &c.state, c.Only
	if len(hunks) == 0 {
		hunks = state.hunks
	}
	back := c.File
	back.Text = state.without(hunks)
	if origin := state.origin; c.whole() {
		if c.renamed != nil {
			origin = c.renamed.origin
		}
		if state.oldPath != "" {
			p.renames = append(p.renames, store.Move{From: c.Path, To: state.oldPath})
		}
		origin.Location, origin.Text = p.record.Files.Describe(origin.Path), back.Text
		switch {
		case origin.Exists && (c.Kind != Edit || state.formChanged() || !state.hasLines()):
			back = origin
		case !origin.Exists && textedit.OnlySpacingDiffers(back.Text, ""): // else the user has added lines
			back = workspace.File{Location: c.Location}
		}
	}
	change := workspace.Change{Before: c.File, After: back}
	for _, half := range change.Halves() {
		if present := p.file(half.Before.Path); present.Mode.IsDir() && half.After.Exists {
			half.Before = present
		}
		if p.changes[half.Before.Path] = &half; mixesEncodings(change, hunks) {
			p.unreadable[half.Before.Path] = savedInOtherEncoding(c.File)
		}
	}
	if len(hunks) == 0 || c.Kind != Edit || !state.hasLines() {
		bySession[state.session] = append(bySession[state.session], change)
		return
	}
	own := map[string][]Hunk{}
	for _, h := range hunks {
		own[h.Session] = append(own[h.Session], h)
	}
	for session, hunks := range own {
		bySession[session] = append(bySession[session], c.File.Rewrite(state.without(hunks)))
	}
}

// mixesEncodings reports whether a revert would put the UTF-8 text of these hunks among lines in another encoding.
func mixesEncodings(revert workspace.Change, hunks []Hunk) bool {
	allUTF8 := !slices.ContainsFunc(hunks, func(h Hunk) bool { return !utf8.ValidString(h.Text) })
	return allUTF8 && !utf8.ValidString(revert.After.Text) && textedit.CheckEncoding(revert.Before.Text, revert.After.Text) != nil
}
