package tools

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

func schemaOf[A any]() json.RawMessage {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(err)
	}
	adjust(schema, reflect.TypeFor[A]())
	data, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return data
}

// adjust applies the tags enum and hidden, and drops what strict services reject or what only costs tokens.
func adjust(schema *jsonschema.Schema, t reflect.Type) {
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil
	}
	if schema.Type == "object" && schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	schema.AdditionalProperties = nil
	switch {
	case t.Kind() == reflect.Pointer:
		adjust(schema, t.Elem())
	case schema.Items != nil:
		adjust(schema.Items, t.Elem())
	case t.Kind() == reflect.Struct:
		for _, p := range parametersOf(t) {
			property := schema.Properties[p.name]
			adjust(property, p.Type)
			for choice := range strings.FieldsFuncSeq(p.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
				property.Enum = append(property.Enum, choice)
			}
			if p.hidden {
				delete(schema.Properties, p.name)
				schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return name == p.name })
			}
		}
	}
}

// fitToSchema returns arguments in which each string that their schema cannot take as a string is the
// number, boolean, list or object that it spells, such as 890 for "890". It is for the schemas of MCP tools.
func fitToSchema(raw, schemaJSON json.RawMessage) json.RawMessage {
	var schema jsonschema.Schema
	args, ok := decodeExactly(raw)
	if !ok || json.Unmarshal(schemaJSON, &schema) != nil {
		return raw
	}
	changed := false
	var fit func(value any, schema *jsonschema.Schema) any
	fit = func(value any, schema *jsonschema.Schema) any {
		if schema == nil {
			return value
		}
		if text, isText := value.(string); isText {
			types := allowedTypes(schema)
			if meant, ok := decodeExactly(unquotedJSON(text)); ok && !slices.Contains(types, "string") && isOfType(meant, types) {
				value, changed = meant, true
			}
		}
		switch v := value.(type) {
		case map[string]any:
			for name := range v {
				v[name] = fit(v[name], schema.Properties[name])
			}
		case []any:
			for i := range v {
				v[i] = fit(v[i], schema.Items)
			}
		}
		return value
	}
	if fit(args, &schema); !changed {
		return raw
	}
	var fitted bytes.Buffer
	encoder := json.NewEncoder(&fitted)
	encoder.SetEscapeHTML(false) // the user reads the arguments in a dialog
	_ = encoder.Encode(args)     // they were JSON a moment ago
	return bytes.TrimSpace(fitted.Bytes())
}

// decodeExactly decodes JSON, and keeps every digit of its numbers.
func decodeExactly(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	ok = json.Valid(data) && decoder.Decode(&value) == nil
	return value, ok
}

// allowedTypes lists the types of a schema and of its alternatives. One that names no type allows a string.
func allowedTypes(schema *jsonschema.Schema) []string {
	types := slices.Clone(schema.Types)
	if schema.Type != "" {
		types = append(types, schema.Type)
	}
	for _, alternative := range slices.Concat(schema.AnyOf, schema.OneOf) {
		if alternative != nil {
			types = append(types, allowedTypes(alternative)...)
		}
	}
	if len(types) == 0 {
		return []string{"string"}
	}
	return types
}

func isOfType(value any, types []string) bool {
	switch v := value.(type) {
	case json.Number:
		return slices.Contains(types, "number") || slices.Contains(types, "integer") && !strings.ContainsAny(v.String(), ".eE")
	case bool:
		return slices.Contains(types, "boolean")
	case []any:
		return slices.Contains(types, "array")
	case map[string]any:
		return slices.Contains(types, "object")
	}
	return false
}
