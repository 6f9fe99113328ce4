package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A plan works out, with no effects, how the files would be with some changes taken back.
type plan struct {
	record     *Record
	changes    map[string]*workspace.Change // from each file as it is to how it should be
	saved      map[string]workspace.Change  // the same for the file on disk, where an unsaved buffer hides it
	unreadable map[string]error
	renames    []store.Move // which of the changes move a file, in the order to make them
	uncopied   []store.Move // further renames, of files and folders that the record has no copy of
	toDisk     bool         // a command is about to read the files, so an editor must not leave the changes unsaved

	conflicts []string // later work that would be lost
	unsure    []string // files whose changes may not be the agent's
	absent    []string // files that do not have the changes now
}

func (r *Record) newPlan() *plan {
	return &plan{record: r, changes: map[string]*workspace.Change{}, saved: map[string]workspace.Change{}, unreadable: map[string]error{}}
}

// look returns what is at a path: a file as the user sees it, a folder or a link. It follows no link.
func (r *Record) look(path string) (workspace.File, error) {
	file := workspace.File{Location: r.Files.Describe(path)}
	if workspace.IsUntitled(path) {
		return r.Files.Load(file.Location)
	}
	if dir := filepath.Dir(path); workspace.Canonical(dir) != dir {
		return file, nil
	}
	switch info, err := os.Lstat(path); {
	case err != nil:
	case info.IsDir():
		file.Exists, file.Mode = true, fs.ModeDir|info.Mode().Perm()
		return file, nil
	case info.Mode().Type() == fs.ModeSymlink:
		file.Exists, file.Mode = true, fs.ModeSymlink
		file.Text, err = os.Readlink(path)
		return file, err
	}
	return r.Files.Load(file.Location)
}

// file returns a file as the plan has it so far.
func (p *plan) file(path string) workspace.File {
	if p.changes[path] == nil {
		present, err := p.record.look(path)
		if err != nil {
			p.unreadable[path] = err
		}
		p.changes[path] = &workspace.Change{Before: present, After: present}
	}
	return p.changes[path].After
}

// set plans that the file at a path becomes like another.
func (p *plan) set(path string, file workspace.File) {
	file.Location = p.file(path).Location
	p.changes[path].After = file
}

// A pastChange is a change to one path, with what its step says of it.
type pastChange struct {
	workspace.Change
	ignored, unsure, byCommand bool
}

// historiesOf sorts changes by path, and joins those that follow on each other with nothing in between.
// It takes either changes or steps.
func historiesOf(changes []workspace.Change, steps []store.Step) (histories [][]pastChange) {
	index := map[string]int{}
	for _, step := range append(slices.Clip(steps), store.Step{Changes: changes}) {
		// An edit's step lists new folders first, also one that takes the place of a file which it deletes.
		foldersLast := func(a, b workspace.Change) int { return rank(a.MakesFolder()) - rank(b.MakesFolder()) }
		for _, whole := range slices.SortedStableFunc(slices.Values(step.Changes), foldersLast) {
			for _, c := range whole.Halves() {
				i, known := index[c.Before.Path]
				if !known {
					i, index[c.Before.Path], histories = len(histories), len(histories), append(histories, nil)
				}
				if last := len(histories[i]) - 1; last >= 0 && sameFile(histories[i][last].After, c.Before) {
					joined := &histories[i][last]
					joined.After, joined.unsure, joined.byCommand = c.After, joined.unsure || step.Unsure, step.Command
				} else {
					histories[i] = append(histories[i], pastChange{c, step.Ignored, step.Unsure, step.Command})
				}
			}
		}
	}
	return histories
}

// sameContent reports whether two states of a path are of one type and hold the same.
func sameContent(a, b workspace.File) bool {
	return a.Exists == b.Exists && a.Mode.Type() == b.Mode.Type() && a.Text == b.Text
}

// sameFile is sameContent, and compares the permissions where both are known.
func sameFile(a, b workspace.File) bool { return sameContent(a, b) && !modesDiffer(a, b) }

func modesDiffer(a, b workspace.File) bool {
	return a.Mode.Perm() != 0 && b.Mode.Perm() != 0 && a.Mode != b.Mode
}

