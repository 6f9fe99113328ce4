package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/workspace"
)

// Settings are the settings in force for one session, in the forms that their users
// need. They are replaced whole and never changed.
type Settings struct {
	config.Loaded
	ToolOptions  tools.Options
	ModelOptions connect.Options

	project   *Project
	policy    policy.Policy // without the session's grants
	toolNames []string      // of the profile or the explicit list, as the model is given them
}

// Check returns the problems that keep the agent from working.
func (s *Settings) Check() error {
	var fatal []error
	for _, p := range s.Problems {
		if p.Fatal {
			fatal = append(fatal, errors.New(p.String()))
		}
	}
	return errors.Join(fatal...)
}

func (p *Project) load(editor json.RawMessage, flags config.Flags, pickedModel, storedModel string) *Settings {
	sources := config.Sources{
		Editor: editor, Getenv: p.Getenv, Flags: flags, ClaudeRule: claudeRule, Answers: p.inputAnswers(),
		Trusted:    func(folder, digest string) bool { return store.Open(p.Dirs.State, folder).Trusted(digest) },
		AnchorRule: func(rule, folder string) string { return policy.Anchor(rule, folder, builtin.OwnName) },
	}
	if roots := p.Files.Roots(); len(roots) > 0 {
		folders := foldersDownTo(roots[0])
		sources.Root, sources.Above, sources.OtherRoots = roots[0], folders[:len(folders)-1], roots[1:]
	}
	s := &Settings{project: p, Loaded: config.Load(sources)}
	s.loadPolicy()
	for i, hook := range s.Hooks {
		s.Hooks[i].Folder = cmp.Or(hook.Folder, sources.Root)
	}
	s.checkHookMatchers()
	s.protectScripts()
	s.loadToolNames()
	s.ToolOptions = tools.Options{
		MaxFileSize: s.MaxFileSize, MaxImageSize: s.MaxImageSize, BlockImages: s.BlockImages, CacheDir: p.Dirs.Cache,
		WebAddresses: s.WebAddresses, ExaKey: p.Getenv("EXA_API_KEY"), GeminiKey: p.Getenv("GEMINI_API_KEY"),
		Shell: shell.Options{
			Shell: s.Shell, Wrapper: s.ShellWrapper, Env: s.Env, Python: s.Python, Sandbox: s.Sandbox,
			Timeout:   time.Duration(s.ShellTimeout) * time.Second,
			ModelKeys: append(connect.KeyVariables(), "EXA_API_KEY"),
			ConfigDir: p.Dirs.Config, StateDir: p.Dirs.State,
		},
	}
	s.ModelOptions = connect.Options{
		Model: s.Model, Choice: pickedModel, BaseURL: s.BaseURL, OpenAIBaseURL: s.OpenAIBaseURL, API: s.API, Key: s.Key,
		KeyCommand: s.APIKeyCommand, ReasoningEffort: s.ReasoningEffort, ContextWindow: s.ContextWindow,
		Headers: s.Headers, MaxOutputTokens: s.MaxOutputTokens,
		Prices: map[string]connect.Price{}, CacheDir: p.Dirs.Cache, Getenv: p.Getenv,
	}
	if s.Model == "" {
		s.ModelOptions.Choice = cmp.Or(pickedModel, storedModel)
	}
	for name, price := range s.Prices {
		s.ModelOptions.Prices[name] = connect.Price(price)
	}
	return s
}

func (s *Settings) loadPolicy() {
	s.policy = policy.Policy{
		Mode: s.Mode, Outside: s.OutsideWorkspace, AllowSudo: s.AllowSudo,
		Allow: s.parseRules("rules", s.Rules.Allow, false),
		Ask:   s.parseRules("rules", s.Rules.Ask, true),
		Deny:  s.parseRules("rules", s.Rules.Deny, true),
	}
	s.addIgnoreRules()
	for _, name := range slices.Sorted(maps.Keys(s.Policies)) {
		if s.Policies[name] {
			s.policy.Allow = append(s.policy.Allow, policy.Shorthand(name)...)
		}
	}
	grants, err := s.project.Store().Grants()
	if err != nil {
		s.addProblem("grants", err, false)
	}
	s.policy.Grants = s.parseRules("grants", grants, false)
}

// parseRules reports each bad rule. A bad rule that was meant to restrict is fatal,
// since going on without it could leak a file.
func (s *Settings) parseRules(key string, texts []string, restricts bool) (rules []policy.Rule) {
	for _, text := range texts {
		if rule, err := policy.ParseRule(text, builtin.OwnName); err != nil {
			s.addProblem(key, err, restricts)
		} else {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (s *Settings) addProblem(key string, err error, fatal bool) {
	s.Problems = append(s.Problems, config.Problem{Source: s.Origins[key], Key: key, Message: err.Error(), Fatal: fatal})
}

// Instructions returns the loader of the project's AGENTS.md files, skills and subagents.
// It looks in each workspace folder, and above it up to the top of its repository.
func (s *Settings) Instructions() instructions.Loader {
	var folders []string
	for _, root := range s.project.Files.Roots() {
		for _, folder := range foldersDownTo(root) {
			if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	rules := s.policy
	rules.Mode = policy.ModeAsk // not even yolo lets a cloned repository's symlink pull in an outside file
	mayRead := func(at workspace.Location, anywhere bool) bool {
		at.Outside = !anywhere && !workspace.WithinAny(folders, at.Path)
		return rules.Decide("read_file", at.Need(need.Read)).Verdict == policy.Allow
	}
	dirs := s.project.Dirs
	return instructions.Loader{
		Files: s.project.Files, UserFolder: dirs.Config, Folders: folders, MayRead: mayRead, ToolName: builtin.OwnName,
		OtherAgents: s.OtherAgents, Home: dirs.Home, ClaudeFolder: dirs.Claude,
	}
}
