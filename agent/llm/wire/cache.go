package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync/atomic"
	"weak"

	"patchpal-lsp/agent/llm"
)

// A Cache keeps the JSON of tools and messages, so that each is encoded once
// however many requests it is part of. The zero Cache is ready for use.
type Cache struct {
	tools  atomic.Pointer[encodedTools]
	groups Memo[encodedGroup] // by the group's last message
}

type encodedTools struct {
	specs []llm.ToolSpec
	json  []byte
}

type encodedGroup struct {
	messages []weak.Pointer[llm.Message]
	json     []byte
}

// Tools returns the tools as a JSON array, or nil if there are none. convert makes the SDK's value.
func (c *Cache) Tools(specs []llm.ToolSpec, convert func(llm.ToolSpec) any) ([]byte, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	if last := c.tools.Load(); last != nil && slices.EqualFunc(last.specs, specs, func(a, b llm.ToolSpec) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}) {
		return last.json, nil
	}
	var tools []any
	for _, spec := range specs {
		if len(spec.Schema) == 0 {
			spec.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools = append(tools, convert(spec))
	}
	encoded, err := Marshal(tools)
	if err == nil {
		c.tools.Store(&encodedTools{slices.Clone(specs), encoded})
	}
	return encoded, err
}

// Groups splits a history wherever the side changes. A group is either the
// assistant's messages, or the tool results and user messages between two replies.
// An assistant message with no text and no call is left out, since services reject it.
func Groups(history []*llm.Message) (groups [][]*llm.Message) {
	history = slices.DeleteFunc(slices.Clone(history), func(m *llm.Message) bool {
		return m.Role == llm.Assistant && len(m.Calls) == 0 && Blank(m.Text)
	})
	start := 0
	for i, m := range history {
		if i+1 == len(history) || (m.Role == llm.Assistant) != (history[i+1].Role == llm.Assistant) {
			groups, start = append(groups, history[start:i+1]), i+1
		}
	}
	return groups
}

// History appends the JSON of each group to encoded. convert makes the SDK's values for one group.
// With markLast it is told to put a cache mark on the last group, which is then
// not cached, since the next request has that group without the mark.
func (c *Cache) History(encoded [][]byte, groups [][]*llm.Message, markLast bool, convert func(group []*llm.Message, mark bool) []any) ([][]byte, error) {
	for i, group := range groups {
		if markLast && i == len(groups)-1 {
			marked, err := Elements(convert(group, true)...)
			return append(encoded, marked), err
		}
		last := group[len(group)-1]
		cached, _ := c.groups.Load(last)
		if !slices.EqualFunc(cached.messages, group, func(p weak.Pointer[llm.Message], m *llm.Message) bool { return p.Value() == m }) {
			elements, err := Elements(convert(group, false)...)
			if err != nil {
				return nil, err
			}
			cached = encodedGroup{json: elements}
			for _, m := range group {
				cached.messages = append(cached.messages, weak.Make(m))
			}
			c.groups.Store(last, cached)
		}
		encoded = append(encoded, cached.json)
	}
	return encoded, nil
}

// Elements encodes values as a stretch of a JSON array, without the brackets.
func Elements(values ...any) ([]byte, error) {
	array, err := Marshal(values)
	if err != nil {
		return nil, err
	}
	return array[1 : len(array)-1], nil
}