// takeBack plans to reverse an entry. Where later work is in the way it notes a conflict, and
// plans as if forced. It returns the paths at which there is nothing to reverse.
func (p *plan) takeBack(entry *store.Entry) (absent map[string]bool) {
	p.planMovesBack(entry)
	histories := historiesOf(nil, entry.Steps)
	renames := renamesIn(entry, histories)
	reusedName := map[string]string{} // by the path of a renamed file, its old name, if another file has that now
	for _, move := range slices.Backward(toolRenames(entry)) {
		if _, paired := renames[move.To]; !paired {
			reusedName[move.To] = move.From
		}
		p.renames = append(p.renames, store.Move{From: move.To, To: move.From})
	}
	absent = map[string]bool{}
	moved := map[string]bool{}
	// A renamed file takes later edits along to its old name. So new files go first, or last if that name must be restored before.
	order := func(history []pastChange) int {
		if first := history[0].Before; first.Exists || reusedName[first.Path] == "" {
			return rank(first.Exists)
		}
		return 2
	}
	slices.SortStableFunc(histories, func(a, b []pastChange) int { return order(a) - order(b) })
	for _, history := range histories {
		path := history[0].Before.Path
		start, changed := p.file(path), false
		var old workspace.File // the file that takes this one's later edits
		if from, renamed := renames[path]; renamed && !p.file(from.Path).Exists {
			old = from
			if back := (store.Move{From: path, To: from.Path}); !slices.Contains(p.renames, back) {
				p.renames = append(p.renames, back)
			}
		} else if reusedName[path] != "" {
			old = p.file(reusedName[path])
		}
		for i, c := range slices.Backward(history) {
			if c.Empty() || moved[path] && i == len(history)-1 || p.unreadable[path] != nil {
				continue
			}
			changed = true
			if i == 0 && !c.Before.Exists && p.carryEdits(old, c.After) {
				moved[old.Path] = true
			} else {
				p.set(path, p.reverse(c, p.file(path)))
			}
		}
		onDisk := changed && p.reverseSaved(start, history)
		switch end := p.file(path); {
		case !changed || start.Mode.IsDir() || history[0].After.Mode.IsDir() || history[0].Before.Mode.IsDir():
		case !onDisk && sameFile(start, end) && start.Encoding == end.Encoding:
			if absent[path] = true; !history[0].ignored {
				p.absent = append(p.absent, start.Name)
			}
		case start.Exists && slices.ContainsFunc(history, func(c pastChange) bool { return c.unsure && !c.Empty() }):
			p.unsure = append(p.unsure, start.Name)
		}
	}
	return absent
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// reverse returns a file with one change to it taken back.
func (p *plan) reverse(c pastChange, present workspace.File) workspace.File {
	before, after := c.Before.Verbatim(), c.After.Verbatim()
	switch {
	case c.ignored && isOutput(c.Change) && !sameContent(present, after) && (present.Exists || after.Exists):
		return present // a later build or run has written it again, or cleaned it away
	case before.Exists && after.Exists && present.Exists && before.Mode.Type()|after.Mode.Type()|present.Mode.Type() == 0:
		return p.reverseEdit(before, after, present)
	case sameContent(present, before):
		return present
	case sameContent(present, after), after.Mode.IsDir() && !present.Exists:
	case !before.Exists && (after.Mode.IsDir() || c.ignored):
		return present // a build has made it again, or a file has taken the folder's place
	case !before.Exists && isText(present) && isText(after) && textedit.OnlySpacingDiffers(present.Text, after.Text):
	case !after.Exists && present.Unsaved && present.Mode == 0:
		return present // the editor still holds it, with the user's later typing
	case present.Mode.IsDir():
		p.conflict(present, "has become a folder")
	case !present.Exists:
		p.conflict(present, "was deleted since")
	default:
		p.conflict(present, "was changed since")
	}
	return before
}

func (p *plan) reverseEdit(before, after, present workspace.File) workspace.File {
	if modesDiffer(before, after) {
		present.Mode = before.Mode
	}
	if before.Encoding != after.Encoding {
		present.Encoding = before.Encoding
	}
	switch {
	case before.Text == after.Text || present.Text == before.Text:
	case present.Text == after.Text:
		present.Text = before.Text
	case isText(before) && isText(after) && isText(present):
		present.Text = p.merge(after.Text, before.Text, present)
	default:
		p.conflict(present, "was changed since")
		present.Text = before.Text
	}
	return present
}

// merge makes the change from base to mine in the present file.
func (p *plan) merge(base, mine string, present workspace.File) string {
	merged, lines, err := textedit.MergeFavoring(base, mine, present.Text)
	if err != nil {
		p.unreadable[present.Path] = savedInOtherEncoding(present)
		return present.Text
	}
	var numbers []string
	for _, line := range lines {
		numbers = append(numbers, strconv.Itoa(line))
	}
	switch {
	case len(numbers) == 1:
		p.conflict(present, "was changed since, at line "+numbers[0])
	case len(numbers) > 1:
		p.conflict(present, "was changed since, at lines "+listed(numbers, ", "))
	}
	return merged
}

// savedInOtherEncoding is the obstacle for a change that was made to an editor's decoded buffer. The
// record holds its earlier text in UTF-8, and we do not know in which encoding the editor then saved the file.
func savedInOtherEncoding(file workspace.File) error {
	return fmt.Errorf("%s was saved in an encoding that is not UTF-8, and only your editor's own undo can write the earlier text in it", file.Name)
}

func (p *plan) conflict(file workspace.File, what string) {
	if text := file.Name + " " + what; len(p.conflicts) == 0 || p.conflicts[len(p.conflicts)-1] != text {
		p.conflicts = append(p.conflicts, text)
	}
}

// findObstacles returns what no force can get past, and drops the changes that it hinders from the plan.
func (p *plan) findObstacles() (obstacles []string) {
	for _, c := range p.sorted() {
		if err := p.obstacle(c); err != nil {
			p.unreadable[c.Before.Path] = err
		}
	}
	for path, err := range p.unreadable {
		obstacles = append(obstacles, err.Error())
		p.changes[path].After = p.changes[path].Before
		delete(p.saved, path)
	}
	obstacles = append(obstacles, p.blockedMoves()...)
	slices.Sort(obstacles)
	return slices.Compact(obstacles)
}

func (p *plan) obstacle(c workspace.Change) error {
	if !c.After.Exists || workspace.IsUntitled(c.After.Path) {
		return nil
	}
	if c.Before.Mode.IsDir() && !c.After.Mode.IsDir() {
		return filepath.WalkDir(c.Before.Path, func(path string, _ fs.DirEntry, err error) error {
			if planned := p.changes[path]; path != c.Before.Path && (err != nil || planned == nil || planned.After.Exists) {
				return errors.New(c.Before.Name + " is a folder now, with other files in it")
			}
			return nil
		})
	}
	for dir := filepath.Dir(c.After.Path); !c.Before.Exists && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if parent := p.file(dir); parent.Exists && !parent.Mode.IsDir() {
			return fmt.Errorf("%s is no longer a folder", parent.Name)
		} else if parent.Exists {
			break
		}
	}
	return nil
}
