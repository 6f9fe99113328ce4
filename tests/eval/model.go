package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/llm/connect"
)

// standInKey is all that an agent and its commands can learn of the key.
const standInKey = "key-added-outside"

// A model is the one that the user's settings and variables name.
type model struct {
	*connect.Model
	address *url.URL
	key     string
	id      string // its name at the service
	effort  string
}

func openModel(ctx context.Context, name, baseURL string) (*model, error) {
	s := config.Load(config.Sources{Flags: config.Flags{Model: name}})
	baseURL = cmp.Or(baseURL, s.BaseURL)
	// The product gives such a server a key that it tells nobody.
	if lower := strings.ToLower(s.Model); baseURL == "" && (strings.HasPrefix(lower+"/", "local/") || path.Ext(lower) == ".gguf") {
		return nil, errors.New("start llama-server yourself, with --jinja, and set PATCHPAL_BASE_URL to its address")
	}
	opened, err := connect.Open(ctx, connect.Options{
		Model: s.Model, BaseURL: baseURL, OpenAIBaseURL: s.OpenAIBaseURL, API: s.API, Key: s.Key, ContextWindow: s.ContextWindow,
	})
	if err != nil {
		return nil, fmt.Errorf("%w (the eval does not run apiKeyCommand)", err)
	}
	m := &model{Model: opened, key: os.Getenv(opened.KeySource), id: opened.Name, effort: s.ReasoningEffort}
	if _, id, named := strings.Cut(m.Name, "/"); named && baseURL == "" {
		m.id = id
	}
	m.address, err = url.Parse(opened.Address)
	return m, err
}

// inside is the model's address for a confined agent.
func (m *model) inside() string { return "http://" + relayHost + m.address.Path }

// serve passes requests for an answer, and no others, from a socket to the model.
func (m *model) serve(socket string, limits *meter) (stop func(), err error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	// llama-server closes a connection after a reply. A request that reused it would fail, and its retry cost a step.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	proxy := &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: m.address.Scheme, Host: m.address.Host})
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key"} {
			if value := r.Out.Header.Get(name); value != "" && m.key != "" {
				r.Out.Header.Set(name, strings.Replace(value, standInKey, m.key, 1))
			} else {
				r.Out.Header.Del(name)
			}
		}
	}}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route, below := strings.CutPrefix(path.Clean(r.URL.Path), m.address.Path)
		if r.Method != http.MethodPost || !below || !slices.Contains([]string{"/chat/completions", "/responses", "/messages", "/v1/messages"}, route) {
			http.NotFound(w, r)
			return
		}
		if !limits.admit(r, route) {
			http.Error(w, "the attempt is over", http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	})}
	done := make(chan error)
	go func() { done <- server.Serve(listener) }()
	return func() { server.Close(); <-done }, nil
}
