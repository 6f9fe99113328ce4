package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Watch compares the diagnostics before and after a series of edits, or a command. The zero value is ready.
type Watch struct {
	began       time.Time
	reports     map[string]report // when the series began
	countBefore int               // of reports, when the latest edit began
	lastEdited  string            // the latest edited file of a type that gets reports

	subjects []string                // the files that servers are asked about
	beyond   map[string]bool         // those past maxChecked
	answers  map[string][]Diagnostic // on the subjects, before they were affected
	unknown  map[string]bool         // the subjects of which nothing earlier is known

	edited    map[string]bool   // the changed files
	types     map[string]bool   // the extensions of the changed files
	unsaved   map[string]string // the texts that files should have, unless the user types
	typedIn   string            // the name of a file that the user changed during the series
	unsettled map[string]bool   // the types that the user had just typed in, so that the first reports were about older text
}

// Begin notes what servers have reported so far. It must be called before a command.
func (w *Watch) Begin(s *Store) {
	if !w.began.IsZero() {
		_, w.countBefore, _ = s.snapshot()
		return
	}
	*w = Watch{
		began: time.Now(), beyond: map[string]bool{}, answers: map[string][]Diagnostic{}, unknown: map[string]bool{},
		edited: map[string]bool{}, types: map[string]bool{}, unsaved: map[string]string{}, unsettled: s.recentlyTyped(),
	}
	w.reports, w.countBefore, _ = s.snapshot()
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
	c := s.check(ctx, project.Servers, w.addSubjects(affected(ctx, project, changes, false)))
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
		w.typedIn = c.Before.Name
	}
	w.unsaved[c.After.Path], w.types[filepath.Ext(c.After.Path)] = c.After.Text, true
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
		s.mu.Lock()
		earlier := maps.Clone(s.answers)
		s.mu.Unlock()
		for _, path := range w.addSubjects(affected(ctx, project, changes, true)) {
			if items, answered := earlier[path]; answered {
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

// Added ends the series. It has the servers check the changes, and words the errors and warnings that are new, or returns "".
func (w *Watch) Added(ctx context.Context, s *Store, project semantic.Project) string {
	defer func() { *w = Watch{} }()
	if len(w.types) == 0 {
		return ""
	}
	s.changedByAgent(w.types, w.countBefore)
	c := s.check(ctx, project.Servers, slices.DeleteFunc(w.subjects, func(path string) bool { return !project.Files.MayRead(path) }))
	reports, _, _ := s.snapshot()
	if _, answered := c.answers[w.lastEdited]; w.lastEdited != "" && (!answered || s.hasLinter(w.lastEdited)) {
		reports = s.await(ctx, append(c.silent, w.lastEdited), w.countBefore)
	}
	for _, b := range s.files.Unsaved() {
		if w.types[filepath.Ext(b.Path)] && !w.expects(b.Path, b.Text) {
			w.typedIn = s.files.Describe(b.Path).Name
		}
	}
	var added, perhapsOlder []string
	mixed := w.typedIn != ""
	paths := slices.AppendSeq(slices.Collect(maps.Keys(reports)), maps.Keys(c.answers))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !project.Files.MayRead(path) {
			continue
		}
		before, hasAnswer := w.answers[path]
		now, answered := c.answers[path]
		if r := reports[path]; r.number != w.reports[path].number && s.isCurrent(path, r) && w.getsReports(path) {
			if answered {
				r.items = s.fromLinters(r.items)
			}
			now = slices.Concat(now, r.items)
			mixed = mixed || len(r.items) > 0 && w.unsettled[filepath.Ext(path)]
		}
		if hasAnswer {
			before = slices.Concat(before, s.fromLinters(w.reports[path].items))
		} else {
			before = w.reports[path].items
		}
		// The first report on a file that was not edited may come from a server that has only now got to it.
		unknown := !hasAnswer && (w.unknown[path] || w.reports[path].number == 0 && (answered || !w.edited[path]))
		if lines := newLines(s.files.Describe(path).Name, before, now); unknown {
			perhapsOlder = append(perhapsOlder, lines...)
		} else {
			added = append(added, lines...)
		}
	}
	if mixed && len(added)+len(perhapsOlder) > 0 {
		return "The user was typing, so new diagnostics cannot be told from theirs. Call diagnostics to see them all."
	}
	text := listed("New diagnostics:", added) + listed("Diagnostics that may be older than this change:", perhapsOlder)
	if len(c.failed) > 0 {
		text += fmt.Sprintf("The language server did not check %s that this may affect: it was too slow, or failed.\n", textedit.Plural(len(c.failed), "file"))
	}
	if len(w.beyond) > 0 && len(c.answers)+len(c.silent) > 0 {
		text += fmt.Sprintf("Not checked: %s more that this may affect. Run the build.\n", textedit.Plural(len(w.beyond), "file"))
	}
	return strings.TrimSuffix(text, "\n")
}

// newLines returns a line for each error or warning that a file did not have before.
func newLines(name string, before, now []Diagnostic) (lines []string) {
	// An edit moves lines, so diagnostics are compared without their line numbers.
	known := map[Diagnostic]int{}
	for _, d := range before {
		d.Line = 0
		known[d]++
	}
	for _, d := range now {
		unplaced := d
		unplaced.Line = 0
		if known[unplaced]--; known[unplaced] < 0 && isProblem(d) {
			lines = append(lines, d.In(name))
		}
	}
	return lines
}

func isProblem(d Diagnostic) bool { return d.Severity == "error" || d.Severity == "warning" }

func listed(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > MaxListed {
		lines = append(lines[:MaxListed], fmt.Sprintf("and %d more", len(lines)-MaxListed))
	}
	return heading + "\n" + strings.Join(lines, "\n") + "\n"
}
