// Package schema mends the JSON Schemas of MCP tools. A model service refuses
// a whole request for one schema that it dislikes. Mending only loosens a
// schema, and the server still checks the arguments against its own.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxDepth = 50
	maxSize  = 256 << 10
)

type object = map[string]any

var (
	alternatives = []string{"oneOf", "anyOf", "allOf"}
	// The keywords whose value is a schema, and those whose value is a map of schemas.
	singleSchemas = []string{"items", "additionalProperties", "additionalItems", "contains", "not", "if", "then", "else", "propertyNames"}
	schemaMaps    = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
	typeNames     = map[string]string{
		"string": "string", "str": "string", "integer": "integer", "int": "integer", "long": "integer", "number": "number", "float": "number", "double": "number",
		"boolean": "boolean", "bool": "boolean", "array": "array", "list": "array", "object": "object", "dict": "object", "null": "null",
	}
)

// Mended is a schema of an object, as model services take it.
type Mended struct {
	JSON json.RawMessage

	listed  object            // as the server gave it
	renamed map[string]string // plain property names, by the server's
	tooDeep bool
}

// Mend returns an error, worded as a clause, for a schema that is beyond mending.
func Mend(listed any) (*Mended, error) {
	root, isObject := listed.(object)
	if listed != nil && !isObject {
		return nil, errors.New("its schema is not a JSON object")
	}
	m := &Mended{listed: root, renamed: plainNames(root)}
	top := m.mend(root, 0)
	if target, ok := resolve(root, top["$ref"]); ok { // services want the properties at the top
		delete(top, "$ref")
		maps.Copy(top, m.mend(target, 0))
	}
	if kinds := typesOf(top["type"]); kinds != nil && !slices.Contains(kinds, any("object")) {
		return nil, fmt.Errorf("its arguments are of the type %v, and not an object", top["type"])
	}
	top["type"], top["properties"] = "object", m.allProperties(top, map[any]bool{})
	for _, keyword := range append([]string{"not", "enum", "const", "$ref"}, alternatives...) { // services refuse these at the top
		delete(top, keyword)
	}
	dropUnknownRequired(top)
	dropBrokenReferences(top)

	m.JSON, _ = json.Marshal(top) // it was decoded from JSON
	switch err := json.Unmarshal(m.JSON, new(jsonschema.Schema)); {
	case m.tooDeep:
		return nil, fmt.Errorf("its schema is nested over %d levels deep", maxDepth)
	case len(m.JSON) > maxSize:
		return nil, fmt.Errorf("its schema is over %d KB", maxSize>>10)
	case err != nil:
		return nil, fmt.Errorf("its schema is not valid (%w)", err)
	}
	return m, nil
}

// mend returns a mended copy of a schema and of all below it.
func (m *Mended) mend(listed any, depth int) object {
	given, _ := listed.(object)
	if name, ok := listed.(string); ok { // {"city": "string"}
		given = object{"type": name}
	}
	schema := object{}
	if m.tooDeep = m.tooDeep || depth > maxDepth; m.tooDeep {
		return schema
	}
	for keyword, value := range given {
		list, isList := value.([]any)
		members, _ := value.(object)
		_, isSwitch := value.(bool)
		switch {
		case keyword == "$schema", keyword == "$id", keyword == "id", value == nil && keyword != "default" && keyword != "const":
		case isList && len(list) == 0 && keyword != "default" && keyword != "const":
		case isList && (keyword == "items" || keyword == "prefixItems" || slices.Contains(alternatives, keyword)):
			branches := make([]any, len(list))
			for i, branch := range list {
				branches[i] = m.mend(branch, depth+1)
			}
			if schema[keyword] = branches; keyword == "items" { // a tuple, as old drafts wrote it
				schema[keyword] = object{"anyOf": branches}
			}
		case slices.Contains(singleSchemas, keyword) && (!isSwitch || keyword == "items"):
			schema[keyword] = m.mend(value, depth+1)
		case slices.Contains(schemaMaps, keyword):
			mended := object{}
			for name, listed := range members {
				member := m.mend(listed, depth+1)
				if keyword == "properties" && m.plain(name) != name {
					// The tool's description speaks of the old name, and one such as "城市" is all that the model has to go by.
					name, member["title"] = m.plain(name), name
				}
				mended[name] = member
			}
			schema[keyword] = mended
		default:
			schema[keyword] = value
		}
	}
	m.mendRequired(schema, given)
	mendKeywords(schema)
	return schema
}

