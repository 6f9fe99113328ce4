package openai

import (
	"strings"

	"patchpal-lsp/agent/llm/wire"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// A thinkSplitter separates reasoning from the answer, for servers that leave
// both in the content. It takes "<think>reasoning</think>answer", and also
// "reasoning</think>answer", where the chat template wrote the opening tag.
// Tags anywhere else are part of the answer.
type thinkSplitter struct {
	state   thinkState
	pending string         // the end of the content so far, which may be the start of a tag
	found   bool           // the content held reasoning
	answer  wire.DraftPart // a chat reply has a single text, so its place among the calls is not kept
}

type thinkState int

const (
	atStart      thinkState = iota
	inReasoning             // after the opening tag
	maybeAnswer             // there was no opening tag, but a closing one may come
	beforeAnswer            // after the closing tag, where blank lines are dropped
	inAnswer
)

// add passes the next piece of the content to the draft.
func (s *thinkSplitter) add(draft *wire.Draft, content string) {
	content, s.pending = s.pending+content, ""
	switch s.state {
	case atStart:
		trimmed := strings.TrimLeft(content, " \r\n")
		if rest, opens := strings.CutPrefix(trimmed, thinkOpen); opens {
			s.state, s.found, content = inReasoning, true, rest
		} else if strings.HasPrefix(thinkOpen, trimmed) && len(content) < 64 { // endless blank lines must reach the size limit
			s.pending = content
			return
		} else {
			s.state = maybeAnswer
		}
		s.add(draft, content)
	case inReasoning, maybeAnswer:
		before, after, closes := strings.Cut(content, thinkClose)
		if i := strings.LastIndexByte(content, '<'); !closes && i >= 0 && strings.HasPrefix(thinkClose, content[i:]) {
			before, s.pending = content[:i], content[i:]
		}
		if s.write(draft, before); closes {
			s.close(draft)
			s.add(draft, after)
		}
	case beforeAnswer:
		if content = strings.TrimLeft(content, "\r\n"); content != "" {
			s.state = inAnswer
			s.write(draft, content)
		}
	case inAnswer:
		s.write(draft, content)
	}
}

// close handles the first closing tag.
func (s *thinkSplitter) close(draft *wire.Draft) {
	if s.state == maybeAnswer {
		if draft.HasReasoning() || mentionsTag(draft.Text()) {
			s.state = inAnswer
			s.write(draft, thinkClose)
			return
		}
		draft.MoveTextToReasoning(&s.answer)
	}
	s.state, s.found = beforeAnswer, true
}

// mentionsTag reports whether a closing tag after this text is something that
// the answer talks about: it is in code, in quotes, inside a sentence or half of a pair.
func mentionsTag(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Contains(before, thinkOpen) || strings.Count(before, "```")%2 == 1 ||
		strings.Count(line, "`")%2 == 1 || strings.TrimRight(line, ` "'(*`) != line
}

// flush ends the content. Reasoning that was never closed stays reasoning.
func (s *thinkSplitter) flush(draft *wire.Draft) { s.write(draft, s.pending) }

func (s *thinkSplitter) write(draft *wire.Draft, text string) {
	if s.state == inReasoning {
		draft.AddReasoning(text)
	} else {
		draft.AddText(&s.answer, text)
	}
}
