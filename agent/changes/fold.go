package changes

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// maxReviewBytes bounds the text that is kept for review. Past it, the files changed longest ago count as kept.
const maxReviewBytes = 128 << 20

// A fold works out what is pending by going through the steps of the record in order.
type fold struct {
	files    map[string]*pending
	reviewed map[store.Mark]bool
	renames  bool // whether to pair deleted and created files

	objects git.Objects
	commits map[string]commitEffect // by path, the last that was asked for
}

func newFold(reviewed map[store.Mark]bool, renames bool) *fold {
	return &fold{files: map[string]*pending{}, reviewed: reviewed, renames: renames, commits: map[string]commitEffect{}}
}

// An authoredStep is a step with what its entry says of it.
type authoredStep struct {
	store.Step
	session string
	turn    int64
}

// inReview reports whether the changes of an entry of this kind are the agent's.
func inReview(kind store.Kind) bool { return kind != store.Undone && kind != store.Reverted }

// addEntries folds in stored entries. Those that cannot be read are left for undo to complain of.
func (f *fold) addEntries(state *store.Project, files []store.EntryFile) {
	var steps []authoredStep
	// The steps of turns that ran side by side are taken in the order of their times.
	addBefore := func(time int64) {
		slices.SortStableFunc(steps, func(a, b authoredStep) int { return cmp.Compare(a.Time, b.Time) })
		for ; len(steps) > 0 && steps[0].Time < time; steps = steps[1:] {
			f.add(steps[0])
		}
	}
	for _, file := range files {
		entry, err := state.ReadEntry(file, store.WithoutIgnored)
		if err != nil || !inReview(entry.Kind) || len(entry.Steps) == 0 || entry.Steps[0].Time == 0 { // format 1 had no lasting review
			continue
		}
		addBefore(entry.Steps[0].Time)
		for _, step := range entry.Steps {
			steps = append(steps, authoredStep{step, entry.Session, entry.Turn})
		}
	}
	addBefore(1<<63 - 1)
}

// add folds in one step, and returns the paths whose pending changes it has touched.
func (f *fold) add(step authoredStep) (paths []string) {
	if step.Ignored || step.Late {
		return nil
	}
	var cameOrWent bool
	for _, whole := range step.Changes {
		for _, c := range whole.Halves() {
			if c.Before, c.After = unlessFolder(c.Before), unlessFolder(c.After); !c.Empty() {
				paths, cameOrWent = append(paths, f.addChange(c, step)...), cameOrWent || c.Before.Exists != c.After.Exists
			}
		}
		if whole.Renames() {
			f.pair(whole.Before.Path, whole.After.Path)
		}
	}
	if cameOrWent {
		paths = append(paths, f.pairRenames(step)...)
	}
	for _, path := range paths {
		f.dropReviewed(path)
	}
	return append(paths, f.shed()...)
}

// addChange joins a change with what is pending at its path.
func (f *fold) addChange(c workspace.Change, step authoredStep) (paths []string) {
	path := c.Before.Path
	top := ""
	for checkout := range step.Heads {
		if _, inside := workspace.Within(checkout, path); inside && len(checkout) > len(top) {
			top = checkout
		}
	}
	p := pending{origin: formOf(c.Before), file: c.Before}
	if earlier := f.files[path]; earlier != nil {
		if earlier.partner != "" {
			paths = append(paths, earlier.partner)
		}
		stillRenamed := f.at(earlier, c.Before, step.Heads[top]).partner != ""
		if old := f.files[earlier.partner]; !stillRenamed || !c.Before.Exists || !c.After.Exists {
			f.unpair(earlier, stillRenamed)
			if old != nil && stillRenamed && !c.After.Exists { // this step may be renaming it again
				old.turn, old.session = step.turn, step.session
			}
		}
		if left := f.at(earlier, c.Before, step.Heads[top]); !left.empty() {
			p = left
		}
	}
	earlierText, known := p.without(p.hunks), p.byText()
	if p.file, p.lastText = c.After, ""; !c.After.Exists {
		p.lastText, p.deletedIn = c.Before.Text, step.turn
	}
	p.time, p.turn, p.session, p.top, p.head = step.Time, step.turn, step.session, top, step.Heads[top]
	p.compare(earlierText, known)
	f.files[path] = &p
	return append(paths, path)
}

