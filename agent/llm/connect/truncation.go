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
	// canary is put before a conversation. If the rendered prompt lacks it, the server has dropped messages.
	canary = "[start-5f3a]"
)

// A truncationGuard returns llm.ErrOverflow for servers that silently truncate a long prompt.
// An estimate from the size is not enough, since a token is one byte of digits but five of prose.
type truncationGuard struct {
	target
	renderer     *openai.Chat
	cannotRender atomic.Bool // the server has proved unable to render a prompt
	// samples are kept by the last message of each request.
	samples wire.Memo[promptSample]
}

// A promptSample is the size of a prompt, and the server's count for it.
type promptSample struct{ bytes, tokens int }

func (w *truncationGuard) active() bool { return w.windowAPI.truncates && w.window > 0 }

// mayNotFit assumes the worst: a token for each byte, and as many again for the chat template.
func (w *truncationGuard) mayNotFit(request llm.Request) bool {
	return 2*promptBytes(request) > w.window
}

func (w *truncationGuard) overflow(what string) error {
	return fmt.Errorf("%w: %s has %d tokens, and %s. %s", llm.ErrOverflow, w.title(), w.window, what, w.raiseWindowAdvice())
}

// before refuses a request that would be truncated.
func (w *truncationGuard) before(ctx context.Context, request llm.Request) error {
	if !w.active() {
		return nil
	}
	if sent := promptBytes(request) / usualBytesPerToken; sent > w.window {
		return w.overflow(fmt.Sprintf("the prompt about %d", sent))
	}
	if !w.windowAPI.renders || w.cannotRender.Load() || !w.mayNotFit(request) {
		return nil
	}
	request.Messages = slices.Concat([]*llm.Message{{Role: llm.User, Text: canary}}, request.Messages)
	body, err := w.renderer.RenderOnlyBody(request)
	if err != nil {
		return err
	}
	answer, err := w.send(ctx, http.MethodPost, w.address+"/chat/completions", body, selfHostedStall)
	if err != nil {
		return ctx.Err() // the request itself meets any other failure, and explains it
	}
	rendered := answer.Get("_debug_info.rendered_template")
	if w.cannotRender.Store(!rendered.Exists()); rendered.Exists() && !strings.Contains(rendered.Str, canary) {
		return w.overflow("would drop the oldest messages")
	}
	return nil
}

// after refuses a reply whose token counts show that the prompt was truncated.
func (w *truncationGuard) after(request llm.Request, usage llm.Usage) error {
	switch {
	case !w.active() || usage.Input == 0 || len(request.Messages) == 0:
		return nil
	case usage.Input+usage.Output >= w.window: // the server makes room for a reply by forgetting the prompt
		return w.overflow("the prompt and the reply filled them")
	case (!w.windowAPI.renders || w.cannotRender.Load()) && w.stoppedGrowing(request, usage.Input):
		return w.overflow("dropped older messages")
	}
	return nil
}

// stoppedGrowing reports whether a conversation counts no more tokens than when it was shorter.
func (w *truncationGuard) stoppedGrowing(request llm.Request, tokens int) bool {
	last := len(request.Messages) - 1
	for i, message := range slices.Backward(request.Messages[:last]) {
		earlier, ok := w.samples.Load(message)
		if !ok {
			continue
		}
		shorter, least := request, earlier.tokens
		shorter.Messages = request.Messages[:i+1]
		for _, message := range shorter.Messages {
			least -= len(message.Reasoning) // a chat template may leave out the reasoning of earlier turns
		}
		if earlier.bytes == promptBytes(shorter) && tokens <= least && w.mayNotFit(request) {
			return true
		}
		break
	}
	w.samples.Store(request.Messages[last], promptSample{promptBytes(request), tokens})
	return false
}

// truncationWarning words a warning if the server has counted far fewer tokens than were sent.
func (t target) truncationWarning(request llm.Request, usage llm.Usage) string {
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
