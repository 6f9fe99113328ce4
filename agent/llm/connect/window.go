package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

// smallWindow is the least in which the tools, a file and a reply fit together.
const smallWindow = 16_000

// A windowAPI says how to ask a self-hosted server for the context window that it gives a model.
// That is a setting of the server, and often far below what the model can take.
type windowAPI struct {
	path         string
	models, name string // the answer's list, and the name in each entry; empty if it has one model
	window       string
	// load is a path that loads the model, when it is sent the model's name and loadFields. The window is known only then.
	load       string
	loadFields wire.Fields
	// expiry is the field that says when an entry will be unloaded. Models with the same weights share
	// one entry under the name that was loaded first, so the entry that expires last is the one just loaded.
	expiry    string
	truncates bool // the server cuts a prompt that is too long, and says nothing
	renders   bool // it can show what it would read of a prompt, without running the model
}

// queryWindow asks the service about a model whose window is not built in.
func (t *target) queryWindow(ctx context.Context, notice func(string)) (err error) {
	if t.selfHosted {
		t.window, err = t.selfHostedWindow(ctx, notice)
		return err
	}
	if t.modelInfo().window == 0 {
		models, _ := t.list(ctx) // many services have no list, and the request itself explains a bad key
		if i := slices.IndexFunc(models, func(l listing) bool { return l.name == t.model }); i >= 0 {
			t.listing = models[i]
		}
	}
	return ctx.Err()
}

// selfHostedWindow returns the window that the server gives the model, or 0 if it does
// not tell. An error means that asking again later may tell.
func (t target) selfHostedWindow(ctx context.Context, notice func(string)) (int, error) {
	g := t.windowAPI
	if g.path == "" || t.runsInOllamaCloud() {
		return 0, nil
	}
	root := strings.TrimSuffix(t.address, "/v1")
	answer, err := t.get(ctx, root+g.path)
	if _, noKey := errors.AsType[keyError](err); noKey || isRefused(err) {
		return 0, t.explain(err)
	}
	if g.load != "" && answer.Get(g.models).IsArray() {
		if t.windowIn(answer) == 0 {
			notice("Loading " + t.title())
		}
		// A model that is loaded already is loaded again, since another client may have chosen its window.
		body, err := wire.Marshal(wire.Extended{Value: wire.Fields{"model": t.model}, Extra: g.loadFields})
		if err != nil {
			return 0, err
		}
		if _, err := t.send(ctx, http.MethodPost, root+g.load, body, selfHostedStall); err != nil && ctx.Err() == nil {
			return 0, t.explain(err)
		}
		answer, _ = t.get(ctx, root+g.path)
	}
	window := cmp.Or(t.windowIn(answer), g.windowOfLatest(answer))
	if window > 0 && window < smallWindow {
		notice(fmt.Sprintf("%s has a context of only %d tokens, so it will soon forget what it has read. %s.", t.title(), window, t.raiseWindowAdvice()))
	}
	return window, ctx.Err()
}

func (t target) windowIn(answer gjson.Result) int {
	if t.windowAPI.models != "" {
		listed := answer.Get(t.windowAPI.models).Array()
		answer = gjson.Result{}
		for _, model := range listed {
			if name := model.Get(t.windowAPI.name).Str; strings.EqualFold(name, t.model) || strings.EqualFold(name, t.model+":latest") {
				answer = model
			}
		}
	}
	return max(0, int(answer.Get(t.windowAPI.window).Int()))
}

func (g windowAPI) windowOfLatest(answer gjson.Result) (window int) {
	if g.expiry == "" {
		return 0
	}
	var latest time.Time
	for _, model := range answer.Get(g.models).Array() {
		if expiry := model.Get(g.expiry).Time(); expiry.After(latest) {
			latest, window = expiry, max(0, int(model.Get(g.window).Int()))
		}
	}
	return window
}

// runsInOllamaCloud reports whether Ollama passes the model's requests on to its hosted service.
func (t target) runsInOllamaCloud() bool { return strings.HasSuffix(t.model, "cloud") }

func (t target) raiseWindowAdvice() string {
	return "Raise " + t.contextSetting + ", to 64000 if memory allows, and start patchpal again"
}
