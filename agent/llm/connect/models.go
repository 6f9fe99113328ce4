package connect

import (
	"regexp"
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

	{"grok-4.7", 500_000, Price{}, 0}, // xAI reports the cost of each request

	// Open models have a price only at one provider.
	{"deepseek/deepseek-flash", 1_000_000, Price{0.3, 0.006, 0, 1.2}, 0},
	{"deepseek/deepseek-v4-pro", 1_000_000, Price{1.32, 0.044, 0, 3.96}, 0},
	{"groq/openai/gpt-oss-120b", 131_072, Price{0.33, 0.165, 0, 0.71}, 0},
	{"mistral/mistral-medium-latest", 262_144, Price{}, 0},
}

// familyWindows are for models that are not in knownModels. The first prefix that matches counts.
var familyWindows = []struct {
	prefix string
	window int
}{
	{"claude-fable-", 1_000_000}, {"claude-opus-5", 1_000_000}, {"claude-sonnet-5", 1_000_000}, {"claude-haiku-5", 1_000_000}, {"claude-", 200_000},
	{"gpt-6", 922_000}, {"gpt-5", 272_000}, {"gpt-4.1", 1_047_576}, {"o3", 200_000}, {"o4", 200_000},
	{"gemini-", 1_048_576}, {"grok-4", 256_000}, {"deepseek-v4", 1_000_000},
}

// snapshotSuffix matches a date and Bedrock's version, as in -20250929-v1:0 or @20250929.
var snapshotSuffix = regexp.MustCompile(`([-@]20\d\d-?\d\d-?\d\d)?(-v\d(:\d)?)?$`)

// baseName is a model's name without a router's or a cloud's prefix, and without a snapshot's date.
func baseName(model string) string {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	name = snapshotSuffix.ReplaceAllString(name, "")
	if i := strings.Index(name, "claude-"); i >= 0 {
		name = strings.ReplaceAll(name[i:], ".", "-")
	}
	return name
}

func (t target) familyWindow() int {
	name := baseName(t.model)
	for _, family := range familyWindows {
		// OpenAI's chat variants, and a model on the user's own server, have less than their family.
		if strings.HasPrefix(name, family.prefix) && !strings.Contains(name, "chat") && !t.selfHosted {
			return family.window
		}
	}
	return 0
}

func (t target) modelInfo() modelInfo {
	name, title := baseName(t.model), t.title()
	if i := slices.IndexFunc(knownModels, func(f modelInfo) bool { return f.name == name || f.name == title }); i >= 0 && !t.selfHosted {
		return knownModels[i]
	}
	return modelInfo{}
}

// allQuirks adds to the provider's quirks those that follow a model to any provider.
func (t target) allQuirks(api string) wire.Quirks {
	name, quirks := baseName(t.model), t.quirks
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	// A gateway may call Claude by an alias, such as team-sonnet.
	isClaude := (containsAny(name, "claude", "sonnet", "opus", "haiku") || t.transport != nil && api == messagesAPI) && !t.selfHosted
	switch {
	case api == messagesAPI && (t.address == anthropicAddress || !isClaude):
		quirks |= wire.AutoCache
	case isClaude && api != responsesAPI:
		quirks |= wire.CacheMark | wire.PlainIDs
	}
	if isClaude && api == messagesAPI && t.name != "bedrock" {
		quirks |= wire.EagerInput
	}
	if starts("gpt-5", "gpt-6", "o1", "o3", "o4") {
		quirks |= wire.CompletionTokens
	}
	switch {
	case starts("claude-"):
		if t.modelInfo().name != "" {
			quirks |= wire.LongOutput
		}
		if starts("claude-3") || containsAny(name+"$", "-4$", "-4-0", "-4-1", "-4-5") {
			quirks |= wire.ThinkingBudget
		} else if !strings.Contains(name, "-4-") {
			quirks |= wire.Reasons
		}
	case starts("gpt-3", "gpt-4", "chatgpt-"):
		quirks |= wire.NeverReasons
	case starts("gpt-5", "gpt-6", "o3", "o4") && !strings.Contains(name, "chat"):
		quirks |= wire.Reasons | wire.ReasoningSummary
	case containsAny(name, "mistral", "ministral", "devstral", "codestral", "magistral"):
		quirks |= wire.ShortIDs | wire.NoUserAfterTool | wire.Alternates
	}
	if t.selfHosted { // the chat templates of open models often require alternating roles
		quirks |= wire.Alternates
	}
	return quirks
}
