// Package connect turns settings into a model that is ready to answer: it
// picks the provider, the wire format and the key, and retries what may be retried.
// It knows nothing of tools, turns or where settings come from.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"patchpal-lsp/agent/llm"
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
	// If it is at another service, the key, headers and API below are not applied to it.
	Choice          string
	BaseURL         string
	OpenAIBaseURL   string // counts only for openai/ and bare names
	API             string
	Key             string // PATCHPAL_API_KEY
	KeyCommand      string
	Headers         map[string]string
	MaxOutputTokens int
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
	longPrompt int  // see modelInfo
	priceIsSet bool // by the user, so it beats what the service reports
	close      func()
}

// Is reports whether a stored name, with or without an address, is this model's.
func (m *Model) Is(stored string) bool { return stored == m.NameWithAddress || stored == m.Name }

// Cost prices the usage, if the service has reported its cost or the model's price is known.
func (m *Model) Cost(usage llm.Usage) (dollars float64, known bool) {
	if usage.Dollars > 0 && !m.priceIsSet {
		return usage.Dollars, true
	}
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
// named, to ask for the window of one that is not built in, or to start a local one.
// ctx bounds the opening, not the model.
func Open(ctx context.Context, o Options) (*Model, error) { return open(ctx, o, (*target).queryWindow) }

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
type windowQuery func(*target, context.Context, func(string)) error

func openService(ctx context.Context, o Options, queryWindow windowQuery) (*Model, error) {
	t, err := resolve(ctx, o)
	if err == nil {
		err = queryWindow(&t, ctx, o.Notice)
	}
	if err != nil {
		t.closeConnections()
		return nil, err
	}
	return t.open(o), nil
}

func (t target) open(o Options) *Model {
	info := t.modelInfo()
	m := &Model{
		Name: t.title(), Window: cmp.Or(o.ContextWindow, t.window, info.window, t.listing.window, t.familyWindow(), unknownWindow),
		API: cmp.Or(o.API, t.wireFormat()), Address: withoutCredentials(t.address), KeySource: t.key.source,
		close: t.closeConnections,
	}
	t.setPrice(m, o)
	if t.window > 0 {
		m.Window = min(m.Window, t.window)
	}
	first := route{api: m.API, name: m.Name, apiIsSet: o.API != "", Endpoint: wire.Endpoint{
		BaseURL: t.address, Model: t.model, Effort: o.ReasoningEffort, MaxOutput: o.MaxOutputTokens, Headers: t.headers,
		Key: t.key.get, Client: t.client, Stall: cmp.Or(o.StallTimeout, hostedStall), Quirks: t.allQuirks(m.API),
	}}
	if t.selfHosted || isLoopback(t.address) {
		first.Stall = cmp.Or(o.StallTimeout, selfHostedStall)
	}
	if t.transport != nil {
		first.Client = &http.Client{Transport: t.transport(t.client.Transport, o.Getenv), CheckRedirect: t.client.CheckRedirect}
	}
	r := &retrier{target: t, firstDelay: cmp.Or(o.FirstRetryDelay, firstRetryDelay)}
	r.route.Store(first.ready())
	first.api = chatAPI
	r.guard.target, r.guard.renderer = t, &openai.Chat{Endpoint: &first.ready().Endpoint}
	m.Provider = r
	return m
}

func (t target) setPrice(m *Model, o Options) {
	for _, name := range [...]string{t.title(), o.Model, t.model} {
		if price, ok := o.Prices[name]; ok {
			m.price, m.priceIsSet = &price, true
			return
		}
	}
	switch known := t.modelInfo(); {
	case t.selfHosted && !t.runsInOllamaCloud():
		m.price = &Price{}
	case known.price != Price{}:
		m.price, m.longPrompt = &known.price, known.longPrompt
	default:
		m.price = t.listing.price
	}
}
