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
			about: "The model, as `provider/model`. If unset, PatchPal uses the first provider whose API key is set, or a running Ollama"},
		{name: "baseURL", kind: address, field: &s.BaseURL, variable: "PATCHPAL_BASE_URL",
			about: "The URL of a proxy or of your own model server. When it is set, any model name is accepted and an API key is optional"},
		{name: "apiKeyCommand", field: &s.APIKeyCommand,
			about: "A shell command that prints the API key"},
		{name: "headers", kind: headerSet, field: &s.Headers,
			about: "Extra HTTP headers for requests to the model. `${NAME}` in a value expands to that environment variable"},
		{name: "api", kind: choice, field: &s.API, variable: "PATCHPAL_API", choices: []string{"chat", "responses", "messages"},
			about: "The request format of the model service. The default depends on the provider"},
		{name: "reasoningEffort", kind: choice, field: &s.ReasoningEffort, variable: "PATCHPAL_REASONING_EFFORT",
			choices: []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
			about:   "How much the model reasons before it answers. Not every model supports every level"},
		{name: "contextWindow", kind: count, field: &s.ContextWindow, variable: "PATCHPAL_CONTEXT_LIMIT",
			about: "The model's context window, in tokens. If unset or 0, it depends on the model"},
		{name: "dropOldOutput", kind: boolean, field: &s.DropOldOutput, variable: "PATCHPAL_DROP_OLD_OUTPUT",
			about: "Saves money by leaving old tool calls and their output out of requests, once a conversation passes about 50,000 tokens"},
		{name: "maxOutputTokens", kind: count, field: &s.MaxOutputTokens, variable: "PATCHPAL_MAX_OUTPUT_TOKENS",
			about: "The maximum length of a reply, in tokens. If unset or 0, it depends on the model"},
		{name: "prices", kind: priceSet, field: &s.Prices,
			about: "Prices for each model, in dollars per million tokens: `input`, `output`, and optionally `cached` and `cacheWrite`"},
		{name: "maxSteps", kind: count, field: &s.MaxSteps, variable: "PATCHPAL_MAX_ITERATIONS", untrusted: lower,
			about: "The maximum number of model requests for one prompt"},
		{name: "maxCost", kind: dollars, field: &s.MaxCost, variable: "PATCHPAL_MAX_COST", untrusted: lower,
			about: "The agent stops when one prompt has cost this many dollars. If unset or 0, there is no limit"},

		{name: "mode", kind: choice, field: &s.Mode, variable: "PATCHPAL_MODE",
			choices: []string{"plan", "ask", "auto-edit", "yolo"}, strictest: "plan", untrusted: earlier,
			about: "The permission mode, which decides what the agent may do without asking"},
		{name: "profile", kind: choice, field: &s.Profile, variable: "PATCHPAL_PROFILE",
			choices: []string{"default", "minimal", "patchpal", "pi", "llxprt", "all"}, untrusted: toMinimal,
			about: "The set of tools that the model is offered"},
		{name: "coreTools", kind: toolList, field: &s.CoreTools, variable: "PATCHPAL_ENABLED_TOOLS", strictest: []string{}, untrusted: narrower,
			about: "A list of tools to offer instead of the profile. The entry `ShellTool(npm test)` allows only commands that start with `npm test`"},
		{name: "policies", kind: policySet, field: &s.Policies, choices: []string{"allow-write", "allow-shell", "allow-web"}, untrusted: switchOff,
			about: "Switches that allow edits, commands or web requests without asking"},
		{name: "rules", kind: ruleSet, field: &s.Rules, choices: []string{"allow", "ask", "deny"}, untrusted: askAndDeny,
			about: "Permission rules, each written as `tool` or `tool(pattern)`"},
		{name: "outsideWorkspace", kind: choice, field: &s.OutsideWorkspace,
			choices: []string{"deny", "ask", "allow"}, strictest: "deny", untrusted: earlier,
			about: "Whether the agent may use files outside the workspace. `allow` applies only to reading"},
		{name: "allowSudo", kind: boolean, field: &s.AllowSudo, variable: "PATCHPAL_ALLOW_SUDO", strictest: false, untrusted: toStrictest,
			about: "Permits `sudo`, `su`, `doas` and similar commands, which are otherwise refused"},

		{name: "sandbox", kind: choice, field: &s.Sandbox, choices: []string{"always", "auto", "off"}, untrusted: autoToAlways,
			about: "When commands run in the sandbox"},
		{name: "shell", kind: program, field: &s.Shell,
			about: "The shell that runs commands. The default is bash, or sh if bash is missing"},
		{name: "shellWrapper", field: &s.ShellWrapper,
			about: "A prefix for every command, such as `docker exec -i dev`"},
		{name: "shellTimeout", kind: seconds, field: &s.ShellTimeout, variable: "PATCHPAL_SHELL_TIMEOUT", untrusted: lower,
			about: "The time limit for a command, in seconds or with a unit, such as `90s` or `5m`"},
		{name: "env", kind: variableSet, field: &s.Env,
			about: "Extra environment variables for commands"},
		{name: "python", kind: program, field: &s.Python,
			about: "The path of a Python interpreter, absolute or relative to the project's folder. Its folder is put first on the PATH of commands. The default is the project's `.venv` or `venv`"},

		{name: "mcpServers", kind: serverSet, field: &s.MCPServers,
			about: "MCP servers, by name. Each has a `command` with `args` and `env`, or a `url` with `headers`"},
		{name: "hooks", kind: hookSet, field: &s.Hooks,
			about: "Commands to run on events, such as after each edit, in the format of Claude Code's hooks"},
		{name: "otherAgents", kind: boolean, field: &s.OtherAgents, variable: "PATCHPAL_OTHER_AGENTS",
			about: "Whether to load the instructions, skills, rules, hooks and MCP servers that you set up for Claude Code, Cursor and Copilot"},
		{name: "web", kind: boolean, field: &s.Web, variable: "PATCHPAL_ENABLE_WEB", strictest: false, untrusted: toStrictest,
			about: "Whether the model is offered the web search and fetch tools"},
		{name: "webAddresses", kind: addressSet, field: &s.WebAddresses, choices: []string{"duckduckgo", "exa", "gemini"},
			about: "Replacement URLs for the web search services"},

		{name: "maxFileSize", kind: size, field: &s.MaxFileSize, variable: "PATCHPAL_MAX_FILE_SIZE", untrusted: lower,
			about: "The largest text file that the model may read without giving a line range, in bytes or with a unit, such as `500KB`"},
		{name: "maxImageSize", kind: size, field: &s.MaxImageSize, variable: "PATCHPAL_MAX_IMAGE_SIZE", untrusted: lower,
			about: "The largest image file that the model may read"},
		{name: "blockImages", kind: boolean, field: &s.BlockImages, variable: "PATCHPAL_BLOCK_IMAGES", strictest: true, untrusted: toStrictest,
			about: "Replaces each image with a text placeholder, so that no image is sent to the model"},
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
