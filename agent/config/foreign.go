package config

import "encoding/json"

// IsSetting reports whether a member of an editor's settings is ours, by its name and the
// shape of its value. {"python": "python3"} is ours, and {"python": {"analysis": {}}} another server's.
func IsSetting(name string, value json.RawMessage) bool {
	keys := keysOf(&Settings{})
	known, ok := match(name, namesOf(keys))
	if !ok {
		return fold(name) == "patchpal"
	}
	switch kind := findKey(keys, known).kind; value[0] {
	case '{':
		return kind > toolList && (kind != ruleSet || resemblesRules(value, findKey(keys, known).choices))
	case '[':
		return kind >= toolList
	}
	return true
}

// resemblesRules tells our rules from a linter's. A misspelt list counts as ours, so that it is reported.
func resemblesRules(value json.RawMessage, lists []string) bool {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(value, &members) // it was decoded as an object once already
	for name := range members {
		if _, ok := match(name, lists); ok || suggest(name, lists) != "" {
			return true
		}
	}
	return len(members) == 0
}
