package config

import "slices"

// A kind says how a key's value is written.
type kind int

const (
	text kind = iota
	program
	address
	choice
	boolean
	count
	dollars
	seconds
	size
	toolList // the kinds above are scalars, and those below are objects
	policySet
	ruleSet
	variableSet
	headerSet
	addressSet
	priceSet
	serverSet
	hookSet
)

// A key is one setting. The loader, Describe, the schema and the manual all read this table.
type key struct {
	name     string
	kind     kind
	field    any // points into a Settings
	variable string
	choices  []string
	// strictest stands in for a bad value, so that a typo leaves nothing looser in force.
	strictest any
	untrusted leeway
	about     string
}

func defaults() Settings {
	return Settings{
		OtherAgents: true, DropOldOutput: true, MaxSteps: 100, Mode: "ask", Profile: "default", OutsideWorkspace: "ask", Sandbox: "auto",
		ShellTimeout: 120, Web: true, MaxFileSize: 500 << 10, MaxImageSize: 10 << 20,
	}
}

func keysOf(s *Settings) []key {
	return []key{
		{name: "model", field: &s.Model, variable: "PATCHPAL_MODEL",
			about: "`provider/model`. Unset: the first provider whose key is set, else a running Ollama"},
		{name: "baseURL", kind: address, field: &s.BaseURL, variable: "PATCHPAL_BASE_URL",
			about: "The model service's address. With it any model name works, and no key is needed"},
		{name: "apiKeyCommand", field: &s.APIKeyCommand,
			about: "A command that prints the API key"},
		{name: "headers", kind: headerSet, field: &s.Headers,
			about: "HTTP headers for the model service, by name. `${NAME}` in a value is that environment variable"},
		{name: "api", kind: choice, field: &s.API, variable: "PATCHPAL_API", choices: []string{"chat", "responses", "messages"},
			about: "The wire format. Unset: the provider's own"},
		{name: "reasoningEffort", kind: choice, field: &s.ReasoningEffort, variable: "PATCHPAL_REASONING_EFFORT",
			choices: []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
			about:   "How long the model thinks. Not every model takes every level"},
		{name: "contextWindow", kind: count, field: &s.ContextWindow, variable: "PATCHPAL_CONTEXT_LIMIT",
			about: "The window in tokens. Unset or 0: by model"},
		{name: "dropOldOutput", kind: boolean, field: &s.DropOldOutput, variable: "PATCHPAL_DROP_OLD_OUTPUT",
			about: "Past about 50,000 tokens, leaves old tool calls and their output out of requests, to save money"},
		{name: "maxOutputTokens", kind: count, field: &s.MaxOutputTokens, variable: "PATCHPAL_MAX_OUTPUT_TOKENS",
			about: "The longest reply to ask for, in tokens. Unset or 0: by model"},
		{name: "prices", kind: priceSet, field: &s.Prices,
			about: "By model, dollars for a million tokens: `input`, `output`, and optionally `cached` and `cacheWrite`"},
		{name: "maxSteps", kind: count, field: &s.MaxSteps, variable: "PATCHPAL_MAX_ITERATIONS", untrusted: lower,
			about: "Model requests in a turn"},
		{name: "maxCost", kind: dollars, field: &s.MaxCost, variable: "PATCHPAL_MAX_COST", untrusted: lower,
			about: "Dollars in a turn. Unset or 0: no limit"},

		{name: "mode", kind: choice, field: &s.Mode, variable: "PATCHPAL_MODE",
			choices: []string{"plan", "ask", "auto-edit", "yolo"}, strictest: "plan", untrusted: earlier,
			about: "What runs unasked"},
		{name: "profile", kind: choice, field: &s.Profile, variable: "PATCHPAL_PROFILE",
			choices: []string{"default", "minimal", "patchpal", "pi", "llxprt", "all"}, untrusted: toMinimal,
			about: "Which tools the model is offered"},
		{name: "coreTools", kind: toolList, field: &s.CoreTools, variable: "PATCHPAL_ENABLED_TOOLS", strictest: []string{}, untrusted: narrower,
			about: "Only these tools exist, whatever the profile. `ShellTool(npm test)` limits the shell to commands that start so"},
		{name: "policies", kind: policySet, field: &s.Policies, choices: []string{"allow-write", "allow-shell", "allow-web"}, untrusted: switchOff,
			about: "Each that is true allows a whole kind of call"},
		{name: "rules", kind: ruleSet, field: &s.Rules, choices: []string{"allow", "ask", "deny"}, untrusted: askAndDeny,
			about: "Lists of `tool` or `tool(pattern)`"},
		{name: "outsideWorkspace", kind: choice, field: &s.OutsideWorkspace,
			choices: []string{"deny", "ask", "allow"}, strictest: "deny", untrusted: earlier,
			about: "Files outside the workspace; `allow` covers reads only"},
		{name: "allowSudo", kind: boolean, field: &s.AllowSudo, variable: "PATCHPAL_ALLOW_SUDO", strictest: false, untrusted: toStrictest,
			about: "Lifts the ban on `sudo`, `su` and `doas`"},

		{name: "sandbox", kind: choice, field: &s.Sandbox, choices: []string{"always", "auto", "off"}, untrusted: autoToAlways,
			about: "Which commands run in the sandbox"},
		{name: "shell", kind: program, field: &s.Shell,
			about: "The shell for commands. Unset: bash, else sh"},
		{name: "shellWrapper", field: &s.ShellWrapper,
			about: "A prefix for every command, such as `docker exec -i dev`"},
		{name: "shellTimeout", kind: seconds, field: &s.ShellTimeout, variable: "PATCHPAL_SHELL_TIMEOUT", untrusted: lower,
			about: "Seconds that a command may take; also `90s` or `5m`"},
		{name: "env", kind: variableSet, field: &s.Env,
			about: "Variables for commands"},
		{name: "python", kind: program, field: &s.Python,
			about: "The interpreter for project code. Unset: the project's `.venv`"},

		{name: "mcpServers", kind: serverSet, field: &s.MCPServers,
			about: "By name: `command`, `args` and `env`, or `url` and `headers`"},
		{name: "hooks", kind: hookSet, field: &s.Hooks,
			about: "Commands that run at events, such as after each edit, in Claude Code's format"},
		{name: "otherAgents", kind: boolean, field: &s.OtherAgents, variable: "PATCHPAL_OTHER_AGENTS",
			about: "Reads the instructions, skills, rules, hooks and MCP servers that are set up for Claude Code, Cursor and Copilot"},
		{name: "web", kind: boolean, field: &s.Web, variable: "PATCHPAL_ENABLE_WEB", strictest: false, untrusted: toStrictest,
			about: "Offers the web tools"},
		{name: "webAddresses", kind: addressSet, field: &s.WebAddresses, choices: []string{"duckduckgo", "exa", "gemini"},
			about: "Another address for a search service"},

		{name: "maxFileSize", kind: size, field: &s.MaxFileSize, variable: "PATCHPAL_MAX_FILE_SIZE", untrusted: lower,
			about: "The largest text file that is read whole, in bytes or as `500KB`"},
		{name: "maxImageSize", kind: size, field: &s.MaxImageSize, variable: "PATCHPAL_MAX_IMAGE_SIZE", untrusted: lower,
			about: "The largest image that is read"},
		{name: "blockImages", kind: boolean, field: &s.BlockImages, variable: "PATCHPAL_BLOCK_IMAGES", strictest: true, untrusted: toStrictest,
			about: "Sends the model a placeholder for each image"},
	}
}

func findKey(keys []key, name string) key {
	return keys[slices.IndexFunc(keys, func(k key) bool { return k.name == name })]
}

func namesOf(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}
