package mcpservers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/tools"
)

// OpenAI takes at most 128 tools. These two counts, with every built-in tool, stay below that.
const (
	maxStanding      = 30       // MCP tools that ride in every request
	maxStandingBytes = 24 << 10 // of their descriptions and schemas, or about 6,000 tokens
	maxLoaded        = 50       // MCP tools that the model has loaded; the longest unused one goes first

	maxFound       = 5       // tools that one search loads
	maxListedBytes = 8 << 10 // of the names in the description of load_tools
)

// loadedMark starts a result of load_tools. The history is thus the only record of
// what is loaded, which holds for a subagent and for a resumed conversation too.
const loadedMark = "Loaded: "

// Defer marks the MCP tools of a set that the model must load before it is shown
// them, and adds the tool load_tools if there are any. Small servers keep theirs.
func Defer(set project.Toolset, history []*llm.Message) project.Toolset {
	large := largeServers(set)
	if len(large) == 0 {
		return set
	}
	var onDemand []*tools.Tool
	for _, o := range set {
		if large[o.Server] {
			onDemand = append(onDemand, o.Tool)
		}
	}
	loaded := loadedNames(history)
	for i, o := range set {
		set[i].Deferred = large[o.Server] && !loaded[o.Name]
	}
	loader := tools.Define("load_tools", tools.Arranges,
		"Load MCP tools, so that you can call them in your next reply. Give their names, or words to search their descriptions for.\n"+listing(onDemand),
		func(_ context.Context, _ *tools.Env, args loadArgs) (tools.Plan, error) {
			return planLoad(onDemand, args)
		})
	return append(set, project.Offer{As: loader.Name, Tool: loader})
}

// largeServers returns the servers whose tools do not fit beside those of the smaller ones.
func largeServers(set project.Toolset) map[string]bool {
	counts, sizes := map[string]int{}, map[string]int{}
	for _, o := range set {
		if o.Server != "" {
			counts[o.Server]++
			sizes[o.Server] += len(o.Name) + len(o.Description) + len(o.Schema())
		}
	}
	large, count, size := map[string]bool{}, 0, 0
	for _, server := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], strings.Compare(a, b)) }) {
		if count+counts[server] > maxStanding || size+sizes[server] > maxStandingBytes {
			large[server] = true
		} else {
			count, size = count+counts[server], size+sizes[server]
		}
	}
	return large
}

// loadedNames returns the MCP tools that were loaded or called most recently.
func loadedNames(history []*llm.Message) map[string]bool {
	loaded := map[string]bool{}
	for _, m := range slices.Backward(history) {
		var names []string
		if list, ok := strings.CutPrefix(m.Text, loadedMark); ok && m.Role == llm.Tool {
			list, _, _ = strings.Cut(list, "\n")
			names = strings.Fields(list)
		}
		for _, call := range m.Calls {
			names = append(names, call.Name)
		}
		for _, name := range names {
			if len(loaded) < maxLoaded && tools.IsMCP(name) {
				loaded[name] = true
			}
		}
	}
	return loaded
}

// listing names the tools server by server, or only counts those of a server with very many.
func listing(list []*tools.Tool) string {
	byServer := map[string][]string{}
	for _, tool := range list {
		prefix := tools.MCPName(tool.Server, "")
		byServer[prefix] = append(byServer[prefix], strings.TrimPrefix(tool.Name, prefix))
	}
	var lines []string
	for _, prefix := range slices.Sorted(maps.Keys(byServer)) {
		names := strings.Join(byServer[prefix], " ")
		if len(names) > maxListedBytes/len(byServer) {
			names = fmt.Sprintf("%d tools; search for them", len(byServer[prefix]))
		}
		lines = append(lines, prefix+"*: "+names)
	}
	return strings.Join(lines, "\n")
}

type loadArgs struct {
	Names []string `json:"names,omitempty"`
	Query string   `json:"query,omitempty"`
}

func planLoad(list []*tools.Tool, args loadArgs) (tools.Plan, error) {
	found := slices.DeleteFunc(slices.Clone(list), func(tool *tools.Tool) bool {
		return !slices.ContainsFunc(args.Names, func(name string) bool { return tool.Name == name || tool.Name == tools.MCPName(tool.Server, name) })
	})
	if len(found) > maxLoaded {
		return tools.Plan{}, fmt.Errorf("at most %d tools can be loaded; name those that you need now", maxLoaded)
	}
	query := args.Query
	if len(found) == 0 { // the names may be guesses
		query += " " + strings.Join(args.Names, " ")
	}
	matches := slices.DeleteFunc(search(list, query), func(tool *tools.Tool) bool { return slices.Contains(found, tool) })
	best := min(len(matches), maxFound, maxLoaded-len(found))
	if found = append(found, matches[:best]...); len(found) == 0 {
		return tools.Plan{}, errors.New("no tool matches; give names from this tool's description, or other words")
	}
	text := loadedMark + namesOf(found)
	if others := matches[best:min(len(matches), best+20)]; len(others) > 0 {
		text += "\nThese also match, and are not loaded: " + namesOf(others)
	}
	// The result is the only record of which MCP tools the model is offered.
	return tools.Answer("Load "+namesOf(found), tools.Result{Text: text, Lasting: true}), nil
}

func namesOf(list []*tools.Tool) string {
	names := make([]string, len(list))
	for i, tool := range list {
		names[i] = tool.Name
	}
	return strings.Join(names, " ")
}

// search returns the tools that hold any word of the query, best first. A word
// counts more in a name than in a description, and less the more tools hold it.
func search(list []*tools.Tool, query string) []*tools.Tool {
	const maxWords = 20
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	scores := map[*tools.Tool]float64{}
	for _, word := range words[:min(len(words), maxWords)] {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s") // "issues" finds get_issue
		}
		hits := map[*tools.Tool]float64{}
		for _, tool := range list {
			if strings.Contains(strings.ToLower(tool.Name), word) {
				hits[tool] = 3
			} else if strings.Contains(strings.ToLower(tool.Description), word) {
				hits[tool] = 1
			}
		}
		for tool, weight := range hits {
			scores[tool] += weight * math.Log1p(float64(len(list))/float64(len(hits)))
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b *tools.Tool) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name))
	})
}
