package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// arguments are the parameters of one call, by name.
type arguments map[string]json.RawMessage

// A parameter is a field of a tool's argument struct.
type parameter struct {
	reflect.StructField
	name     string
	required bool
	hidden   bool // it is taken, but left out of the schema
}

func parametersOf(t reflect.Type) (parameters []parameter) {
	for _, field := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			parameters = append(parameters, parameter{field, name, options == "", field.Tag.Get("hidden") != ""})
		}
	}
	return parameters
}

// decodeArguments fills the struct that into points to, for a tool that goes by these names.
// It takes the synonyms of parameters, and values that can only mean one thing, such as "5" for 5.
func decodeArguments(raw json.RawMessage, into any, toolNames ...string) error {
	given := arguments{}
	if len(bytes.TrimSpace(raw)) > 0 {
		if err := json.Unmarshal(raw, &given); err != nil {
			return fmt.Errorf("the arguments are not one JSON object (%w); send the call again", err)
		}
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	target := reflect.ValueOf(into).Elem()
	parameters := parametersOf(target.Type())
	if err := given.translate(toolNames, parameters); err != nil {
		return err
	}
	var offered, missing []string
	for _, p := range parameters {
		switch value := given[p.name]; {
		case value == nil && p.required:
			missing = append(missing, p.name)
		case value != nil && !decodeLeniently(value, target.FieldByIndex(p.Index)):
			return fmt.Errorf("the parameter %q must be %s, not %.60s", p.name, jsonKind(p.Type), value)
		}
		if delete(given, p.name); !p.hidden {
			offered = append(offered, p.name)
		}
	}
	switch {
	case missing != nil:
		return fmt.Errorf("the required parameter %q is missing; this tool takes: %s", missing[0], strings.Join(offered, ", "))
	case len(given) > 0:
		return fmt.Errorf("there is no parameter %q; this tool takes: %s", slices.Sorted(maps.Keys(given))[0], strings.Join(offered, ", "))
	}
	return nil
}

// translate applies the table of synonyms. It leaves a parameter whose value has no counterpart, which is then unknown.
func (given arguments) translate(toolNames []string, parameters []parameter) error {
	isOurs := func(name string) bool {
		return slices.ContainsFunc(parameters, func(p parameter) bool { return p.name == name })
	}
	isThisTool := func(name string) bool { return slices.Contains(toolNames, name) }
	for _, s := range synonyms {
		for theirs := range strings.FieldsSeq(s.theirs) {
			value := given[theirs]
			switch {
			case value == nil, theirs != s.ours && isOurs(theirs), s.ours != "" && !isOurs(s.ours):
				continue
			case s.tools != "" && !slices.ContainsFunc(strings.Fields(s.tools), isThisTool):
				continue
			case s.convert != nil:
				converted := s.convert(value, given)
				if converted == nil {
					continue
				}
				if _, same := converted.(json.RawMessage); !same {
					value, _ = json.Marshal(converted) // it was made from JSON
				}
			}
			if delete(given, theirs); s.ours == "" {
				continue
			}
			if other := given[s.ours]; other != nil && !bytes.Equal(other, value) {
				return fmt.Errorf("%q and %q are the same parameter; give only one", s.ours, theirs)
			}
			given[s.ours] = value
		}
	}
	return nil
}

func decodeLeniently(value json.RawMessage, field reflect.Value) bool {
	decodes := func(data []byte) bool { return json.Unmarshal(data, field.Addr().Interface()) == nil }
	if decodes(value) {
		return true
	}
	var quoted string
	if json.Unmarshal(value, &quoted) == nil && decodes(unquotedJSON(quoted)) {
		return true
	}
	var number float64
	if json.Unmarshal(value, &number) == nil && (decodes(fmt.Append(nil, number)) || decodes(fmt.Appendf(nil, "%q", value))) {
		return true
	}
	return field.Kind() == reflect.Slice && decodes(fmt.Appendf(nil, "[%s]", value))
}

// unquotedJSON returns the JSON that a model meant by a string such as "890", "[1]" or Python's "True".
func unquotedJSON(text string) []byte {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		text = strings.ToLower(text)
	}
	return []byte(text)
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonKind(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list, each item " + jsonKind(t.Elem())
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
