package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm/wire"
)

// ErrNoModel says what to set when nothing is.
var ErrNoModel = errors.New("no model is set up. Set a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY; " +
	"or start Ollama; or set PATCHPAL_MODEL (the model setting) to provider/model, with PATCHPAL_BASE_URL for a server of your own. " +
	"With no account, set the model to `local`: it runs an open model on this machine, and asks before the download")

// A target is a provider with its final address, and a model of it. An
// address of the user's own has a provider with no name.
type target struct {
	provider
	model   string
	key     *key
	headers http.Header
	client  *http.Client
	window  int     // as a self-hosted server tells it; 0 if it does not
	listing listing // the model's entry in a hosted service's list, if that was asked for
}

func (t target) closeConnections() {
	if t.client != nil {
		t.client.CloseIdleConnections()
	}
}

// wireFormat returns the one to use unless the api setting names another.
func (t target) wireFormat() string {
	if t.name == "vertex" && !strings.HasPrefix(baseName(t.model), "claude-") {
		return chatAPI
	}
	return cmp.Or(t.api, chatAPI)
}

// customPrefix goes before a model at baseURL whose own name starts like a provider's, such as openai/gpt-oss-120b.
const customPrefix = "custom/"

// title returns the name by which the settings would select this model.
func (t target) title() string {
	if prefix, _, found := strings.Cut(t.model, "/"); t.name == "" && found && isProvider(prefix) {
		return customPrefix + t.model
	}
	if t.name == "" || t.model == "" {
		return t.name + t.model
	}
	return t.name + "/" + t.model
}

func resolve(ctx context.Context, o Options) (target, error) {
	p, model, err := chooseProvider(o)
	if err != nil {
		return target{}, err
	}
	t, err := locate(o, p)
	if err != nil {
		return target{}, err
	}
	if t.model = model; model != "" {
		return t, nil
	}
	// A server at OPENAI_BASE_URL is unlikely to have OpenAI's default model, so it is asked first.
	if t.model = p.model; t.model != "" && (p.name != "openai" || t.address == p.address || o.Model != "") {
		return t, nil
	}
	if t.name == "azure" {
		return target{}, errors.New("name your Azure deployment: set the model to azure/DEPLOYMENT")
	}
	models, err := t.list(ctx)
	switch {
	case len(models) > 0 && (t.selfHosted || len(models) == 1):
		t.model = models[0].name
	case t.model != "":
	case o.Model == "" && t.name == "ollama":
		return t, ErrNoModel
	case err != nil:
		return t, fmt.Errorf("set PATCHPAL_MODEL (the model setting), since the server lists no models: %w", t.explain(err))
	case len(models) == 0:
		return t, errors.New("set PATCHPAL_MODEL (the model setting), since the server lists no models")
	default:
		names := t.titles(models)
		return t, fmt.Errorf("no model is named, and %s has %d. Choose one in the model picker, or set PATCHPAL_MODEL (the model setting) to one such as: %s",
			withoutCredentials(t.address), len(names), strings.Join(names[:min(len(names), 8)], ", "))
	}
	return t, nil
}

// chooseProvider splits the model's name. The model is empty if it is yet to be chosen.
func chooseProvider(o Options) (p provider, model string, err error) {
	name := o.Model
	prefix, rest, _ := strings.Cut(name, "/")
	// At a router, anthropic/… is one of the router's models, and Anthropic's key must not go there.
	if p, ok := hostedAt(o.BaseURL); ok {
		if named, _ := providerNamed(prefix); named.name == p.name {
			name = rest
		}
		return p, name, nil
	}
	if model, ok := strings.CutPrefix(name, customPrefix); ok && o.BaseURL != "" {
		if next, _, _ := strings.Cut(model, "/"); isProvider(next) {
			return provider{}, model, nil
		}
	}
	if p, ok := providerNamed(prefix); ok && (name != prefix || o.BaseURL == "") {
		return p, rest, nil
	}
	if o.BaseURL != "" {
		return provider{}, name, nil
	}
	if o.OpenAIBaseURL != "" && name != "" {
		p, _ = providerNamed("openai")
		return p, name, nil
	}
	var names []string
	for _, p := range providers {
		key, _ := p.key(o.Getenv)
		configured := key != "" && p.model != "" || p.name == "openai" && o.OpenAIBaseURL != ""
		if name == "" && configured || slices.ContainsFunc(p.families, func(family string) bool { return strings.HasPrefix(name, family) }) && !strings.Contains(name, ":") {
			return p, name, nil
		}
		names = append(names, p.name)
	}
	if name == "" {
		p, _ = providerNamed("ollama")
		return p, "", nil
	}
	return p, "", fmt.Errorf("the model %q names no provider; write provider/model with one of %s or local, or set baseURL", name, strings.Join(names, ", "))
}

// locate works out the provider's address and key.
func locate(o Options, p provider) (target, error) {
	usual := p.address
	p, err := withAddress(o, p)
	if err != nil {
		return target{}, err
	}
	t := target{provider: p, key: findKey(o, p), client: wire.NewClient()}
	if t.headers, err = findHeaders(o, p); err != nil {
		return target{}, err
	}
	for name := range t.headers {
		t.key.otherSecrets = append(t.key.otherSecrets, strings.TrimPrefix(t.headers.Get(name), "Bearer "))
	}
	if address, err := url.Parse(p.address); err == nil {
		password, _ := address.User.Password()
		t.key.otherSecrets = append(t.key.otherSecrets, password)
	}
	if t.key.source == "ANTHROPIC_AUTH_TOKEN" || p.transport != nil {
		t.quirks |= wire.BearerKey
	}
	if t.key.source == "" && !p.selfHosted && p.address == usual {
		return target{}, fmt.Errorf("%s needs a key: %s", p.name, t.key.advice)
	}
	return t, nil
}

// withAddress returns the provider with the address that is in force, and the traits of the service there.
func withAddress(o Options, p provider) (provider, error) {
	switch {
	case o.BaseURL != "":
		p.address = o.BaseURL
	case p.name == "openai" && o.OpenAIBaseURL != "":
		p.address = o.OpenAIBaseURL
	case p.addressVariable != "" && strings.TrimSpace(o.Getenv(p.addressVariable)) != "":
		p.address = o.Getenv(p.addressVariable)
		if p.name == "ollama" {
			p.address = ollamaAddress(p.address)
		}
	case p.regionalAddress != nil:
		var err error
		if p.address, err = p.regionalAddress(o.Getenv); err != nil {
			return p, err
		}
	case p.address == "":
		return p, fmt.Errorf("%s needs an address: set %s or baseURL", p.name, p.addressVariable)
	}
	if service, ok := hostedAt(p.address); ok {
		p.address, p.traits = service.address, service.traits
	}
	address, err := url.Parse(withoutRoute(p.address))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" || address.Fragment != "" {
		return p, errors.New("the model's address must look like https://host/v1 or http://localhost:8080/v1, with no query; check baseURL")
	}
	if address.Port() == ollamaPort && !p.selfHosted {
		ollama, _ := providerNamed("ollama")
		p.traits, p.path = ollama.traits, ollama.path
	}
	if address.Path == "" {
		address.Path = p.path
	}
	if p.address = address.String(); p.address == openAIAddress {
		p.api, p.quirks = responsesAPI, p.quirks|wire.CacheKey
	}
	return p, nil
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}
