package connect_test

import (
	"fmt"
	"testing"

	"patchpal-lsp/agent/llm/connect"
	. "patchpal-lsp/tests/llmtest"
)

func TestThinkTagsInTheContentAreReasoningWhereverTheChunksEnd(t *testing.T) {
	const same = "the content, unchanged"
	for _, test := range []struct{ content, reasoning, answer string }{
		{"<think>a < b</think>\n\nYes.", "a < b", "Yes."},
		{"\n<think>\nhm\n</think>\n    code", "\nhm\n", "    code"},
		{"<think></think>Use </think> to end.", "", "Use </think> to end."},
		{"<think>never closed </thi", "never closed </thi", ""},
		{"No opening tag.\n</think>\n\nYes.", "No opening tag.\n", "Yes."},
		{"Short.</think>Yes.", "Short.", "Yes."},
		{"</think>Yes.", "", "Yes."},
		{"<thin", "", same},
		{" <table> a </t", "", same},
		{"Strip `</think>` first.", "", same},
		{"The </think> tag ends it.", "", same},
		{"```\n</think>\n```", "", same},
		{"It wrote <think>x</think> here.", "", same},
	} {
		if test.answer == same {
			test.answer = test.content
		}
		c := start(t, connect.Options{})
		for size := 1; size <= len(test.content); size++ {
			var chunks []string
			for i := 0; i < len(test.content); i += size {
				chunks = append(chunks, delta(fmt.Sprintf(`"content":%q`, test.content[i:min(i+size, len(test.content))])))
			}
			c.server.Add(Raw(events(append(chunks, finish("stop"))...)))
			reply, err := c.try()
			equal(t, err, nil)
			equal(t, []string{reply.Message.Reasoning, c.thought.String(), reply.Message.Text, c.shown.String()}, []string{test.reasoning, test.reasoning, test.answer, test.answer})
		}
	}
}

func TestReasoningInThinkTagsGoesBackOnlyToItsModel(t *testing.T) {
	c := start(t, connect.Options{}, Calls(Say("<think>hm</think>"), Call("read", "{}")), Say("a"), Say("b"))
	equal(t, c.step().Message.Text, "")
	c.resume()
	c.step()
	contains(t, c.last().Messages[1].Text, "<think>hm</think>")
	c.switchTo(connect.Options{Model: "another"})
	c.step()
	contains(t, c.last().Body, "!think", "!hm")
}