// mendRequired lists the required properties by their plain names, with those that say "required": true of themselves.
func (m *Mended) mendRequired(schema, given object) {
	listed, _ := given["required"].([]any)
	listed = slices.Clone(listed)
	properties, _ := given["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property, _ := properties[name].(object); property["required"] == true {
			listed = append(listed, name)
		}
	}
	var required []any
	for _, name := range listed {
		if name, ok := name.(string); ok && !slices.Contains(required, any(m.plain(name))) {
			required = append(required, m.plain(name))
		}
	}
	if delete(schema, "required"); required != nil {
		schema["required"] = required
	}
}

func mendKeywords(schema object) {
	kinds := typesOf(schema["type"])
	switch schema["type"] = kinds; len(kinds) {
	case 0:
		delete(schema, "type")
	case 1:
		schema["type"] = kinds[0]
	}
	if slices.Contains(kinds, any("array")) && schema["items"] == nil {
		schema["items"] = object{}
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if on, isSwitch := schema[exclusive].(bool); isSwitch { // draft 4
			if delete(schema, exclusive); on && schema[bound] != nil {
				schema[exclusive] = schema[bound]
				delete(schema, bound)
			}
		}
	}
	// Services differ in the regular expressions that they take. All take the plain ones.
	if pattern, ok := schema["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil || strings.Contains(strings.ToLower(pattern), `\p`) {
			delete(schema, "pattern")
		}
	}
}

// typesOf returns the types that a "type" keyword names. It returns nil, for any type, if it names an unknown one.
func typesOf(keyword any) (kinds []any) {
	list, isList := keyword.([]any)
	if !isList {
		list = []any{keyword}
	}
	for _, item := range list {
		name, _ := item.(string)
		kind, known := typeNames[strings.ToLower(name)]
		if !known {
			return nil
		}
		if !slices.Contains(kinds, any(kind)) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// allProperties returns a mended schema's properties, with those of its
// alternatives. It follows each reference once, since they can form a loop.
func (m *Mended) allProperties(schema object, followed map[any]bool) object {
	all := object{}
	if target, ok := resolve(m.listed, schema["$ref"]); ok && !followed[schema["$ref"]] {
		followed[schema["$ref"]] = true
		all = m.allProperties(m.mend(target, 0), followed)
	}
	for _, keyword := range alternatives {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			branch, _ := branch.(object)
			for name, property := range m.allProperties(branch, followed) {
				if earlier, known := all[name]; known && !reflect.DeepEqual(earlier, property) {
					property = object{"anyOf": []any{earlier, property}}
				}
				all[name] = property
			}
		}
	}
	own, _ := schema["properties"].(object)
	maps.Copy(all, own)
	return all
}

func dropUnknownRequired(schema object) {
	required, _ := schema["required"].([]any)
	required = slices.DeleteFunc(required, func(name any) bool { return schema["properties"].(object)[name.(string)] == nil })
	if schema["required"] = required; len(required) == 0 {
		delete(schema, "required")
	}
}

// dropBrokenReferences lets any value stand where a $ref leads nowhere, or outside the schema.
func dropBrokenReferences(root object) {
	eachObject(root, func(node object) {
		if reference, ok := node["$ref"].(string); ok {
			if _, found := resolve(root, reference); !found {
				delete(node, "$ref")
			}
		}
	})
}
