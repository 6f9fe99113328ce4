package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxName is the longest property name that Anthropic takes. It takes only letters, digits and "_.-" in one.
const maxName = 64

// plainNames gives each odd property name in a schema, such as "$filter", a
// plain one that no other property has. The same schema always gets the same names.
func plainNames(root object) map[string]string {
	taken := map[string]bool{}
	eachObject(root, func(node object) {
		properties, _ := node["properties"].(object)
		for name := range properties {
			taken[name] = true
		}
	})
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		plain := strings.Map(func(r rune) rune {
			if r == '-' || r == '.' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, name)
		if plain == name && name != "" && len(name) <= maxName {
			continue
		}
		base := fmt.Sprintf("%.*s", maxName-6, cmp.Or(strings.Trim(plain, "_"), "field"))
		plain = base
		for n := 2; taken[plain]; n++ {
			plain = fmt.Sprint(base, "_", n)
		}
		taken[plain], renamed[name] = true, plain
	}
	return renamed
}

func (m *Mended) plain(name string) string { return cmp.Or(m.renamed[name], name) }

// eachObject visits every object in a JSON value.
func eachObject(node any, visit func(object)) {
	switch node := node.(type) {
	case object:
		visit(node)
		for _, child := range node {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range node {
			eachObject(child, visit)
		}
	}
}

// Restore gives the arguments of a call the names that the server knows.
func (m *Mended) Restore(arguments json.RawMessage) json.RawMessage {
	if len(m.renamed) == 0 {
		return arguments
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber() // an id may be too long for a float
	if decoder.Decode(&value) != nil {
		return arguments
	}
	m.restore(value, []any{m.listed})
	restored, _ := json.Marshal(value) // it was decoded from JSON
	return restored
}

// restore follows the schemas, so that the keys of a free-form object stay as they are.
func (m *Mended) restore(value any, listed []any) {
	schemas := m.expand(listed)
	switch value := value.(type) {
	case []any:
		var items []any
		for _, schema := range schemas {
			items = append(items, schema["items"], schema["prefixItems"])
		}
		for _, item := range value {
			m.restore(item, items)
		}
	case object:
		members := map[string][]any{}
		var others []any
		for _, schema := range schemas {
			others = append(others, schema["additionalProperties"])
			properties, _ := schema["properties"].(object)
			for name, property := range properties {
				if plain, renamed := m.renamed[name]; renamed {
					if member, given := value[plain]; given {
						value[name] = member
						delete(value, plain)
					}
				}
				members[name] = append(members[name], property)
			}
		}
		for name, member := range value {
			if members[name] == nil {
				members[name] = others
			}
			m.restore(member, members[name])
		}
	}
}

// expand returns schemas with their alternatives, and with what they refer to.
func (m *Mended) expand(pending []any) (schemas []object) {
	pending = slices.Clone(pending)
	followed := map[any]bool{}
	for i := 0; i < len(pending); i++ {
		switch node := pending[i].(type) {
		case []any:
			pending = append(pending, node...)
		case object:
			schemas, pending = append(schemas, node), append(pending, node["oneOf"], node["anyOf"], node["allOf"])
			if target, ok := resolve(m.listed, node["$ref"]); ok && !followed[node["$ref"]] {
				followed[node["$ref"]], pending = true, append(pending, target)
			}
		}
	}
	return schemas
}

// resolve follows a reference within a schema, such as "#/$defs/User".
func resolve(root object, reference any) (object, bool) {
	text, _ := reference.(string)
	pointer, err := url.PathUnescape(text)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil, false
	}
	var node any = root
	for _, step := range steps[1:] {
		list, _ := node.([]any)
		members, _ := node.(object)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			node = list[i]
		} else {
			node = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	target, ok := node.(object)
	return target, ok
}
