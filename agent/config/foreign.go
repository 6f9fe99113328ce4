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
		return kind > toolList
	case '[':
		return kind >= toolList
	}
	return true
}
