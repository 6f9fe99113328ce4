package semantic

import (
	"context"
	"regexp"
	"slices"

	"patchpal-lsp/tools/syntax"
)

// A member is a declaration in a Python class.
type member struct {
	Point
	class Point   // the name of its class
	bases []Point // the names of all the classes that its class inherits from
}

// overrides returns the members of Python classes that override the symbol, that it overrides, and so on.
// pyright takes each of them for a symbol of its own. Renaming one alone gives no error, but changes which method runs.
func (q *inquiry) overrides(ctx context.Context) (points []Point, err error) {
	language := syntax.Detect(q.at.Path, "", q.at.Text)
	if language == nil || language.Name != "python" {
		return nil, nil
	}
	var family, others []member
	for _, m := range q.members(ctx, language) {
		if q.isDefinedAt([]Place{{Point: m.Point}}) {
			family = append(family, m)
		} else {
			others = append(others, m)
		}
	}
	if len(family) == 0 || len(others) == 0 {
		return nil, nil
	}
	known := map[Point][]Point{}
	for _, members := range [][]member{family, others} {
		for i := range members {
			if members[i].bases, err = q.allBases(ctx, members[i].class, known); err != nil {
				return nil, err
			}
		}
	}
	for i := 0; i < len(family); i++ {
		others = slices.DeleteFunc(others, func(m member) bool {
			related := slices.Contains(m.bases, family[i].class) || slices.Contains(family[i].bases, m.class)
			if related {
				family, points = append(family, m), append(points, m.Point)
			}
			return related
		})
	}
	return points, nil
}

// members returns the members of classes that have the symbol's name.
func (q *inquiry) members(ctx context.Context, language *syntax.Language) (members []member) {
	for _, h := range q.holders {
		file, err := q.Files.Read(h.Path)
		if err != nil || !h.Related {
			continue
		}
		outline, _ := q.Outlines.Outline(ctx, language, file.Text) // a file that cannot be parsed declares nothing
		for s, parent := range syntax.Walk(outline) {
			if s.Name == q.name && parent != nil && parent.Kind == "class" {
				members = append(members, member{Point: Point{file.Path, file.Text, s.NameStart}, class: Point{file.Path, file.Text, parent.NameStart}})
			}
		}
	}
	return members
}

// allBases asks the server which classes a class inherits from, directly or not. It does not look into libraries.
func (q *inquiry) allBases(ctx context.Context, class Point, known map[Point][]Point) (bases []Point, err error) {
	inWorkspace := q.mayChange(class.Path) == nil
	if bases, seen := known[class]; seen || !inWorkspace {
		return bases, nil
	}
	known[class] = nil // in case it inherits from itself
	if _, err := q.load(ctx, []string{class.Path}); err != nil {
		return nil, err
	}
	for _, name := range baseNames(class) {
		definitions, err := q.Servers.Find(ctx, Definitions, name)
		if err != nil {
			return nil, err
		}
		for _, d := range definitions {
			above, err := q.allBases(ctx, d.Point, known)
			if err != nil {
				return nil, err
			}
			bases = append(append(bases, d.Point), above...)
		}
	}
	known[class] = bases
	return bases, nil
}

// headerToken matches a comment, a dotted name with any "=value" after it, a bracket or a colon.
var headerToken = regexp.MustCompile(`#.*|(?:[\pL\pN_]+\.)*([\pL\pN_]+)(\s*=\s*[\pL\pN_.]+)?|[][():]`)

// baseNames returns the points of B and C in "class A(m.B, C[T], metaclass=M):", given that of A.
func baseNames(class Point) (names []Point) {
	open := "" // the brackets
	for at := class.Offset; ; {
		m := headerToken.FindStringSubmatchIndex(class.Text[at:])
		if m == nil {
			return names
		}
		switch first := class.Text[at+m[0]]; {
		case first == '(' || first == '[':
			open += string(first)
		case open == "" && at > class.Offset:
			return names
		case first == ')' || first == ']':
			open = open[:max(0, len(open)-1)]
		case open == "(" && m[2] >= 0 && m[4] < 0:
			names = append(names, Point{class.Path, class.Text, at + m[2]})
		}
		at += m[1]
	}
}
