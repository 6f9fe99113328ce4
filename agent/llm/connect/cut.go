package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/openai"
	"patchpal-lsp/agent/llm/wire"
)

const (
	usualBytesPerToken = 4
	// canary goes before a conversation, where it is the first to be dropped.
	canary = "[start-5f3a]"
)

// A cutWatch gives the refusal that a server which cuts prompts fails to give.
// No estimate can: a token is one byte of digits, or five of prose.
type cutWatch struct {
	target
	renderer *openai.Chat
	blind    atomic.Bool // the server has proved unable to render a prompt
	// readings are kept by the last message of each request.
	readings wire.Memo[*atomic.Pointer[reading]]
}

// A reading is the size of a prompt, and the server's count for it.
type reading struct{ bytes, tokens int }

func (w *cutWatch) active() bool { return w.gauge.cuts && w.window > 0 }

// mayNotFit allows each byte a token, and as much again for the server's template.
func (w *cutWatch) mayNotFit(request llm.Request) bool { return 2*promptBytes(request) > w.window }

func (w *cutWatch) overflow(what string) error {
	return fmt.Errorf("%w: %s has %d tokens, and %s. %s", llm.ErrOverflow, w.title(), w.window, what, w.widen())
}

// before refuses a request that would be cut.
func (w *cutWatch) before(ctx context.Context, request llm.Request) error {
	if !w.active() {
		return nil
	}
	if sent := promptBytes(request) / usualBytesPerToken; sent > w.window {
		return w.overflow(fmt.Sprintf("the prompt about %d", sent))
	}
	if !w.gauge.renders || w.blind.Load() || !w.mayNotFit(request) {
		return nil
	}
	request.Messages = slices.Concat([]*llm.Message{{Role: llm.User, Text: canary}}, request.Messages)
	answer, err := w.send(ctx, http.MethodPost, w.address+"/chat/completions", w.renderer.Rehearsal(request), selfHostedStall)
	if err != nil {
		return ctx.Err() // the request itself meets any other failure, and explains it
	}
	rendered := answer.Get("_debug_info.rendered_template")
	if w.blind.Store(!rendered.Exists()); rendered.Exists() && !strings.Contains(rendered.Str, canary) {
		return w.overflow("would drop the oldest messages")
	}
	return nil
}

// after refuses a reply whose counts show a cut.
func (w *cutWatch) after(request llm.Request, usage llm.Usage) error {
	switch {
	case !w.active() || usage.Input == 0 || len(request.Messages) == 0:
		return nil
	case usage.Input+usage.Output >= w.window: // it makes room for a reply by forgetting the prompt
		return w.overflow("the prompt and the reply filled them")
	case (!w.gauge.renders || w.blind.Load()) && w.stoppedGrowing(request, usage.Input):
		return w.overflow("dropped older messages")
	}
	return nil
}

// stoppedGrowing reports whether a conversation counts no more tokens than when it was shorter.
func (w *cutWatch) stoppedGrowing(request llm.Request, tokens int) bool {
	slots := w.readings.All(request.Messages, func(*llm.Message) *atomic.Pointer[reading] { return new(atomic.Pointer[reading]) })
	last := len(slots) - 1
	for i, slot := range slices.Backward(slots[:last]) {
		earlier := slot.Load()
		if earlier == nil {
			continue
		}
		shorter, least := request, earlier.tokens
		shorter.Messages = request.Messages[:i+1]
		for _, message := range shorter.Messages {
			least -= len(message.Reasoning) // a template may leave out that of earlier turns
		}
		if earlier.bytes == promptBytes(shorter) && tokens <= least && w.mayNotFit(request) {
			return true
		}
		break
	}
	slots[last].Store(&reading{promptBytes(request), tokens})
	return false
}

// cutWarning words a warning if the server has counted far fewer tokens than were sent.
func (t target) cutWarning(request llm.Request, usage llm.Usage) string {
	const (
		mostBytesPerToken = 8    // more than code or prose ever takes
		smallestContext   = 2048 // a prompt that fits it is never cut
	)
	if _, hosted := hostedAt(t.address); hosted {
		return "" // they refuse what does not fit
	}
	size := promptBytes(request)
	sent := size / usualBytesPerToken
	if usage.Input == 0 || sent < smallestContext || usage.Input >= size/mostBytesPerToken {
		return ""
	}
	setting := cmp.Or(t.contextSetting, "its context length (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp)")
	return fmt.Sprintf("The server read %d of about %d tokens: it cuts the context, so the model misses part of the conversation. "+
		"Raise %s, and set contextWindow to match.", usage.Input, sent, setting)
}

func promptBytes(request llm.Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range request.Messages {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Arguments)
		}
	}
	return size
}
