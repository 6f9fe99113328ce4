package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

// smallWindow is the least in which the tools, a file and a reply fit together.
const smallWindow = 16_000

// A gauge says how a self-hosted server tells the window that it gives a model.
// That is a setting of the server, and often far below what the model can take.
type gauge struct {
	path         string
	models, name string // the answer's list, and the name in each entry; empty if it has one model
	window       string
	// load is a path that loads the model, when sent loadMembers. Only then is its window settled.
	load, loadMembers string
	// expiry says when an entry will be unloaded. Models of the same weights share
	// one entry, under the name that came first, and loading renews it.
	expiry  string
	cuts    bool // the server cuts a prompt that is too long, and says nothing
	renders bool // it can show what it would read of a prompt, without running the model
}

// measure returns the window that the server gives the model, or 0 if it does
// not tell. An error means that asking again later may tell.
func (t target) measure(ctx context.Context, notice func(string)) (int, error) {
	g := t.gauge
	if g.path == "" || t.relayed() {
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
		// Even if it is loaded: another client may have chosen that window.
		body := wire.JSON(`{"model":`).String(t.model).Raw(g.loadMembers).Raw("}")
		if _, err := t.send(ctx, http.MethodPost, root+g.load, body, selfHostedStall); err != nil && ctx.Err() == nil {
			return 0, t.explain(err)
		}
		answer, _ = t.get(ctx, root+g.path)
	}
	window := cmp.Or(t.windowIn(answer), g.windowOfLatest(answer))
	if window > 0 && window < smallWindow {
		notice(fmt.Sprintf("%s has a context of only %d tokens, so it will soon forget what it has read. %s.", t.title(), window, t.widen()))
	}
	return window, ctx.Err()
}

func (t target) windowIn(answer gjson.Result) int {
	if t.gauge.models != "" {
		listed := answer.Get(t.gauge.models).Array()
		answer = gjson.Result{}
		for _, model := range listed {
			if name := model.Get(t.gauge.name).Str; strings.EqualFold(name, t.model) || strings.EqualFold(name, t.model+":latest") {
				answer = model
			}
		}
	}
	return max(0, int(answer.Get(t.gauge.window).Int()))
}

func (g gauge) windowOfLatest(answer gjson.Result) (window int) {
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

// relayed reports whether Ollama passes the model's requests on to its hosted service.
func (t target) relayed() bool { return strings.HasSuffix(t.model, "cloud") }

func (t target) widen() string {
	return "Raise " + t.contextSetting + ", to 64000 if memory allows, and start patchpal again"
}
