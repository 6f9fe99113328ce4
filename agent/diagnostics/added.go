package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// Added ends the series. It has the servers check the changes, and words the errors and warnings that are new, or returns "".
func (w *Watch) Added(ctx context.Context, s *Store, project semantic.Project) string {
	defer func() { *w = Watch{} }()
	if len(w.types) == 0 {
		return ""
	}
	s.changedByAgent(w.types, w.countBefore)
	c := s.check(ctx, project.Servers, slices.DeleteFunc(w.subjects, func(path string) bool { return !project.Files.MayRead(path) }))
	reports := w.awaitReports(ctx, s, c)
	typed := w.typed || slices.ContainsFunc(s.files.Unsaved(), func(b workspace.Buffer) bool {
		return w.types[fileType(b.Path)] && !w.expects(b.Path, b.Text)
	})
	var added, perhapsOlder []string
	unrelated := 0
	paths := slices.AppendSeq(slices.Collect(maps.Keys(reports)), maps.Keys(c.answers))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !project.Files.MayRead(path) {
			continue
		}
		now, answered := c.answers[path]
		if r := reports[path]; r.number != w.reports[path].number && s.isCurrent(path, r) && w.getsReports(path) {
			reported := s.unasked(r.items)
			now, typed = slices.Concat(now, reported), typed || len(reported) > 0 && w.justTyped[fileType(path)]
		}
		before, known := w.before(s, path, answered)
		problems, list := newProblems(before, now), &added
		if !known {
			list = &perhapsOlder
		}
		if !known && answered && !w.edited[path] {
			all := len(problems)
			problems = w.aboutChangedNames(project.Files, path, problems)
			unrelated += all - len(problems)
		}
		for _, d := range problems {
			*list = append(*list, d.In(s.files.Describe(path).Name))
		}
	}
	if typed && len(added)+len(perhapsOlder) > 0 {
		return "The user was typing, so new diagnostics cannot be told from theirs. Call diagnostics to see them all."
	}
	text := listed("New diagnostics:", added) + listed("Diagnostics that may be older than this change:", perhapsOlder)
	if unrelated > 0 {
		text += fmt.Sprintf("Not listed: %s in other files, which name nothing that changed and are probably older.\n", textedit.Plural(unrelated, "diagnostic"))
	}
	if len(c.failed) > 0 {
		text += fmt.Sprintf("The language server did not check %s that this may affect: it was too slow, or failed.\n", textedit.Plural(len(c.failed), "file"))
	}
	if len(w.beyond) > 0 && len(c.answers)+len(c.silent) > 0 {
		text += fmt.Sprintf("Not checked: %s more that this may affect. Run the build.\n", textedit.Plural(len(w.beyond), "file"))
	}
	return strings.TrimSuffix(text, "\n")
}

// awaitReports gives the servers that cannot be asked a moment to report on the whole series.
func (w *Watch) awaitReports(ctx context.Context, s *Store, c check) map[string]report {
	reports, _, _ := s.snapshot()
	_, answered := c.answers[w.lastEdited]
	if asked := answered || slices.Contains(c.failed, w.lastEdited); w.lastEdited != "" && (!asked || s.hasUnasked(w.lastEdited)) {
		reports = s.await(ctx, append(c.silent, w.lastEdited), w.countBefore)
	}
	// A problem that was reported before the last file was edited may be that of half a rename.
	var midway []string
	after := 0
	for path, r := range reports {
		last, earlier := s.lastChange(path).reports, w.reports[path]
		if r.number != earlier.number && r.number <= last && len(newProblems(earlier.items, s.unasked(r.items))) > 0 {
			midway, after = append(midway, path), max(after, last)
		}
	}
	if len(midway) > 0 {
		return s.await(ctx, midway, after)
	}
	return reports
}

// before returns the diagnostics that a file had when the series began, and whether those are surely all of them.
func (w *Watch) before(s *Store, path string, answeredNow bool) (items []Diagnostic, known bool) {
	r := w.reports[path]
	if answer, answered := w.answers[path]; answered {
		return slices.Concat(answer, s.unasked(r.items)), true
	}
	// The first report on a file that was not edited may come from a server that has only now got to it.
	return r.items, !answeredNow && !w.unknown[path] && (r.number > 0 || w.edited[path])
}

// aboutChangedNames keeps the problems whose line or message names a declaration that has changed.
func (w *Watch) aboutChangedNames(files *workspace.View, path string, problems []Diagnostic) []Diagnostic {
	if len(problems) == 0 {
		return nil
	}
	file, _ := files.Read(path) // without its text, the messages decide
	lines := strings.Split(file.Text, "\n")
	return slices.DeleteFunc(problems, func(d Diagnostic) bool {
		text := d.Message + "\n" + lines[max(0, min(d.Line, len(lines))-1)]
		return !slices.ContainsFunc(w.names, func(name string) bool { return strings.Contains(text, name) })
	})
}

// newProblems returns the errors and warnings that a file did not have before. An edit moves lines, so those are not compared.
func newProblems(before, now []Diagnostic) (problems []Diagnostic) {
	key := func(d Diagnostic) [3]string { return [3]string{d.Severity, d.Source, d.Message} }
	known := map[[3]string]int{}
	for _, d := range before {
		known[key(d)]++
	}
	for _, d := range now {
		if known[key(d)]--; known[key(d)] < 0 && d.IsProblem() {
			problems = append(problems, d)
		}
	}
	return problems
}

func listed(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > MaxListed {
		lines = append(lines[:MaxListed], fmt.Sprintf("and %d more", len(lines)-MaxListed))
	}
	return heading + "\n" + strings.Join(lines, "\n") + "\n"
}
