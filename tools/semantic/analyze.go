package semantic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax/relations"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxDescription bounds, in bytes, a symbol's signature and documentation.
const maxDescription = 8 << 10

// A Question is one mode of structural_analysis about one symbol.
type Question struct {
	Mode   string
	Symbol Symbol
	Depth  int    // hops, for calls and types
	Within string // if set, only places at or below this path are listed
}

// A section is one list of places in an answer.
type section struct {
	heading  string
	relation Relation
}

var sectionsByMode = map[string][]section{
	"definitions":     {{"Definitions of", Definitions}},
	"type":            {{"Definitions of", Definitions}},
	"references":      {{"References to", References}},
	"implementations": {{"Implementations of", Implementations}},
	"callers":         {{"Callers of", Callers}},
	"callees":         {{"Calls made by", Callees}},
	"hierarchy":       {{"Supertypes of", Supertypes}, {"Subtypes of", Subtypes}},
}

// Analyze answers a question, with a footer that names the server and says what the answer leaves out.
// An empty answer is an error, since it may only mean that the server has not indexed the project.
func (p Project) Analyze(ctx context.Context, question Question) (text, footer string, err error) {
	err = p.inquire(ctx, question.Symbol, func(q *inquiry, last bool) error {
		var lines, notes []string
		switch question.Mode {
		case "type":
			if slices.ContainsFunc(q.definitions, q.isWithheld) {
				return errors.New("it is declared in a file that is secret or denied")
			}
			description, err := q.Servers.Describe(ctx, q.at)
			if err != nil {
				return err
			}
			lines = append(lines, textedit.Abridge(description, maxDescription))
		case "references", "callers", "implementations", "hierarchy":
			note, err := q.auditReferences(ctx, last)
			if err != nil {
				return err
			}
			notes = append(notes, note)
		}
		found := false
		for _, s := range sectionsByMode[question.Mode] {
			more, some, err := q.follow(ctx, question, s)
			if err != nil {
				return err
			}
			lines, found = append(lines, more...), found || some
		}
		if !found && (question.Mode != "type" || lines[0] == "") {
			return fmt.Errorf("%s found none", q.status.Name)
		}
		text, footer = strings.Join(lines, "\n")+"\n", q.footer(notes...)
		return nil
	})
	return text, footer, err
}

// auditReferences tests how much of the project the server knows, by comparing its references with the search by name.
func (q *inquiry) auditReferences(ctx context.Context, last bool) (note string, err error) {
	if err := q.loadHolders(ctx); err != nil {
		return "", err
	}
	references, err := q.Servers.Find(ctx, References, q.at)
	if err != nil {
		return "", err
	}
	covered := map[Point]bool{}
	for _, r := range slices.Concat(references, q.definitions) {
		covered[Point{Path: r.Path, Offset: r.Offset}] = true
	}
	left, err := q.audit(ctx, func(at Point) bool { return covered[Point{Path: at.Path, Offset: at.Offset}] })
	if err == nil && len(left[missed]) > 0 && !last {
		err = errIncomplete
	}
	left[prose] = nil // these are no uses
	return q.describeAudit(left), err
}

// follow lists the places in one relation to the symbol, hop by hop, and reports whether there are any.
func (q *inquiry) follow(ctx context.Context, question Question, s section) (lines []string, found bool, err error) {
	subjects, seen := []Point{q.at}, map[Point]bool{}
	for _, d := range q.definitions {
		seen[d.Point] = true
	}
	for hop := 1; hop <= question.Depth && len(subjects) > 0; hop++ {
		heading := s.heading + " " + q.name
		if hop > 1 {
			heading = fmt.Sprintf("Hop %d: %s those", hop, strings.ToLower(s.heading))
		}
		if len(subjects) > relations.MaxFanOut {
			heading += fmt.Sprintf(", for the first %d of %d", relations.MaxFanOut, len(subjects))
			subjects = subjects[:relations.MaxFanOut]
		}
		var places []Place
		for _, at := range subjects {
			if _, err := q.load(ctx, []string{at.Path}); err != nil {
				return nil, false, err
			}
			more, err := q.Servers.Find(ctx, s.relation, at)
			if err != nil {
				return nil, false, err
			}
			places = append(places, more...)
		}
		subjects, found = nil, found || len(places) > 0
		for _, place := range places {
			if d := place.Declaration; d != nil && !seen[*d] && q.mayChange(d.Path) == nil {
				subjects, seen[*d] = append(subjects, *d), true
			}
		}
		lines = append(lines, q.listPlaces(heading, places, question)...)
	}
	return lines, found, nil
}

func (q *inquiry) listPlaces(heading string, places []Place, question Question) []string {
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	var lines []string
	withheld, elsewhere := 0, 0
	for _, place := range places {
		if _, inside := workspace.Within(question.Within, place.Path); question.Within != "" && !inside {
			elsewhere++
			continue
		}
		if q.isWithheld(place) {
			withheld++
			continue
		}
		line := "(in a library)"
		if place.Path != "" {
			line = fmt.Sprintf("%s:%d:", search.OneLine(q.Files.Describe(place.Path).Name), place.Line)
		}
		if place.Name != "" {
			line += " [" + search.OneLine(textedit.HeadBytes(place.Name, maxLineShown)) + "]"
		}
		if place.Path != "" && q.Files.MayRead(place.Path) {
			line += " " + place.lineText()
		}
		lines = append(lines, line)
	}
	lines = slices.Compact(lines)
	count := fmt.Sprint(len(lines))
	if room := relations.MaxLines / question.Depth; len(lines) > room {
		lines, count = lines[:room], fmt.Sprintf("the first %d of %d", room, len(lines))
	}
	if elsewhere > 0 {
		count += fmt.Sprintf(", and %d outside %s; give the symbol's line to list all", elsewhere, search.OneLine(q.Files.Describe(question.Within).Name))
	}
	if withheld > 0 {
		count += fmt.Sprintf(", and %d in files that are secret or denied", withheld)
	}
	return slices.Insert(lines, 0, heading+" ("+count+"):")
}

// isWithheld reports whether nothing of a place may be shown. Library code outside the workspace may be named and described.
func (q *inquiry) isWithheld(place Place) bool {
	if place.Path == "" || q.Files.MayRead(place.Path) {
		return false
	}
	at := q.Files.Describe(place.Path)
	ignored := q.Rules.Ignored != nil && q.Rules.Ignored(at.Path)
	return !at.Outside || at.Secret || ignored || q.Rules.Closed || workspace.AnyRestricts(q.Rules.Unreadable, at.Need(need.Read))
}
