package connect

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// ownServer stands for the address of the llama-server that we start, whose port changes each time.
const ownServer = "this-machine"

// addressSuffix ends a name that says where its model is, as in ollama/qwen3@http://127.0.0.1:11434/v1.
var addressSuffix = regexp.MustCompile(`@(https?://\S+|` + ownServer + `)$`)

func splitAddress(name string) (model, address string) {
	name = strings.TrimSpace(name)
	suffix := addressSuffix.FindString(name)
	return strings.TrimSuffix(name, suffix), withoutRoute(strings.TrimPrefix(suffix, "@"))
}

// forChoice returns the options with the chosen model as Model, and without
// the settings that were meant for another service.
//
// An address in a name only selects between baseURL and the provider's own
// address. It never adds a place to which a conversation or a key may go.
func (o Options) forChoice() (Options, error) {
	chosen, configured := o, o
	var address, configuredAddress string
	configured.Model, configuredAddress = splitAddress(o.Model)
	chosen.Model, address = splitAddress(cmp.Or(strings.TrimSpace(o.Choice), o.Model))
	if address != "" && chosen.address() != address {
		if chosen.BaseURL = ""; chosen.address() != address {
			return o, fmt.Errorf("%s is at %s, which the settings do not name; set baseURL to that address", chosen.Model, withoutCredentials(address))
		}
	}

	sameService := chosen.address() == configured.address()
	if configuredAddress != "" && o.BaseURL == "" {
		// An editor has saved a listed choice over the model that the key was for.
		sameService = sameService && address == ""
	}
	if configured.Model == "" && configured.BaseURL == "" {
		// The settings name no service, so their key is for one that has no other.
		// Ollama is offered merely because it runs, and never gets that key.
		p, _, _ := chooseProvider(chosen)
		ownKey, _ := p.key(o.Getenv)
		if p.name == "ollama" || ownKey != "" && !sameService {
			chosen.Key, chosen.KeyCommand, chosen.Headers = "", "", nil
		}
	} else if !sameService {
		chosen.Key, chosen.KeyCommand, chosen.API, chosen.Headers = "", "", "", nil
		chosen.otherService = true
	}
	return chosen, nil
}

// Name returns the model's name as far as it is known before Open, or "" if none is named.
func (o Options) Name() string {
	chosen, err := o.withDefaults().forChoice()
	if err != nil || chosen.otherService {
		return cmp.Or(o.Choice, o.Model)
	}
	return chosen.Model
}

// address returns where requests for Model would go, without credentials, or "" if the options are wrong.
func (o Options) address() string {
	if _, ok := localSource(o); ok {
		return ownServer
	}
	p, _, err := chooseProvider(o)
	if err == nil {
		p, err = withAddress(o, p)
	}
	if err != nil {
		return ""
	}
	return withoutCredentials(p.address)
}

// hasServiceSettings reports whether the settings hold something that is meant for one service only.
func (o Options) hasServiceSettings() bool {
	return o.BaseURL+o.Key+o.KeyCommand+o.API != "" || len(o.Headers) > 0
}

// listed returns the name under which a provider's own model is offered. It carries the
// provider's address if the settings' address or key would otherwise be applied to it.
func (o Options) listed(name string) string {
	own := o
	own.Model, own.BaseURL = name, ""
	redirected := own
	redirected.BaseURL = o.BaseURL
	if o.hasServiceSettings() && (own.address() != o.address() || own.address() != redirected.address()) {
		return name + "@" + own.address()
	}
	return name
}
