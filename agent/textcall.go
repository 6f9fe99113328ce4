package agent

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
)

// maxTextCallTries bounds the places in one reply at which JSON is parsed.
const maxTextCallTries = 64

// callMarks start a call in the templates of open models. A server that knows the template takes them out of the text.
var callMarks = []string{"<tool_call>", "<function=", "<invoke name=", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call", "<｜tool▁call"}

var (
	jsonCallStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\s*"(?:name|tool|tool_name|arguments|parameters)"\s*:`)
	})
	// exampleWords, in the line before a call, say that the model only shows it.
	exampleWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(examples?|e\.g|for instance|such as|like this|looks? like|format|would)\b[^\n]*\s*$`)
	})
)

// wroteCallAsText reports whether a reply that made no call was meant to make one.
func wroteCallAsText(reply *llm.Message, offered project.Toolset) bool {
	if strings.TrimSpace(reply.Text) == "" {
		// With no answer, reasoning that ends in JSON ends in a call, or in the bare arguments of one.
		return hasCallMark(reply.Reasoning) || strings.HasSuffix(strings.TrimRight(reply.Reasoning, "` \r\n\t"), "}")
	}
	return hasCallMark(reply.Text) || endsWithCall(reply.Text, offered) || endsWithCall(reply.Reasoning, offered)
}

// hasCallMark looks for a template's mark outside Markdown code.
func hasCallMark(text string) bool {
	quoted := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			quoted = !quoted
		}
		for _, mark := range callMarks {
			if before, _, found := strings.Cut(line, mark); found && !quoted && strings.Count(before, "`")%2 == 0 {
				return true
			}
		}
	}
	return false
}

// endsWithCall reports whether the last thing in a text, fenced or not, is a call of an offered tool.
// A model stops after a call to wait for the result, while an answer that shows one introduces it as an example or goes on.
func endsWithCall(text string, offered project.Toolset) bool {
	start := finalJSONCall(text, offered)
	if start < 0 {
		start = finalXMLCall(text, offered)
	}
	if start < 0 {
		return false
	}
	lead := text[:start]
	if strings.Count(lead, "```")%2 == 1 {
		lead = lead[:strings.LastIndex(lead, "```")]
	}
	return !exampleWords().MatchString(lead)
}

// finalJSONCall returns where a call such as {"name": "grep", "arguments": {…}} starts, if no words follow it, or else -1.
func finalJSONCall(text string, offered project.Toolset) int {
	for _, at := range jsonCallStart().FindAllStringIndex(text, maxTextCallTries) {
		var call struct {
			Name, Tool                   string
			ToolName                     string `json:"tool_name"`
			Description                  json.RawMessage
			Arguments, Parameters, Input json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(text[at[0]:]))
		// With a description, it is a tool's definition.
		if decoder.Decode(&call) != nil || call.Description != nil || len(call.Arguments)+len(call.Parameters)+len(call.Input) == 0 {
			continue
		}
		rest := strings.ReplaceAll(text[at[0]+int(decoder.InputOffset()):], "</tool_call>", "")
		isOffered := func(name string) bool { return offered.Find(name) != nil }
		if strings.Trim(rest, "]}` \r\n\t") == "" && slices.ContainsFunc([]string{call.Name, call.Tool, call.ToolName}, isOffered) {
			return at[0]
		}
	}
	return -1
}

// finalXMLCall is finalJSONCall for <function=grep>…</function> and <invoke name="grep">…</invoke>.
func finalXMLCall(text string, offered project.Toolset) int {
	if !strings.HasSuffix(strings.TrimRight(text, "` \r\n\t"), ">") {
		return -1
	}
	for _, mark := range []string{"<function=", "<invoke name="} {
		if at := strings.LastIndex(text, mark); at >= 0 {
			if name, _, _ := strings.Cut(text[at+len(mark):], ">"); offered.Find(strings.Trim(name, `"`)) != nil {
				return at
			}
		}
	}
	return -1
}
