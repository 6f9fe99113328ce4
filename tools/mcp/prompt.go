package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Prompt is a template for a request, which a server fills in.
type Prompt struct {
	Name        string
	Description string

	arguments []*sdk.PromptArgument
	client    *client
}

func (c *client) promptOf(p *sdk.Prompt) Prompt {
	arguments := slices.DeleteFunc(slices.Clone(p.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
	return Prompt{Name: p.Name, Description: cmp.Or(p.Description, p.Title), arguments: arguments, client: c}
}

// Usage names the arguments, as in "city [state]".
func (p Prompt) Usage() string {
	var words []string
	for _, a := range p.arguments {
		if a.Required {
			words = append(words, a.Name)
		} else {
			words = append(words, "["+a.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// Get has the server fill in the prompt with what the user typed after its name.
func (p Prompt) Get(ctx context.Context, typed string, caller Caller) (Result, error) {
	values, rest, err := p.bind(typed)
	if err != nil {
		return Result{}, err
	}
	var contents []sdk.Content
	err = p.client.call(ctx, caller, func(ctx context.Context, session *sdk.ClientSession, _ string) error {
		reply, err := session.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.Name, Arguments: values})
		if err != nil {
			return err
		}
		role := sdk.Role("user")
		for _, message := range reply.Messages {
			if message == nil {
				continue
			}
			if message.Role != role { // an exchange, given as an example
				role, contents = message.Role, append(contents, &sdk.TextContent{Text: "[" + string(message.Role) + "]"})
			}
			contents = append(contents, message.Content)
		}
		return nil
	})
	if rest != "" {
		contents = append(contents, &sdk.TextContent{Text: "\n" + rest})
	}
	return resultOf(&sdk.CallToolResult{Content: contents}), err
}

// bind gives the words of typed to the arguments: by name=value, or else in
// order. Quotes join words, and the last argument takes all that remains.
// It also returns the text that is left when every argument has a value.
func (p Prompt) bind(typed string) (values map[string]string, rest string, err error) {
	values, rest = map[string]string{}, strings.TrimSpace(typed)
	open := slices.Clone(p.arguments)
	for rest != "" && len(open) > 0 {
		at := slices.IndexFunc(open, func(a *sdk.PromptArgument) bool { return strings.HasPrefix(rest, a.Name+"=") })
		if at >= 0 {
			rest = rest[len(open[at].Name)+1:]
		}
		at = max(at, 0)
		word, after := firstWord(rest)
		if len(open) == 1 && after != "" {
			word, after = rest, ""
		}
		values[open[at].Name], rest = word, after
		open = slices.Delete(open, at, at+1)
	}
	for _, a := range open {
		if a.Required {
			return nil, "", fmt.Errorf("the prompt %s needs %s; its arguments are: %s", p.Name, a.Name, p.Usage())
		}
	}
	return values, rest, nil
}

func firstWord(text string) (word, rest string) {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		if word, rest, closed := strings.Cut(quoted, `"`); closed {
			return word, strings.TrimSpace(rest)
		}
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}
