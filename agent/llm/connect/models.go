package connect

import (
	"slices"
	"strings"

	"patchpal-lsp/agent/llm/wire"
)

// A Price is in dollars for a million tokens. Cached and CacheWrite, if zero, are as Input.
type Price struct{ Input, Cached, CacheWrite, Output float64 }

// modelInfo is what is known of a model. A zero field is unknown.
type modelInfo struct {
	name   string
	window int // tokens of input
	price  Price
	// longPrompt is the size of a prompt past which input costs twice as much, and output half as much again.
	longPrompt int
}

// knownModels holds list prices of January 2027.
var knownModels = []modelInfo{
	{"claude-fable-5-2", 1_000_000, Price{8, 0.2, 10, 40}, 0},
	{"claude-fable-5-1", 1_000_000, Price{10, 0.25, 12.5, 50}, 0},
	{"claude-opus-5-6", 1_000_000, Price{}, 0},
	{"claude-opus-5-5", 1_000_000, Price{4, 0.2, 5, 20}, 0},
	{"claude-opus-5", 1_000_000, Price{5, 0.5, 6.25, 25}, 0},
	{"claude-opus-4-8", 1_000_000, Price{5, 0.5, 6.25, 25}, 0},
	{"claude-opus-4-7", 1_000_000, Price{5, 0.5, 6.25, 25}, 0},
	{"claude-opus-4-6", 1_000_000, Price{5, 0.5, 6.25, 25}, 0},
	{"claude-opus-4-5", 200_000, Price{5, 0.5, 6.25, 25}, 0},
	{"claude-sonnet-5-6", 1_000_000, Price{2, 0.1, 2.5, 10}, 0},
	{"claude-sonnet-5-5", 1_000_000, Price{2, 0.1, 2.5, 10}, 0},
	{"claude-sonnet-5", 1_000_000, Price{2, 0.2, 2.5, 10}, 0},
	{"claude-sonnet-4-6", 1_000_000, Price{3, 0.3, 3.75, 15}, 0},
	{"claude-sonnet-4-5", 200_000, Price{3, 0.3, 3.75, 15}, 0},
	{"claude-haiku-5-5", 1_000_000, Price{}, 0}, // its price tiers do not follow the rule of longPrompt
	{"claude-haiku-4-5", 200_000, Price{1, 0.1, 1.25, 5}, 0},

	{"gpt-6.2-sol", 922_000, Price{2, 0.1, 2.5, 10}, 272_000},
	{"gpt-6.1-sol", 922_000, Price{2, 0.1, 2.5, 10}, 272_000},
	{"gpt-6.1-terra", 922_000, Price{1, 0.05, 1.25, 5}, 272_000},
	{"gpt-6-astra", 922_000, Price{10, 1, 12.5, 50}, 272_000},
	{"gpt-6-sol", 922_000, Price{2, 0.2, 2.5, 10}, 272_000},
	{"gpt-6-luna", 922_000, Price{0.1, 0.01, 0.125, 0.5}, 272_000},
	{"gpt-5.6-sol", 922_000, Price{5, 0.5, 6.25, 30}, 272_000},
	{"gpt-5.5", 922_000, Price{5, 0.5, 0, 30}, 272_000},
	{"gpt-5.4", 922_000, Price{2.5, 0.25, 0, 15}, 272_000},
	{"gpt-5.4-mini", 272_000, Price{0.75, 0.075, 0, 4.5}, 0},
	{"gpt-5.3-codex", 272_000, Price{1.75, 0.175, 0, 14}, 0},
	{"gpt-5.2", 272_000, Price{1.75, 0.175, 0, 14}, 0},
	{"gpt-4.1", 1_047_576, Price{2, 0.5, 0, 8}, 0},
	{"gpt-4o", 128_000, Price{2.5, 1.25, 0, 10}, 0},
	{"gpt-4o-mini", 128_000, Price{0.15, 0.075, 0, 0.6}, 0},

	{"gemini-3.8-flash", 1_048_576, Price{0.75, 0.075, 0, 3.75}, 0},
	{"gemini-3.5-flash", 1_048_576, Price{1.5, 0.15, 0, 9}, 0},
	{"gemini-3.1-pro-preview", 1_048_576, Price{2, 0.2, 0, 12}, 200_000},
	{"gemini-flash-latest", 1_048_576, Price{}, 0}, // an alias has no price of its own
	{"gemini-pro-latest", 1_048_576, Price{}, 0},

	// Open models have a price only at one provider.
	{"deepseek/deepseek-flash", 1_000_000, Price{0.3, 0.006, 0, 1.2}, 0},
	{"deepseek/deepseek-v4-pro", 1_000_000, Price{1.32, 0.044, 0, 3.96}, 0},
	{"groq/openai/gpt-oss-120b", 131_072, Price{0.33, 0.165, 0, 0.71}, 0},
	{"mistral/mistral-medium-latest", 262_144, Price{}, 0},
}

// baseName is a model's name without a router's prefix or a snapshot's date.
func baseName(model string) string {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	if i := strings.LastIndex(name, "-20"); i > 0 && len(name)-i > len("20060102") && strings.Trim(name[i:], "-0123456789") == "" {
		name = name[:i]
	}
	if strings.HasPrefix(name, "claude-") {
		name = strings.ReplaceAll(name, ".", "-")
	}
	return name
}

func (t target) modelInfo() modelInfo {
	name, title := baseName(t.model), t.title()
	if i := slices.IndexFunc(knownModels, func(f modelInfo) bool { return f.name == name || f.name == title }); i >= 0 && !t.selfHosted {
		return knownModels[i]
	}
	return modelInfo{}
}

// maxOutput is the longest reply to ask Claude for; 0 for another model.
func (t target) maxOutput() int {
	if known := t.modelInfo(); strings.HasPrefix(known.name, "claude-") {
		return 64_000
	}
	return 0
}

// allQuirks adds to the provider's quirks those that follow a model to any provider.
func (t target) allQuirks() wire.Quirks {
	name, quirks := baseName(t.model), t.quirks&^wire.CacheMark
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case starts("claude-"):
		if t.quirks&wire.CacheMark != 0 { // among a router's models, only Claude needs cache marks
			quirks |= wire.CacheMark | wire.PlainIDs
		}
		if starts("claude-3") || containsAny(name+"$", "-4$", "-4-0", "-4-1", "-4-5") {
			quirks |= wire.ThinkingBudget
		} else if !strings.Contains(name, "-4-") {
			quirks |= wire.Reasons
		}
	case starts("gpt-3", "gpt-4", "chatgpt-"):
		quirks |= wire.NeverReasons
	case starts("gpt-5", "gpt-6", "o3", "o4") && !strings.Contains(name, "chat"):
		quirks |= wire.Reasons
	case containsAny(name, "mistral", "ministral", "devstral", "codestral", "magistral"):
		quirks |= wire.ShortIDs | wire.NoUserAfterTool | wire.Alternates
	}
	if t.selfHosted { // the chat templates of open models often require alternating roles
		quirks |= wire.Alternates
	}
	return quirks
}
