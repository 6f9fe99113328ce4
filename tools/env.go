package tools

import (
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

// The size at which the pipeline cuts a result.
const (
	MaxResultLines = output.MaxLines
	MaxResultBytes = output.MaxBytes
)

// Env is all that one call may look at.
type Env struct {
	CallID   string
	CalledAs string             // the name that the model used for the tool
	Scratch  *workspace.Scratch // the session's
	Jobs     *shell.Session     // the session's
	Files    *workspace.View
	Seen     *workspace.Seen
	// Permits reports whether a need is met without a further question.
	Permits func(*need.Need) bool
	// FileRules say the same about files, as data for a command.
	FileRules workspace.FileRules
	Options   Options
	*Services
}

// Services outlive calls and sessions. They cost nothing until they are used.
type Services struct {
	Shell    shell.Runner
	Search   search.Index
	Outlines syntax.Cache
	// LanguageServers is nil unless the editor passes requests on to its own.
	LanguageServers semantic.Servers
}

// Close frees what the services hold.
func (s *Services) Close() { s.Search.Close() }

// Options are the settings that tools heed.
type Options struct {
	MaxFileSize  int64 // bytes of text that read_file takes without a range
	MaxImageSize int64
	BlockImages  bool
	CacheDir     string
	Shell        shell.Options
	// WebAddresses replaces the addresses of "duckduckgo", "exa" and "gemini".
	WebAddresses map[string]string
	ExaKey       string
	GeminiKey    string
}
