package config

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Describe lists the settings in force, one a line, each with its origin. It
// leaves out all that could be a secret, so the list is safe to paste in a report.
// Problems and Withheld are the caller's to show.
func (l Loaded) Describe() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(name, value, origin string) {
		fmt.Fprintf(table, "%s\t%s  (%s)\n", name, printable(value), printable(origin))
	}
	for _, k := range keysOf(&l.Settings) {
		if value := k.show(); value != "" {
			row(k.name, value, l.Origins[k.name])
		}
	}
	if len(l.ExtraTools) > 0 {
		row("added tools", strings.Join(l.ExtraTools, ", "), "--tools")
	}
	if l.OpenAIBaseURL != "" {
		row("OpenAI address", showAddress(l.OpenAIBaseURL, true), "OPENAI_BASE_URL")
	}
	if l.Key != "" {
		row("API key", "set", "PATCHPAL_API_KEY")
	}
	table.Flush()
	return out.String()
}

// show words a key's value, or returns "" if it is unset.
func (k key) show() string {
	switch value := k.get().(type) {
	case string:
		switch {
		case value == "":
		case k.kind == address:
			return showAddress(value, true)
		case k.name == "apiKeyCommand" || k.name == "shellWrapper":
			return showCommand(value)
		}
		return value
	case int64:
		return showSize(value)
	case []string:
		if value != nil && len(value) == 0 {
			return "none"
		}
		return strings.Join(value, ", ")
	case Rules:
		lists := map[string][]string{"allow": value.Allow, "ask": value.Ask, "deny": value.Deny}
		maps.DeleteFunc(lists, func(_ string, rules []string) bool { return len(rules) == 0 })
		return showEntries(lists, func(rules []string) string { return strings.Join(rules, ", ") })
	case []Hook:
		return showHooks(value)
	case map[string]bool:
		return showEntries(value, func(on bool) string { return fmt.Sprint(on) })
	case map[string]Price:
		return showEntries(value, func(p Price) string { return fmt.Sprintf("$%g in, $%g out", p.Input, p.Output) })
	case map[string]MCPServer:
		return showEntries(value, func(s MCPServer) string {
			if s.URL != "" {
				return showAddress(s.URL, false) // some services put the token in the path
			}
			return showCommand(s.Command)
		})
	case map[string]string:
		if k.kind == addressSet {
			return showEntries(value, func(a string) string { return showAddress(a, true) })
		}
		return showEntries(value, func(string) string { return "set" })
	default:
		if value == 0 || value == 0.0 {
			return ""
		}
		return fmt.Sprint(value)
	}
}

func showEntries[T any](entries map[string]T, show func(T) string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, name+": "+show(entries[name]))
	}
	return strings.Join(parts, "; ")
}

func showAddress(address string, withPath bool) string {
	if checkAddress(address) != nil {
		return "not an http or https address"
	}
	u, _ := url.Parse(address)
	if !withPath {
		u.Path = ""
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// showCommand names only the program, since an argument may be a key.
func showCommand(command string) string {
	program, _, hasArguments := strings.Cut(command, " ")
	switch {
	case strings.ContainsAny(program, "=<\t\n"):
		return "set"
	case hasArguments:
		return program + " ..."
	}
	return program
}

func showSize(bytes int64) string {
	switch {
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%dMB", bytes>>20)
	case bytes%(1<<10) == 0:
		return fmt.Sprintf("%dKB", bytes>>10)
	}
	return fmt.Sprint(bytes)
}

// printable keeps text from a file on its line, and out of a terminal's controls.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
