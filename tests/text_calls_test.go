package tests

import (
	"testing"

	"patchpal-lsp/tests/llmtest"
)

const writtenCall = `{"name": "read_file", "arguments": {"path": "f"}}`

func TestACallWrittenAsTextIsNudgedOnceAndThenFails(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]llmtest.Step{
		"alone":               say(writtenCall),
		"after a sentence":    say("I will read it. " + writtenCall),
		"in a fence":          say("Let me look.\n```json\n" + writtenCall + "\n```\n"),
		"in a list":           say("Next:\n[" + writtenCall + ", " + writtenCall + "]"),
		"arguments first":     say(`Reading. {"parameters": {"path": "f"}, "name": "read_file"}`),
		"in OpenAI's form":    say(`Reading. {"type": "function", "function": ` + writtenCall + "}"),
		"fenced with a mark":  say("Let me look.\n```xml\n<tool_call>\n" + writtenCall + "\n</tool_call>\n```"),
		"fenced XML":          say("```\n<function=read_file>\n<parameter=path>f</parameter>\n</function>\n```"),
		"only in reasoning":   say("").WithReasoning("I need it. <tool_call>" + writtenCall + "</tool_call>"),
		"bare in reasoning":   say("").WithReasoning(`I need the file. {"path": "f"}`),
		"ending the thoughts": say("Let me look.").WithReasoning("I need it. " + writtenCall),
	} {
		t.Run(name, func(t *testing.T) {
			ed := start(t, files{"f": "a\n"}, reply, call("read_file", "path", "f"), reply, reply)
			outcome := ed.Prompt("go").Wait()
			equal(t, "stop", outcome.Stop, "error")
			equal(t, "requests", outcome.Usage.Requests, 4)
			contains(t, outcome.Error, "writes tool calls as text")
			contains(t, ed.told(), "did not run")
		})
	}
}

func TestAnAnswerThatOnlyShowsJSONIsAnAnswer(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]llmtest.Step{
		"a package named like a tool": say("```json\n{\"name\": \"grep\", \"version\": \"1.0.0\"}\n```"),
		"another program's call":      say("Send:\n```json\n{\"name\": \"get_weather\", \"arguments\": {}}\n```"),
		"a tool's definition":         say(`It is {"name": "grep", "description": "Search", "parameters": {"type": "object"}}`),
		"an example":                  say("A call looks like this:\n\n```json\n" + writtenCall + "\n```"),
		"a call that is explained":    say("The log has\n```\n" + writtenCall + "\n```\nwhich reads a file."),
		"a mark as code":              say("Qwen starts a call with `<tool_call>`."),
		"a call that was considered":  say("It is empty.").WithReasoning("I could send " + writtenCall + " but I know."),
	} {
		t.Run(name, func(t *testing.T) {
			start(t, nil, reply).Prompt("go").Done()
		})
	}
}
