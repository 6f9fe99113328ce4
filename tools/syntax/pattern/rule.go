package pattern

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/sparse"
)

// A rule is a set of conditions, all of which a node must meet.
type rule struct {
	goal      *goal
	kind      string
	regex     *regexp.Regexp
	all, any  []*rule
	not       *rule
	relations []*relation
}

// A relation asks for another node that meets a rule.
type relation struct {
	direction string
	rule      *rule
	field     string
	far       bool  // look beyond the nearest node
	stopAt    *rule // but not beyond one that meets this
}

const (
	inside   = "inside"
	has      = "has"
	precedes = "precedes"
	follows  = "follows"
)

// A ruleReader turns decoded YAML or JSON into rules.
type ruleReader struct {
	language *syntax.Language
	count    int
	path     []string // the keys that lead to the part being read; an error leaves them
}

// locate says where in the rule an error lies.
func (rr *ruleReader) locate(err error) error {
	const shown = 3 // keys at each end
	path := rr.path
	if len(path) == 0 || rr.count > MaxRules {
		return err
	}
	if len(path) > 2*shown+1 {
		path = slices.Concat(path[:shown], []string{"…"}, path[len(path)-shown:])
	}
	return fmt.Errorf("%s: %w", strings.Join(path, ": "), err)
}

func (rr *ruleReader) rule(value any) (*rule, error) {
	if rr.count++; rr.count > MaxRules {
		return nil, fmt.Errorf("the rule has over %d parts; split it into several searches", MaxRules)
	}
	keys, _ := value.(map[string]any)
	if len(keys) == 0 {
		return nil, errors.New(`a rule is an object such as {"kind": "…"} or {"pattern": "…"}`)
	}
	r := &rule{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		rr.path = append(rr.path, key)
		if err := rr.condition(r, key, keys[key]); err != nil {
			return nil, err
		}
		rr.path = rr.path[:len(rr.path)-1]
	}
	order := []string{inside, has, precedes, follows} // the first to bind a name decides
	slices.SortFunc(r.relations, func(a, b *relation) int {
		return slices.Index(order, a.direction) - slices.Index(order, b.direction)
	})
	return r, nil
}

func (rr *ruleReader) condition(r *rule, key string, value any) (err error) {
	switch key {
	case "pattern":
		var goals []*goal
		if goals, err = rr.goals(value); len(goals) == 1 {
			r.goal = goals[0]
		} else if err == nil {
			r.all = append(r.all, &rule{any: []*rule{{goal: goals[0]}, {goal: goals[1]}}})
		}
	case "kind":
		r.kind, err = rr.oneOf(value, "node kind", sparse.Kinds(rr.language))
	case "regex":
		var source string
		if source, err = asText(value); err == nil {
			r.regex, err = regexp.Compile(source)
		}
	case "all":
		r.all, err = rr.rules(value)
	case "any":
		r.any, err = rr.rules(value)
	case "not":
		r.not, err = rr.rule(value)
	case inside, has, precedes, follows:
		rel := &relation{direction: key}
		r.relations = append(r.relations, rel)
		err = rr.relation(rel, value)
	default:
		err = errors.New("no such key; a rule takes pattern, kind, regex, all, any, not, inside, has, precedes and follows, and the last four take stopBy and field")
	}
	return err
}

func (rr *ruleReader) rules(value any) ([]*rule, error) {
	items, _ := value.([]any)
	if len(items) == 0 {
		return nil, errors.New("must be a list of rules")
	}
	rules := make([]*rule, len(items))
	for i, item := range items {
		var err error
		if rules[i], err = rr.rule(item); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (rr *ruleReader) relation(rel *relation, value any) (err error) {
	keys, _ := value.(map[string]any)
	keys = maps.Clone(keys)
	switch stop := keys["stopBy"]; stop {
	case nil, "neighbor":
	case "end":
		rel.far = true
	default:
		if _, isRule := stop.(map[string]any); !isRule {
			return errors.New("stopBy is neighbor, end or a rule")
		}
		rr.path = append(rr.path, "stopBy")
		if rel.stopAt, err = rr.rule(stop); err != nil {
			return err
		}
		rr.path = rr.path[:len(rr.path)-1]
	}
	if field, given := keys["field"]; given {
		if rel.direction != inside && rel.direction != has {
			return errors.New("only inside and has take a field")
		}
		if rel.field, err = rr.oneOf(field, "field", sparse.Fields(rr.language)); err != nil {
			return err
		}
	}
	delete(keys, "stopBy")
	delete(keys, "field")
	rel.rule, err = rr.rule(keys)
	return err
}

func (rr *ruleReader) goals(value any) ([]*goal, error) {
	selector := ""
	if keys, ok := value.(map[string]any); ok {
		value = keys["context"]
		for key, v := range keys {
			var err error
			if key == "selector" {
				selector, err = rr.oneOf(v, "node kind", sparse.Kinds(rr.language))
			} else if key != "context" && (key != "strictness" || v != "smart") {
				err = errors.New("takes code, or an object with context and selector")
			}
			if err != nil {
				return nil, err
			}
		}
	}
	source, err := asText(value)
	if err != nil {
		return nil, err
	}
	return compileGoals(rr.language, source, selector)
}

// oneOf checks a name against the grammar's, and offers those that share a word with it.
func (rr *ruleReader) oneOf(value any, what string, known []string) (string, error) {
	name, err := asText(value)
	if err != nil || slices.Contains(known, name) {
		return name, err
	}
	var near []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(c rune) bool { return c < 'a' || c > 'z' }) {
		for _, k := range known {
			if strings.Contains(k, word[:min(len(word), 4)]) && !slices.Contains(near, k) {
				near = append(near, k)
			}
		}
	}
	if len(near) == 0 {
		near = known
	}
	return "", fmt.Errorf("%s has no %s %.60q; it has, among others: %s", rr.language.Name, what, name, strings.Join(near[:min(len(near), 15)], ", "))
}

func asText(value any) (string, error) {
	switch value.(type) {
	case nil, map[string]any, map[any]any, []any:
		return "", errors.New("must be text; in YAML, put it in quotes")
	}
	text := fmt.Sprint(value)
	if len(text) > MaxSourceBytes {
		return "", fmt.Errorf("is over %d bytes long", MaxSourceBytes)
	}
	return text, nil
}
