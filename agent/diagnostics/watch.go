package diagnostics

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/workspace"
)

// A Watch compares the diagnostics before and after a series of edits, or a command. The zero value is ready.
type Watch struct {
	began       time.Time
	reports     map[string]report // when the series began
	countBefore int               // of reports, when the latest edit began
	lastEdited  string            // the latest edited file of a type that gets reports

	subjects []string                // the files that servers are asked about
	names    []string                // of the declarations that have changed or gone
	beyond   map[string]bool         // those past maxChecked
	answers  map[string][]Diagnostic // on the subjects, before they were affected
	unknown  map[string]bool         // the subjects of which nothing earlier is known
	earlier  map[string][]Diagnostic // the store's answers when the series began

	edited    map[string]bool   // the changed files
	types     map[string]bool   // the fileType of each of the changed files
	unsaved   map[string]string // the texts that files should have, unless the user types
	typed     bool              // the user changed one of the edited files during the series
	justTyped map[string]bool   // the types of the files that the user had just typed in, whose reports may lag
}

// Begin notes what servers have reported so far. It must be called before a command.
func (w *Watch) Begin(s *Store) {
	if !w.began.IsZero() {
		_, w.countBefore, _ = s.snapshot()
		return
	}
	*w = Watch{
		began: time.Now(), beyond: map[string]bool{}, answers: map[string][]Diagnostic{}, unknown: map[string]bool{},
		edited: map[string]bool{}, types: map[string]bool{}, unsaved: map[string]string{}, justTyped: s.recentlyTyped(),
	}
	w.reports, w.countBefore, _ = s.snapshot()
	s.mu.Lock()
	w.earlier = maps.Clone(s.answers)
	s.mu.Unlock()
	for _, b := range s.files.Unsaved() {
		w.unsaved[b.Path] = b.Text
	}
}

// BeforeEdit must be called before each edit of a series. It has the files that the edit may break checked as they are.
func (w *Watch) BeforeEdit(ctx context.Context, s *Store, project semantic.Project, changes []workspace.Change) {
	w.Begin(s)
	if project.Servers == nil {
		return
	}
	wasOpen := s.files.OpenPaths()
	c := s.check(ctx, project.Servers, w.addAffected(ctx, project, changes, false))
	maps.Copy(w.answers, c.answers)
	isNew := func(path string) bool { return !slices.Contains(wasOpen, path) }
	if loaded := slices.DeleteFunc(c.silent, func(path string) bool { return !isNew(path) }); len(loaded) > 0 && w.getsReports(loaded[0]) {
		s.await(ctx, loaded, w.countBefore)
	}
	reports, count, _ := s.snapshot()
	for _, path := range w.subjects {
		if isNew(path) && reports[path].number > w.countBefore {
			w.reports[path] = reports[path]
		} else if isNew(path) {
			w.unknown[path] = true
		}
	}
	w.countBefore = count
}

func (w *Watch) addAffected(ctx context.Context, project semantic.Project, changes []workspace.Change, past bool) (added []string) {
	paths, names := affected(ctx, project, changes, past)
	w.names = append(w.names, names...)
	return w.addSubjects(paths)
}

// addSubjects returns those of the files that are new to the watch, as far as there is room.
func (w *Watch) addSubjects(paths []string) (added []string) {
	for _, path := range paths {
		switch {
		case slices.Contains(w.subjects, path):
		case len(w.subjects) == maxChecked:
			w.beyond[path] = true
		default:
			w.subjects, added = append(w.subjects, path), append(added, path)
		}
	}
	return added
}

func (w *Watch) getsReports(path string) bool {
	for other := range w.reports {
		if filepath.Ext(other) == filepath.Ext(path) {
			return true
		}
	}
	return false
}

// Edited notes a change that has landed.
func (w *Watch) Edited(c workspace.Change) {
	if c.Before.Unsaved && !w.expects(c.Before.Path, c.Before.Text) {
		w.typed = true
	}
	w.unsaved[c.After.Path], w.types[fileType(c.After.Path)] = c.After.Text, true
	w.edited[c.After.Path] = true
	if !c.After.Exists || c.Renames() {
		w.subjects = slices.DeleteFunc(w.subjects, func(path string) bool { return path == c.Before.Path })
	}
	if !c.After.Exists {
		return
	}
	if (!c.Before.Exists || c.Renames()) && isSource(c.After) {
		w.addSubjects([]string{c.After.Path})
		if before, answered := w.answers[c.Before.Path]; answered || !c.Before.Exists {
			w.answers[c.After.Path] = before
		}
	}
	if w.getsReports(c.After.Path) {
		w.lastEdited = c.After.Path
	}
}

func (w *Watch) expects(path, text string) bool {
	expected, known := w.unsaved[path]
	return known && workspace.NormalizeEOL(expected) == workspace.NormalizeEOL(text)
}

// AfterCommand is Added for the changes of a command, which could not be checked beforehand.
func (w *Watch) AfterCommand(ctx context.Context, s *Store, project semantic.Project, changes []workspace.Change) string {
	if project.Servers != nil && len(changes) > 0 {
		for _, path := range w.addAffected(ctx, project, changes, true) {
			if items, answered := w.earlier[path]; answered {
				w.answers[path] = items
			} else {
				w.unknown[path] = w.reports[path].number == 0
			}
		}
		for _, c := range changes {
			w.Edited(c)
		}
	}
	return w.Added(ctx, s, project)
}
