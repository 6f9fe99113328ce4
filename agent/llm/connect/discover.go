package connect

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

const (
	listTimeout  = 3 * time.Second
	maxListBytes = 8 << 20
)

// Suggestions lists model names for a picker: the models of the service that the settings name
// and of the chosen one, the default of each provider whose key is set, the models that Ollama has, and local.
func Suggestions(ctx context.Context, o Options) []string {
	o = o.withDefaults()
	var defaults []string
	for _, p := range providers {
		if key, _ := p.key(o.Getenv); key != "" && p.model != "" {
			defaults = append(defaults, o.listed(p.name+"/"+p.model))
		}
	}
	configured, ollama := o, Options{Getenv: o.Getenv, Model: "ollama"}
	configured.Choice = ""
	if _, address := splitAddress(o.Model); address != "" && o.BaseURL != "" {
		configured.Model = "" // so that the models at baseURL are still listed
	}
	var lists [3][]string
	var asking sync.WaitGroup
	asked := map[string]bool{"": true, ownServer: true}
	for i, service := range [...]Options{configured, o, ollama} {
		service, err := service.forChoice()
		if address := service.address(); err == nil && !asked[address] {
			asked[address] = true
			asking.Go(func() {
				lists[i] = service.modelNames(ctx)
				for j, name := range lists[i] {
					if service.BaseURL == "" {
						lists[i][j] = o.listed(name)
					}
				}
			})
		}
	}
	asking.Wait()
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(defaults, lists[0], lists[1], lists[2], []string{o.listed("local")}), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || strings.HasSuffix(name, "@") // a provider whose address is not set
	})
}

// modelNames returns the models of the service that the options lead to. It has none if it does not answer.
func (o Options) modelNames(ctx context.Context) []string {
	p, _, err := chooseProvider(o)
	if err != nil {
		return nil
	}
	t, err := locate(o, p)
	if err != nil {
		return nil
	}
	defer t.closeConnections()
	models, _ := t.list(ctx)
	return t.titles(models)
}

func (t target) titles(models []listing) (titles []string) {
	for _, model := range models {
		t.model = model.name
		titles = append(titles, t.title())
	}
	return titles
}

// ollamaAddress reads OLLAMA_HOST as Ollama does: scheme, host and port are all optional.
func ollamaAddress(host string) string {
	host = strings.Trim(strings.TrimSpace(host), `"'`)
	bare := !strings.Contains(host, "://")
	if bare {
		if strings.Count(host, ":") > 1 && net.ParseIP(host) != nil {
			host = "[" + host + "]"
		}
		host = "http://" + host
	}
	address, err := url.Parse(host)
	if err != nil {
		return host
	}
	name, port := address.Hostname(), address.Port()
	if name == "" || net.ParseIP(name).IsUnspecified() { // where it listens, not where it is reached
		name = "127.0.0.1"
	}
	if bare {
		port = cmp.Or(port, ollamaPort)
	}
	address.Host = strings.TrimSuffix(net.JoinHostPort(name, port), ":")
	return address.String()
}

// A listing is what a service's list says of one model.
type listing struct {
	name   string
	window int    // 0 if it does not say
	price  *Price // nil if it does not say
}

// list asks the service for the models that can chat, the likeliest to code first.
func (t target) list(ctx context.Context) ([]listing, error) {
	address, list, id := t.address+"/models", "data", "id"
	switch {
	case t.transport != nil: // a cloud lists its models through another service
		return nil, nil
	case t.name == "ollama":
		address, list, id = strings.TrimSuffix(t.address, "/v1")+"/api/tags", "models", "name"
	case t.address == anthropicAddress:
		address += "?limit=1000"
	}
	answer, err := t.get(ctx, address)
	if !answer.IsArray() { // Together's is a bare array
		answer = answer.Get(list)
	}
	var coders, others []listing
	for _, entry := range answer.Array() {
		model := parseListing(entry, id)
		if t.name == "gemini" {
			model.name = strings.TrimPrefix(model.name, "models/")
		}
		switch name := strings.ToLower(model.name); {
		case name == "" || addressSuffix.MatchString(name):
		case containsAny(name, "embed", "rerank", "minilm", "bge-", "whisper", "tts", "transcribe", "dall-e", "-image", "imagen", "moderation", "realtime"):
		case containsAny(name, "coder", "devstral", "gpt-oss", "qwen3"):
			coders = append(coders, model)
		default:
			others = append(others, model)
		}
	}
	return slices.Concat(coders, others), err
}

func parseListing(entry gjson.Result, id string) listing {
	model := listing{name: entry.Get(id).Str}
	// The names of Anthropic, OpenRouter, Groq, Mistral, vLLM and llama.cpp.
	for _, field := range [...]string{"max_input_tokens", "context_length", "context_window", "max_context_length", "max_model_len", "meta.n_ctx"} {
		model.window = cmp.Or(model.window, max(0, int(entry.Get(field).Int())))
	}
	// OpenRouter's prices are strings, in dollars for one token, and negative for a model that it picks.
	perMillion := func(field string) float64 { return 1e6 * entry.Get("pricing."+field).Float() }
	if entry.Get("pricing.prompt").Type == gjson.String && perMillion("prompt") >= 0 {
		model.price = &Price{perMillion("prompt"), perMillion("input_cache_read"), perMillion("input_cache_write"), perMillion("completion")}
	}
	return model
}

func (t target) get(ctx context.Context, address string) (gjson.Result, error) {
	return t.send(ctx, http.MethodGet, address, nil, listTimeout)
}

func (t target) send(ctx context.Context, method, address string, body []byte, limit time.Duration) (gjson.Result, error) {
	key, err := t.key.get(ctx)
	if err != nil {
		return gjson.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	if t.api == messagesAPI {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if key != "" && t.api == messagesAPI && t.quirks&wire.BearerKey == 0 {
		request.Header.Set("X-Api-Key", key)
	} else if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, t.headers)
	response, err := t.client.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return gjson.Result{}, wire.ResponseError(response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes))
	return gjson.ParseBytes(answer), err
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
