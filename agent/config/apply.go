package config

import (
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
)

func (k key) get() any      { return reflect.ValueOf(k.field).Elem().Interface() }
func (k key) set(value any) { reflect.ValueOf(k.field).Elem().Set(reflect.ValueOf(value)) }

// apply lays the present source's value for a key over the one in force.
func (l *loader) apply(k key, n node) {
	if s, ok := n.(string); ok && strings.TrimSpace(s) == "" {
		return // how an editor's settings form says "unset"
	}
	value, err := l.decode(k, n)
	if err != nil {
		l.reject(k, err)
		return
	}
	if l.untrusted && !same(value, k.get()) {
		permitted := k.tighten(value)
		if !same(permitted, value) {
			l.withhold(k.name)
		}
		value = permitted
	}
	changed := !same(value, k.get())
	if addsUp := k.kind == ruleSet || k.kind == hookSet; addsUp && l.Origins[k.name] != "default" {
		if changed {
			l.addOrigin(k.name)
		}
	} else if changed || !l.untrusted {
		l.Origins[k.name] = l.source
	}
	k.set(value)
}

func (l *loader) reject(k key, err error) {
	l.fail(k.name, err.Error())
	if k.strictest != nil {
		k.set(k.strictest)
		l.Origins[k.name] = l.source
	}
}

func same(a, b any) bool {
	if m := reflect.ValueOf(a); m.Kind() == reflect.Map && m.Len() == 0 {
		return reflect.ValueOf(b).Len() == 0
	}
	return reflect.DeepEqual(a, b)
}

// decode returns what the key would hold, and leaves the settings as they are.
// A bad entry of a list or an object is reported on its own; the others count.
func (l *loader) decode(k key, n node) (any, error) {
	switch k.kind {
	case toolList:
		return l.rules(k.name, n), nil
	case ruleSet:
		return l.ruleSet(k, n), nil
	case policySet:
		return l.policies(k, n), nil
	case variableSet:
		return entries(l, k.name, n, nil, l.Env, asVariable), nil
	case headerSet: // they replace those in force, which may be for another address
		return entries(l, k.name, n, nil, nil, l.header), nil
	case addressSet:
		return entries(l, k.name, n, k.choices, l.WebAddresses, asAddress), nil
	case priceSet:
		return entries(l, k.name, n, nil, l.Prices, l.price), nil
	case serverSet:
		return l.servers(k.name, n), nil
	case hookSet:
		return l.hooks(k.name, n), nil
	}
	value, err := k.scalar(n)
	if path, _ := value.(string); k.kind == program {
		// A name with no slash is looked up on the PATH.
		if path = l.expandHome(path); l.folder != "" && strings.ContainsAny(path, `/\`) && !filepath.IsAbs(path) {
			path = filepath.Join(l.folder, path)
		}
		value = path
	}
	return value, err
}

func (l *loader) expandHome(path string) string {
	if strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		return home(l.Getenv) + path[1:]
	}
	return path
}

// entries lays an object's members over a copy of base.
func entries[T any](l *loader, path string, n node, known []string, base map[string]T, read func(member) (T, error)) map[string]T {
	merged := maps.Clone(base)
	for _, m := range l.members(path, n, known) {
		value, err := read(m)
		if err != nil {
			l.fail(join(path, m.name), err.Error())
			delete(merged, m.name)
			continue
		}
		if merged == nil {
			merged = map[string]T{}
		}
		merged[m.name] = value
	}
	return merged
}

func asVariable(m member) (string, error) {
	if m.name == "" || strings.ContainsAny(m.name, "=\x00") {
		return "", errors.New("not a name that a variable can have")
	}
	return asWord(m.node)
}

func (l *loader) header(m member) (string, error) {
	value, err := asWord(m.node)
	var unset []string
	if value = l.expand(value, &unset); len(unset) > 0 && !l.untrusted {
		return "", errors.New("set the variable " + unset[0] + ", or give a default as in ${" + unset[0] + ":-value}")
	}
	return value, err
}

func asAddress(m member) (string, error) {
	value, err := key{kind: address}.scalar(m.node)
	s, _ := value.(string)
	return s, err
}

func asBool(m member) (bool, error) {
	value, err := key{kind: boolean}.scalar(m.node)
	return value == true, err
}

func asDollars(m member) (float64, error) {
	value, err := key{kind: dollars}.scalar(m.node)
	amount, _ := value.(float64)
	return amount, err
}

func (l *loader) price(m member) (Price, error) {
	given := entries(l, join("prices", m.name), m.node, []string{"input", "cached", "cacheWrite", "output"}, nil, asDollars)
	_, hasInput := given["input"]
	if _, hasOutput := given["output"]; !hasInput || !hasOutput {
		return Price{}, errors.New(`needs both "input" and "output", in dollars for a million tokens`)
	}
	// Tokens with no price of their own are not free.
	all := map[string]float64{"cached": given["input"], "cacheWrite": given["input"]}
	maps.Copy(all, given)
	return Price{Input: all["input"], Cached: all["cached"], CacheWrite: all["cacheWrite"], Output: all["output"]}, nil
}
