package forward

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/semantic"
)

// requestsFor has the request that asks for each relation and, for a hierarchy, the one that follows it.
var requestsFor = map[semantic.Relation]struct{ first, then string }{
	semantic.Definitions:     {first: definition},
	semantic.References:      {first: references},
	semantic.Implementations: {first: implementation},
	semantic.Callers:         {prepareCalls, "callHierarchy/incomingCalls"},
	semantic.Callees:         {prepareCalls, "callHierarchy/outgoingCalls"},
	semantic.Supertypes:      {prepareTypes, "typeHierarchy/supertypes"},
	semantic.Subtypes:        {prepareTypes, "typeHierarchy/subtypes"},
}

// A list is a value that LSP gives as null, as one item or as an array.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if string(data) != "null" && data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// A location has the fields of a Location, a LocationLink, an item of a hierarchy, and a call.
type location struct {
	URI, TargetURI, Name                        string
	Range, SelectionRange, TargetSelectionRange *position.Range
	From, To                                    *location
	FromRanges                                  []position.Range
}

// Find implements semantic.Servers.
func (s *Servers) Find(ctx context.Context, relation semantic.Relation, at semantic.Point) (places []semantic.Place, err error) {
	requests, params := requestsFor[relation], object{}
	if relation == semantic.References {
		params["context"] = object{"includeDeclaration": true}
	}
	if requests.then == "" {
		var found list[location]
		x, err := s.ask(ctx, requests.first, at, params, &found)
		if err != nil {
			return nil, err
		}
		return x.places(found), nil
	}
	var items list[json.RawMessage]
	x, err := s.ask(ctx, requests.first, at, params, &items)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		var found list[location]
		if err := s.send(ctx, x.server, requests.then, object{"item": item}, &found); err != nil {
			return nil, err
		}
		places = append(places, x.places(found)...)
	}
	return places, nil
}

// places returns the calls themselves for a caller, and otherwise the place of the name.
func (x *exchange) places(found []location) (places []semantic.Place) {
	for _, l := range found {
		item := cmp.Or(l.From, l.To, &l)
		file := x.file(cmp.Or(item.TargetURI, item.URI))
		point := func(r position.Range) semantic.Point {
			return semantic.Point{Path: file.Path, Text: file.Text, Offset: file.Offset(r.Start)}
		}
		name := *cmp.Or(item.TargetSelectionRange, item.SelectionRange, item.Range, &position.Range{})
		ranges := []position.Range{name}
		if l.From != nil && len(l.FromRanges) > 0 {
			ranges = l.FromRanges
		}
		for _, r := range ranges {
			place := semantic.Place{Point: point(r), Line: r.Start.Line + 1, Name: item.Name}
			if item.Name != "" {
				place.Declaration = new(point(name))
			}
			places = append(places, place)
		}
	}
	return places
}

// Describe implements semantic.Servers.
func (s *Servers) Describe(ctx context.Context, at semantic.Point) (string, error) {
	var answer struct{ Contents list[any] }
	_, err := s.ask(ctx, hover, at, object{}, &answer)
	var parts []string
	for _, content := range answer.Contents {
		parts = append(parts, plainText(content))
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), err
}

// plainText returns the text of a value that is a string, or markup.
func plainText(value any) string {
	if markup, ok := value.(object); ok {
		value = markup["value"]
	}
	text, _ := value.(string)
	return text
}