// at returns what is pending of a file in a later state of it, and with a later commit checked out.
func (f *fold) at(p *pending, file workspace.File, head string) pending {
	later := p.followed(file)
	if committed, changed := f.committed(p, head); changed {
		return later.uncommitted(committed)
	}
	return later
}

// A commitEffect is what going from one commit to another does to a file.
type commitEffect struct {
	from, to string
	file     workspace.File
	changes  bool
}

// committed returns a file as the commit head has it, and whether that differs from the commit at its last step.
func (f *fold) committed(p *pending, head string) (file workspace.File, changed bool) {
	if p.top == "" || head == p.head || head == "" {
		return file, false
	}
	effect := f.commits[p.file.Path]
	if effect.from != p.head || effect.to != head {
		name, _ := workspace.Within(p.top, p.file.Path)
		read := func(commit string) (file workspace.File) {
			if commit != "" {
				file.Text, file.Exists = f.objects.Read(p.top, commit+":"+filepath.ToSlash(name), workspace.MaxFileSize)
				file.Text, file.Encoding = workspace.Decode(file.Text)
			}
			return file
		}
		effect = commitEffect{from: p.head, to: head, file: read(head)}
		if effect.changes = effect.file != read(p.head) || p.formChanged() && len(p.hunks) == 0; !effect.changes {
			effect.file = workspace.File{}
		}
		f.commits[p.file.Path] = effect
	}
	return effect.file, effect.changes
}

// pairRenames finds the renames among the files that one turn has deleted and created.
func (f *fold) pairRenames(step authoredStep) (paths []string) {
	var loose []workspace.Change
	for _, p := range f.files {
		switch {
		case !f.renames || p.partner != "" || p.turn != step.turn || p.session != step.session:
		case p.deleted():
			last := p.origin
			last.Text = p.lastText
			loose = append(loose, last.Remove())
		case p.created():
			loose = append(loose, workspace.Change{After: p.file})
		}
	}
	slices.SortFunc(loose, func(a, b workspace.Change) int { return cmp.Compare(a.After.Path, b.After.Path) })
	for to, from := range findRenames(loose) {
		f.pair(from.Path, to)
		paths = append(paths, from.Path, to)
	}
	return paths
}

func (f *fold) pair(from, to string) {
	old, fresh := f.files[from], f.files[to]
	if f.renames && old != nil && fresh != nil && old.deleted() && fresh.created() {
		old.partner, fresh.partner, fresh.oldPath, old.lastText = to, from, from, ""
		fresh.compare(old.without(old.hunks), nil)
	}
}

// unpair makes a rename a deletion and a creation again. With rewrite, the new file is all one hunk again.
func (f *fold) unpair(p *pending, rewrite bool) {
	other := f.files[p.partner]
	if p.partner = ""; other == nil {
		return
	}
	other.partner = ""
	old, fresh := p, other
	if p.file.Exists {
		old, fresh = other, p
	}
	if old.lastText = fresh.file.Text; !p.file.Exists || rewrite {
		old.turn, old.session = fresh.turn, fresh.session
		fresh.compare("", nil)
	}
}

// dropReviewed forgets the hunks of a file that the user has kept or reverted, and the file if none is left.
func (f *fold) dropReviewed(path string) {
	p := f.files[path]
	if p == nil {
		return
	}
	if p.file.Exists {
		p.dismiss(f.reviewed)
	}
	if p.empty() || f.reviewed[p.fileMark()] {
		f.drop(path)
	}
}

// drop forgets a file, and the other half if it is a rename.
func (f *fold) drop(path string) {
	if p := f.files[path]; p != nil {
		delete(f.files, p.partner)
	}
	delete(f.files, path)
	delete(f.commits, path)
}

// shed drops the oldest files while there is too much text.
func (f *fold) shed() (paths []string) {
	size := func(p *pending) int {
		n := len(p.file.Text) + len(p.lastText)
		for _, h := range p.hunks {
			n += len(h.Text)
		}
		return n
	}
	total := 0
	for _, p := range f.files {
		total += size(p)
	}
	if total <= maxReviewBytes {
		return nil
	}
	for _, p := range slices.SortedFunc(maps.Values(f.files), func(a, b *pending) int { return cmp.Compare(a.time, b.time) }) {
		if total > maxReviewBytes {
			total -= size(p)
			paths = append(paths, p.file.Path)
			f.drop(p.file.Path)
		}
	}
	return paths
}
