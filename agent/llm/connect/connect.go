// Package connect turns settings into a model that is ready to answer: it
// picks the provider, the wire format and the key, and retries what may be retried.
// It knows nothing of tools, turns or where settings come from.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/anthropic"
	"patchpal-lsp/agent/llm/openai"
	"patchpal-lsp/agent/llm/wire"
)

const (
	unknownWindow = 128_000
	// A model may reason in silence, and one on the user's machine reads a long prompt slowly.
	hostedStall, selfHostedStall = 5 * time.Minute, 20 * time.Minute
)

// Options says which model to reach, and how. Each field may be left out.
type Options struct {
	Model string // as the settings name it
	// Choice is used instead of Model: the user's pick, or a stored Model.NameWithAddress.
	// If it is at another service, the key and API below are not applied to it.
	Choice          string
	BaseURL         string
	OpenAIBaseURL   string // counts only for openai/ and bare names
	API             string
	Key             string // PATCHPAL_API_KEY
	KeyCommand      string
	ReasoningEffort string
	ContextWindow   int
	Prices          map[string]Price // by model name, with or without its provider
	CacheDir        string           // for downloaded models
	Getenv          func(string) string
	// Confirm is asked before the download of a model that the user did not name.
	Confirm func(ctx context.Context, question string) bool
	// Notice tells the user what Open is waiting for.
	Notice func(string)

	// StallTimeout and FirstRetryDelay replace the defaults.
	StallTimeout, FirstRetryDelay time.Duration

	otherService bool // set by forChoice: Model is not at the service that the settings are for
}

func (o Options) withDefaults() Options {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	if o.Confirm == nil {
		o.Confirm = func(context.Context, string) bool { return false }
	}
	return o
}

// A Model is ready to answer. Close it when done.
type Model struct {
	llm.Provider
	Name string // selects this model under the present settings
	// NameWithAddress is the name to store: it never selects a model at another address.
	NameWithAddress string
	Window          int // tokens

	API       string
	Address   string // without credentials
	KeySource string // the variable or setting that supplies the key; empty if none does

	price      *Price
	longPrompt int // see modelInfo
	close      func()
}

// Is reports whether a stored name, with or without an address, is this model's.
func (m *Model) Is(stored string) bool { return stored == m.NameWithAddress || stored == m.Name }

// Cost prices the usage, if the model's price is known.
func (m *Model) Cost(usage llm.Usage) (dollars float64, known bool) {
	if m.price == nil {
		return 0, false
	}
	p := *m.price
	if m.longPrompt > 0 && usage.Input > m.longPrompt {
		p = Price{2 * p.Input, 2 * p.Cached, 2 * p.CacheWrite, 1.5 * p.Output}
	}
	fresh := max(0, usage.Input-usage.Cached-usage.CacheWrite)
	return (float64(fresh)*p.Input + float64(usage.Cached)*cmp.Or(p.Cached, p.Input) +
		float64(usage.CacheWrite)*cmp.Or(p.CacheWrite, p.Input) + float64(usage.Output)*p.Output) / 1e6, true
}

// Close drops the model's connections, and stops its server if Open started one.
func (m *Model) Close() {
	if m.close != nil {
		m.close()
	}
}

// Open finds the model. It uses the network only to choose one that is not
// named, to ask a self-hosted server for its window, or to start a local one.
// ctx bounds the opening, not the model.
func Open(ctx context.Context, o Options) (*Model, error) { return open(ctx, o, target.queryWindow) }

func open(ctx context.Context, o Options, queryWindow windowQuery) (*Model, error) {
	o = o.withDefaults()
	switch o.API {
	case "", chatAPI, responsesAPI, messagesAPI:
	default:
		return nil, fmt.Errorf("api is %q; use chat, responses or messages", o.API)
	}
	o.ReasoningEffort = strings.ToLower(strings.TrimSpace(o.ReasoningEffort))
	switch o.ReasoningEffort {
	case "", "none", "minimal", "low", "medium", "high", "xhigh", "max":
	default:
		return nil, fmt.Errorf("reasoningEffort is %q; use none, minimal, low, medium, high, xhigh or max", o.ReasoningEffort)
	}
	chosen, err := o.forChoice()
	if err != nil {
		return nil, err
	}
	var m *Model
	if source, ok := localSource(chosen); ok {
		m, err = openLocal(ctx, chosen, source)
	} else {
		m, err = openService(ctx, chosen, queryWindow)
	}
	if err != nil {
		return nil, err
	}
	if m.NameWithAddress = m.Name + "@" + chosen.address(); chosen.otherService && o.hasServiceSettings() {
		m.Name = m.NameWithAddress
	}
	return m, nil
}

// A windowQuery is target.queryWindow, which tests replace for addresses that are not their own.
type windowQuery func(target, context.Context, func(string)) (int, error)

func openService(ctx context.Context, o Options, queryWindow windowQuery) (*Model, error) {
	t, err := resolve(ctx, o)
	if err == nil {
		t.window, err = queryWindow(t, ctx, o.Notice)
	}
	if err != nil {
		return nil, err
	}
	return t.open(o), nil
}

func (t target) open(o Options) *Model {
	endpoint := wire.Endpoint{
		BaseURL: t.address, Model: t.model, Effort: o.ReasoningEffort, MaxOutput: t.maxOutput(),
		Key: t.key.get, Client: wire.NewClient(), Stall: cmp.Or(o.StallTimeout, hostedStall),
		Quirks: t.allQuirks(),
	}
	if t.selfHosted || isLoopback(t.address) {
		endpoint.Stall = cmp.Or(o.StallTimeout, selfHostedStall)
	}
	m := &Model{
		Name: t.title(), Window: cmp.Or(o.ContextWindow, t.window, t.modelInfo().window, unknownWindow),
		API: cmp.Or(o.API, t.api, chatAPI), Address: withoutCredentials(t.address), KeySource: t.key.source,
		close: endpoint.Client.CloseIdleConnections,
	}
	m.price, m.longPrompt = t.price(o)
	if t.window > 0 {
		m.Window = min(m.Window, t.window)
	}
	p := &retrier{wire: newWire(m.API, m.Name, endpoint), target: t, firstDelay: cmp.Or(o.FirstRetryDelay, firstRetryDelay)}
	endpoint.Maker = maker(chatAPI, m.Name)
	p.guard.target, p.guard.renderer = t, &openai.Chat{Endpoint: &endpoint}
	if o.API == "" && m.API == chatAPI {
		p.responses = newWire(responsesAPI, m.Name, endpoint)
	}
	m.Provider = p
	return m
}

func maker(api, model string) string { return api + " " + model }

func newWire(api, model string, endpoint wire.Endpoint) llm.Provider {
	endpoint.Maker = maker(api, model)
	switch api {
	case responsesAPI:
		return &openai.Responses{Endpoint: &endpoint}
	case messagesAPI:
		endpoint.Quirks |= wire.PlainIDs
		return &anthropic.Messages{Endpoint: &endpoint}
	}
	return &openai.Chat{Endpoint: &endpoint}
}

func (t target) price(o Options) (price *Price, long int) {
	for _, name := range [...]string{t.title(), o.Model, t.model} {
		if price, ok := o.Prices[name]; ok {
			return &price, 0
		}
	}
	switch known := t.modelInfo(); {
	case t.selfHosted && !t.runsInOllamaCloud():
		return &Price{}, 0
	case known.price != Price{}:
		return &known.price, known.longPrompt
	}
	return nil, 0
}
