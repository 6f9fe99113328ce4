package connect

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// maxMessageRunes bounds what is quoted from a service.
const maxMessageRunes = 600

// statusOverloaded is Anthropic's own status for too much demand.
const statusOverloaded = 529

// A kind of failure decides what is done next.
type kind int

const (
	final kind = iota
	transient
	overloaded // transient, but it often lasts minutes
	overflow
	badKey
	badOpaque // the service no longer takes its own signed reasoning
	badImage
	needsResponses // the model calls no tools on chat
)

func classify(err error) kind {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		_, noKey := errors.AsType[keyError](err)
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		dns, _ := errors.AsType[*net.DNSError](err)
		if noKey || untrusted || proxyWantsPassword(err) || isRefused(err) || dns != nil && dns.IsNotFound || errors.Is(err, http.ErrSchemeMismatch) {
			return final
		}
		return transient
	}
	status, text := refusal.Status, strings.ToLower(refusal.Code+" "+refusal.Message)
	switch {
	case status == http.StatusPaymentRequired:
		return final
	case status == http.StatusUnauthorized, containsAny(text, "valid api key", "api key expired", "incorrect api key"): // Gemini and xAI say it with a 400
		return badKey
	case containsAny(text, "insufficient_quota", "insufficient balance", "credit balance", "billing_hard_limit", "billing_error"):
		return final
	case status == http.StatusTooManyRequests, status == 0 && containsAny(text, "rate_limit", "too_many_requests", "throttlingexception"):
		if strings.Contains(text, "request too large") { // it exceeds the tokens per minute, so no wait would help
			return overflow
		}
		return transient
	case isOverflow(text), status == http.StatusRequestEntityTooLarge:
		return overflow
	case refusal.Final:
		return final
	case status == statusOverloaded, (status == 0 || status >= 500) && strings.Contains(text, "overloaded"):
		return overloaded
	case (status == http.StatusBadRequest || status == http.StatusNotFound) && strings.Contains(text, "v1/responses"):
		return needsResponses
	case strings.Contains(text, "tool_use_failed"): // the model garbled a call, and may not again
		return transient
	case status == http.StatusBadRequest && containsAny(text, "signature", "encrypted", "`thinking`", "type 'reasoning'"):
		return badOpaque
	case containsAny(text, "image", "multimodal", " vision") && (status < 500 || strings.Contains(text, "support")):
		return badImage
	case containsAny(text, "--jinja", "jinja exception"):
		return final
	case status == 0 && containsAny(text, "invalid_request", "invalid_prompt", "_policy", "data_residency", "authentication", "permission", "not_found", "validationexception"):
		return final
	case status == 0, status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500 && status != http.StatusNotImplemented:
		return transient
	}
	return final
}

// affordableTokens reads from OpenRouter's 402 how long a reply the account can pay for.
// It returns 0 for another failure, or if that is too short to be of use.
func affordableTokens(err error) (tokens int) {
	const shortestUseful = 1000
	if _, rest, found := strings.Cut(err.Error(), "can only afford "); found {
		if _, err := fmt.Sscanf(rest, "%d", &tokens); err == nil && tokens >= shortestUseful {
			return tokens
		}
	}
	return 0
}

// net/http reports a refused tunnel by the text of its status alone.
func proxyWantsPassword(err error) bool {
	return strings.HasSuffix(err.Error(), http.StatusText(http.StatusProxyAuthRequired))
}

func isOverflow(text string) bool {
	text = strings.ReplaceAll(text, "_", " ")
	return containsAny(text, "context length", "context window", "context size", "context limit", "maximum context",
		"prompt is too long", "prompt too long", "input is too long", "input too long", "maximum prompt length", "maximum model length",
		"reduce the length of the messages", "too many tokens", "too large for model", "token limit", "max model len") ||
		strings.Contains(text, "token count") && strings.Contains(text, "exceeds") ||
		strings.Contains(text, "input tokens exceed")
}

// explain describes a failure for the user: short, on one line, with the next step and without the key.
func (t target) explain(err error) error {
	text := t.quote(err)
	refusal, refused := errors.AsType[*wire.Error](err)
	_, noKey := errors.AsType[keyError](err)
	switch kind := classify(err); {
	case kind == overflow:
		return fmt.Errorf("%w: %s", llm.ErrOverflow, text)
	case strings.Contains(text, "anthropic-workspace-id is required"):
		text += "; set ANTHROPIC_WORKSPACE_ID to the id of a workspace in Anthropic's console"
	case t.transport != nil && t.key.source == "" && (kind == badKey || refused && refusal.Status == http.StatusForbidden):
		text += "; check that you are signed in to the cloud, and that the account may use this model"
	case kind == badKey && t.key.source == "":
		text += "; no key was sent, so " + t.key.advice
	case kind == badKey:
		text += "; check the key from " + t.key.source
	case refused && refusal.Status == http.StatusNotFound:
		text += "; check the model's name, and the address " + withoutCredentials(t.address)
	case strings.Contains(text, "does not support tools"):
		text += "; choose a model that calls tools, or use --no-tools"
	case strings.Contains(text, "does not support thinking"):
		text += "; unset reasoningEffort for this model"
	case strings.Contains(text, "'tools'") && containsAny(text, "array too long", "maximum number of items"):
		text += "; turn off an MCP server, or choose a smaller profile"
	case proxyWantsPassword(err):
		text += "; check the user and password in HTTPS_PROXY"
	case !refused && !noKey && !errors.Is(err, wire.ErrStalled):
		text = fmt.Sprintf("cannot reach %s (%s); check the address, and that the server is running", withoutCredentials(t.address), text)
	}
	return errors.New(cmp.Or(t.title(), "the model") + ": " + text)
}

func (t target) quote(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok { // its address may hold a token
		err = request.Err
	}
	words := strings.FieldsFunc(t.key.redact(err.Error()), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > maxMessageRunes {
		return string(runes[:maxMessageRunes]) + "…"
	}
	return strings.TrimSuffix(string(runes), ".")
}
