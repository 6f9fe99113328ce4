package mcp

import (
	"encoding/json"
	"maps"
	"reflect"
)

// objectSchema gives a schema the members without which a model service
// would reject the whole request, and so every other tool too.
func objectSchema(listed any) json.RawMessage {
	schema := map[string]any{}
	if given, ok := listed.(map[string]any); ok {
		maps.Copy(schema, given)
	}
	delete(schema, "$schema")
	schema["type"] = "object"
	schema["properties"] = allProperties(schema)
	// The server still checks these, which services refuse at the top.
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "enum"} {
		delete(schema, keyword)
	}
	if schema["required"] == nil {
		delete(schema, "required")
	}
	data, _ := json.Marshal(schema) // it was decoded from JSON
	return data
}

// allProperties returns a schema's properties, with those of its alternatives.
func allProperties(schema map[string]any) map[string]any {
	all := map[string]any{}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			branch, _ := branch.(map[string]any)
			for name, property := range allProperties(branch) {
				if earlier, known := all[name]; known && !reflect.DeepEqual(earlier, property) {
					property = map[string]any{"anyOf": []any{earlier, property}}
				}
				all[name] = property
			}
		}
	}
	own, _ := schema["properties"].(map[string]any)
	maps.Copy(all, own)
	return all
}
