package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/search"
)

// claudeRule is config.Sources.ClaudeRule.
func claudeRule(text, base, above string) (string, error) {
	rule, err := policy.ParseClaudeRule(text, base, builtin.OwnName)
	switch {
	case errors.Is(err, policy.ErrNoSuchTool):
		return "", config.ErrRuleUnsupported
	case err != nil:
		return "", err
	case above != "":
		return policy.Anchor(rule.String(), above, builtin.OwnName), nil
	}
	return rule.String(), nil
}

// addIgnoreRules makes an ask rule of each .cursorignore.
func (s *Settings) addIgnoreRules() {
	for _, file := range s.IgnoreFiles {
		s.project.Files.AddScript(file.Path) // if it is a link, as to .gitignore, this protects the target
		if list := search.ParseIgnoreFile(file.Text, filepath.Dir(file.Path)); list != nil {
			s.policy.Ask = append(s.policy.Ask, policy.IgnoreRule(s.project.Files.Describe(file.Path).Name, list))
		}
	}
}

// checkHookMatchers warns of a hook that no call can match, since the user may be relying on it as a guard.
func (s *Settings) checkHookMatchers() {
	for _, hook := range s.Hooks {
		isForCalls := hook.Event == config.PreToolUse || hook.Event == config.PostToolUse
		if !isForCalls || hook.Matcher == nil || strings.Contains(hook.Matcher.String(), "__") || hook.Matcher.MatchString("mcp__server__tool") {
			continue // the tools of MCP servers are not known yet
		}
		if !slices.ContainsFunc(append(tools.ClaudeNames(), builtin.Names()...), hook.Matcher.MatchString) {
			s.addProblem("hooks", fmt.Errorf("the matcher %s fits no tool here, so its %s hook never runs", hook.Matcher, hook.Event), false)
		}
	}
}

// Environ returns the environment for the user's own programs, such as hooks and MCP servers: ours without the models' keys.
func (s *Settings) Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(s.ToolOptions.Shell.ModelKeys, strings.ToUpper(name)) // Windows finds a key in any case
	})
}

// AskForInputs asks for each ${input:ID} that an MCP server lacks. The answers are often tokens, so they stay in memory.
func (p *Project) AskForInputs(ctx context.Context, s *Settings, user *ui.Channel) {
	const skip = "Skip"
	for _, input := range s.Unanswered {
		description, _ := ui.OneLine(input.Description, ui.MaxTitle)
		answer := user.Ask(ctx, ui.Dialog{
			Kind: ui.QuestionDialog, FreeText: true, Number: true, Choices: []string{skip},
			Message: fmt.Sprintf("An MCP server of %s needs %q: %s (Set %s to be spared this question.)",
				p.Files.Describe(input.File).Name, input.ID, description, input.Variable()),
		})
		if ctx.Err() != nil {
			return
		}
		if answer.Choice == skip || answer.Choice == ui.Deny {
			answer.Choice = ""
		}
		p.mu.Lock()
		answers := map[config.Input]string{input: strings.TrimSpace(answer.Choice)}
		maps.Copy(answers, p.answers)
		p.answers = answers
		p.version++
		p.mu.Unlock()
	}
}

func (p *Project) inputAnswers() map[config.Input]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answers
}

// MeetsCondition reports whether a call of the tool, with these needs, matches the rule in a hook's "if".
// A hook may be a guard, so it does run if its rule cannot be understood.
func (s *Settings) MeetsCondition(hook config.Hook, tool string, needs []*need.Need) bool {
	above := ""
	if hook.Folder != s.project.Files.Root() {
		above = hook.Folder
	}
	text, err := claudeRule(hook.If, hook.Folder, above)
	if err != nil {
		return !errors.Is(err, config.ErrRuleUnsupported)
	}
	rule, err := policy.ParseRule(text, builtin.OwnName)
	return err != nil || rule.Matches(tool, needs)
}
