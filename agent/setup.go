package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/shell"
)

// A setup is the settings in force, in the forms that their users need. It is
// replaced whole and never changed.
type setup struct {
	config.Loaded
	project *store.Project
	policy  policy.Policy
	options tools.Options
	// offered names the tools of the profile or of the explicit list.
	offered []string
	// model is the one to open. modelKey differs whenever it must be opened anew.
	model    string
	modelKey string
}

func (s *setup) check() error {
	var fatal []error
	for _, p := range s.Problems {
		if p.Fatal {
			fatal = append(fatal, errors.New(p.String()))
		}
	}
	return errors.Join(fatal...)
}

func (a *Agent) load(flags config.Flags) *setup {
	s := &setup{project: store.Open(a.dirs.State, a.files.Root())}
	sources := config.Sources{Editor: a.editor, Getenv: a.getenv, Flags: flags, Trusted: s.project.Trusted}
	if roots := a.files.Roots(); len(roots) > 0 {
		sources.Root = roots[0]
	}
	s.Loaded = config.Load(sources)
	s.options = tools.Options{
		MaxFileSize: s.MaxFileSize, MaxImageSize: s.MaxImageSize, BlockImages: s.BlockImages, CacheDir: a.dirs.Cache,
		WebAddresses: s.WebAddresses, ExaKey: a.getenv("EXA_API_KEY"), GeminiKey: a.getenv("GEMINI_API_KEY"),
		Shell: shell.Options{
			Shell: s.Shell, Wrapper: s.ShellWrapper, Env: s.Env, Python: s.Python, Sandbox: s.Sandbox,
			Timeout:   time.Duration(s.ShellTimeout) * time.Second,
			ModelKeys: append(connect.KeyVariables(), "EXA_API_KEY"),
			Private:   []string{a.dirs.Config, a.dirs.State},
		},
	}
	s.model = cmp.Or(s.Model, a.resumedModel)
	s.modelKey = fmt.Sprint(a.modelOptions(s))
	s.loadPolicy()
	s.options.Shell.Restricted, s.options.Shell.Closed = s.policy.RestrictedReads(), s.OutsideWorkspace == "deny"
	s.loadTools()
	return s
}

func (s *setup) loadPolicy() {
	s.policy = policy.Policy{
		Mode: s.Mode, Outside: s.OutsideWorkspace, AllowSudo: s.AllowSudo,
		Allow: s.parseRules("rules", s.Rules.Allow, false),
		Ask:   s.parseRules("rules", s.Rules.Ask, true),
		Deny:  s.parseRules("rules", s.Rules.Deny, true),
	}
	for _, name := range slices.Sorted(maps.Keys(s.Policies)) {
		if s.Policies[name] {
			s.policy.Allow = append(s.policy.Allow, policy.Shorthand(name)...)
		}
	}
	grants, err := s.project.Grants()
	if err != nil {
		s.complain("grants", err, false)
	}
	s.policy.Grants = s.parseRules("grants", grants, false)
}

// parseRules reports each bad rule. One that should have restricted is fatal.
func (s *setup) parseRules(key string, texts []string, restricts bool) []policy.Rule {
	var rules []policy.Rule
	for _, text := range texts {
		rule, err := policy.ParseRule(text, ruleToolName)
		if err != nil {
			s.complain(key, err, restricts)
			continue
		}
		rules = append(rules, rule)
	}
	return rules
}

func (s *setup) loadTools() {
	names := s.CoreTools
	if names == nil {
		if names = tools.Profile(s.Profile); names == nil {
			names = ToolNames()
		}
	}
	wholeShell := false
	for _, entry := range slices.Concat(names, s.ExtraTools) {
		name, prefix, limited := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		isShell := tools.Canonical(name) == "run_shell"
		if limited && !isShell || !IsTool(name) {
			s.complain("coreTools", fmt.Errorf("there is no tool %q; `patchpal-lsp tool` lists them", entry), true)
			continue
		}
		if limited {
			s.policy.ShellOnly = append(s.policy.ShellOnly, prefix)
		}
		wholeShell = wholeShell || isShell && !limited
		if name == "ShellTool" || limited {
			name = "run_shell"
		}
		if !slices.Contains(s.offered, name) {
			s.offered = append(s.offered, name)
		}
	}
	if wholeShell {
		s.policy.ShellOnly = nil
	}
}

func (s *setup) complain(key string, err error, fatal bool) {
	s.Problems = append(s.Problems, config.Problem{Source: s.Origins[key], Key: key, Message: err.Error(), Fatal: fatal})
}
