package connect

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

const (
	listTimeout  = 3 * time.Second
	maxListBytes = 8 << 20
)

// Suggestions lists model names for a picker: the default of each provider
// whose key is set, the models that Ollama has, and local.
func Suggestions(ctx context.Context, o Options) []string {
	o = o.withDefaults()
	var names []string
	for _, p := range providers {
		if key, _ := p.key(o.Getenv); key != "" && p.model != "" {
			names = append(names, o.listed(p.name+"/"+p.model))
		}
	}
	ollama, _ := providerNamed("ollama")
	if t, err := locate(Options{Getenv: o.Getenv}, ollama); err == nil {
		models, _ := t.list(ctx) // most users run none
		for _, model := range models {
			names = append(names, o.listed("ollama/"+model))
		}
	}
	return append(names, o.listed("local"))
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

// list asks the server for its models, the likeliest to code first.
func (t target) list(ctx context.Context) ([]string, error) {
	var listed gjson.Result
	if t.name == "ollama" {
		answer, err := t.get(ctx, strings.TrimSuffix(t.address, "/v1")+"/api/tags")
		if err != nil {
			return nil, err
		}
		listed = answer.Get("models.#.name")
	} else {
		answer, err := t.get(ctx, t.address+"/models")
		if err != nil {
			return nil, err
		}
		listed = answer.Get("data.#.id")
	}
	var coders, others []string
	for _, model := range listed.Array() {
		switch name := strings.ToLower(model.Str); {
		case name == "" || containsAny(name, "embed", "rerank", "minilm", "bge-"):
		case containsAny(name, "coder", "devstral", "gpt-oss", "qwen3"):
			coders = append(coders, model.Str)
		default:
			others = append(others, model.Str)
		}
	}
	return slices.Concat(coders, others), nil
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
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Close = true
	response, err := wire.NewClient().Do(request)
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
