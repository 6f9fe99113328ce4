package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxFields = 50
	// The choices of a form, besides a field's own values.
	skipChoice   = "Leave empty"
	acceptChoice = "Accept"
	sendChoice   = "Send"
	changeChoice = "Change"
)

// fillForm asks for a form's fields one by one. Several answers are shown together before they are sent.
func fillForm(ctx context.Context, heading string, requested any, user User) (*sdk.ElicitResult, error) {
	fields, err := fieldsOf(requested)
	if err != nil {
		return nil, err
	}
	for {
		content, summary := map[string]any{}, heading
		for _, f := range fields {
			value, action := f.ask(ctx, heading, user)
			if action != accepted {
				return &sdk.ElicitResult{Action: action}, nil
			}
			if value != nil {
				content[f.name], f.initial = value, value
				summary += " | " + f.title() + ": " + f.label(value)
			}
		}
		choices := []string{sendChoice, changeChoice, declineChoice}
		switch len(fields) {
		case 0:
			choices = []string{acceptChoice, declineChoice}
		case 1:
			return &sdk.ElicitResult{Action: accepted, Content: content}, nil
		}
		switch user.Ask(ctx, Question{Text: summary, Choices: choices}) {
		case changeChoice:
		case sendChoice, acceptChoice:
			return &sdk.ElicitResult{Action: accepted, Content: content}, nil
		case declineChoice:
			return &sdk.ElicitResult{Action: declined}, nil
		default:
			return &sdk.ElicitResult{Action: dismissed}, nil
		}
	}
}

// A field is one property of a form's schema.
type field struct {
	name     string
	schema   *jsonschema.Schema
	required bool
	options  []option // the values to choose from; for a list, those of its items
	initial  any      // the default, or the earlier answer
}

type option struct {
	label string
	value any
}

// fieldsOf returns the required fields, and then the others by name. The SDK does not keep their order.
func fieldsOf(requested any) ([]*field, error) {
	var form jsonschema.Schema
	data, err := json.Marshal(requested)
	if err == nil && requested != nil {
		err = json.Unmarshal(data, &form)
	}
	if err != nil {
		return nil, err
	}
	if len(form.Properties) > maxFields {
		return nil, fmt.Errorf("a form may have at most %d fields", maxFields)
	}
	var fields []*field
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		if schema := form.Properties[name]; schema != nil {
			f := &field{name: name, schema: schema, required: slices.Contains(form.Required, name), options: optionsOf(cmp.Or(schema.Items, schema))}
			_ = json.Unmarshal(schema.Default, &f.initial) // there may be none
			fields = append(fields, f)
			delete(form.Properties, name)
		}
	}
	return fields, nil
}

func optionsOf(schema *jsonschema.Schema) (options []option) {
	if schema.Type == "boolean" {
		return []option{{"Yes", true}, {"No", false}}
	}
	titles, _ := schema.Extra["enumNames"].([]any)
	for i, value := range schema.Enum {
		options = append(options, option{fmt.Sprint(value), value})
		if i < len(titles) {
			options[i].label = fmt.Sprint(titles[i])
		}
	}
	for _, one := range slices.Concat(schema.OneOf, schema.AnyOf) {
		if one != nil && one.Const != nil {
			options = append(options, option{cmp.Or(one.Title, fmt.Sprint(*one.Const)), *one.Const})
		}
	}
	return options
}

func (f *field) title() string { return cmp.Or(f.schema.Title, f.name) }

// label words a value as the user would choose or type it.
func (f *field) label(value any) string {
	if list, ok := value.([]any); ok {
		labels := make([]string, len(list))
		for i, item := range list {
			labels[i] = f.label(item)
		}
		return strings.Join(labels, ", ")
	}
	for _, o := range f.options {
		if fmt.Sprint(o.value) == fmt.Sprint(value) {
			return o.label
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	data, _ := json.Marshal(value) // it was decoded from JSON
	return string(data)
}

func (f *field) question(heading string) Question {
	kind := f.schema.Type
	q := Question{Text: heading + " | " + f.title(), FreeText: f.options == nil || kind == "array", Number: kind == "number" || kind == "integer"}
	if f.schema.Description != "" {
		q.Text += ": " + f.schema.Description
	}
	if kind == "array" {
		q.Text += " (for several, type them with commas between)"
	}
	if f.initial != nil && f.label(f.initial) != "" {
		q.Choices = []string{f.label(f.initial)}
	}
	for _, o := range f.options {
		if !slices.Contains(q.Choices, o.label) {
			q.Choices = append(q.Choices, o.label)
		}
	}
	if !f.required && f.schema.Default == nil { // the SDK would fill in a default
		q.Choices = append(q.Choices, skipChoice)
	}
	if !slices.Contains(q.Choices, declineChoice) {
		q.Choices = append(q.Choices, declineChoice)
	}
	return q
}

// ask repeats the question until the answer is valid. The value is nil for a field that is left empty.
func (f *field) ask(ctx context.Context, heading string, user User) (value any, action string) {
	q := f.question(heading)
	for text := q.Text; ; {
		answer := user.Ask(ctx, q)
		if !slices.ContainsFunc(f.options, func(o option) bool { return o.label == answer }) {
			switch {
			case answer == "":
				return nil, dismissed
			case answer == declineChoice:
				return nil, declined
			case answer == skipChoice && !f.required:
				return nil, accepted
			}
		}
		value = f.parse(answer)
		resolved, err := f.schema.Resolve(nil)
		if err != nil {
			return nil, dismissed
		}
		if err = resolved.Validate(value); err == nil {
			return value, accepted
		}
		q.Text = text + " | That answer does not fit: " + strings.TrimPrefix(err.Error(), "validating root: ")
	}
}

// parse returns the value that an answer stands for, or else the answer as it is.
func (f *field) parse(answer string) any {
	one := func(text string) any {
		for _, o := range f.options {
			if strings.EqualFold(o.label, strings.TrimSpace(text)) {
				return o.value
			}
		}
		var number float64
		if (f.schema.Type == "number" || f.schema.Type == "integer") && json.Unmarshal([]byte(text), &number) == nil {
			return number
		}
		return text
	}
	if f.schema.Type != "array" {
		return one(answer)
	}
	if slices.ContainsFunc(f.options, func(o option) bool { return o.label == answer }) { // a label may hold a comma
		return []any{one(answer)}
	}
	var list []any
	for item := range strings.SplitSeq(answer, ",") {
		list = append(list, one(strings.TrimSpace(item)))
	}
	return list
}
