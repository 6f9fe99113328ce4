// Package config merges files, editor settings, environment and flags into one
// value. It knows no other package of ours, and so no tool or model by name.
package config

// Settings is the configuration in force.
type Settings struct {
	Model           string            `json:"model"`
	BaseURL         string            `json:"baseURL"`
	APIKeyCommand   string            `json:"apiKeyCommand"`
	Headers         map[string]string `json:"headers"`
	API             string            `json:"api"`
	ReasoningEffort string            `json:"reasoningEffort"`
	ContextWindow   int               `json:"contextWindow"` // tokens; 0 leaves it to the model
	DropOldOutput   bool              `json:"dropOldOutput"`
	MaxOutputTokens int               `json:"maxOutputTokens"` // in one reply; 0 leaves it to the model
	Prices          map[string]Price  `json:"prices"`          // by model name
	MaxSteps        int               `json:"maxSteps"`
	MaxCost         float64           `json:"maxCost"` // dollars in a turn; 0 is no limit

	Mode             string          `json:"mode"`
	Profile          string          `json:"profile"`
	CoreTools        []string        `json:"coreTools"` // nil leaves it to the profile; empty is no tools
	ExtraTools       []string        `json:"-"`         // from --tools +name
	Policies         map[string]bool `json:"policies"`
	Rules            Rules           `json:"rules"`
	OutsideWorkspace string          `json:"outsideWorkspace"`
	AllowSudo        bool            `json:"allowSudo"`

	Sandbox      string            `json:"sandbox"`
	Shell        string            `json:"shell"`
	ShellWrapper string            `json:"shellWrapper"`
	ShellTimeout int               `json:"shellTimeout"` // seconds
	Env          map[string]string `json:"env"`
	Python       string            `json:"python"`

	MCPServers   map[string]MCPServer `json:"mcpServers"`
	Hooks        []Hook               `json:"hooks"`
	OtherAgents  bool                 `json:"otherAgents"`
	Web          bool                 `json:"web"`
	WebAddresses map[string]string    `json:"webAddresses"` // duckduckgo, exa, gemini

	MaxFileSize  int64 `json:"maxFileSize"`
	MaxImageSize int64 `json:"maxImageSize"`
	BlockImages  bool  `json:"blockImages"`
}

// Rules lists patterns such as "run_shell(make lint)".
type Rules struct {
	Allow []string `json:"allow"`
	Ask   []string `json:"ask"`
	Deny  []string `json:"deny"`
}

// A Price is in dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Cached     float64 `json:"cached"`
	CacheWrite float64 `json:"cacheWrite"`
	Output     float64 `json:"output"`
}

// An MCPServer is a program to start, or an address to reach.
type MCPServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Cwd     string            `json:"cwd"` // where Command runs; "" is the root
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	OAuth   OAuthClient       `json:"oauth,omitzero"`
}

// An OAuthClient is an application that the user has registered for signing in to an MCP server.
type OAuthClient struct {
	ID           string `json:"clientId"`
	Secret       string `json:"clientSecret"`
	CallbackPort int    `json:"callbackPort"`
}
