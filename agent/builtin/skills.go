package builtin

import (
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/tools"
)

type useSkillArgs struct {
	Name string `json:"skill_name"`
	Args string `json:"args,omitempty" jsonschema:"text for the skill to work on"`
}

func (s *Session) skillTools() []*tools.Tool {
	return []*tools.Tool{
		tools.Define("list_skills", tools.Reads, "List the skills.", s.planListSkills),
		tools.Define("use_skill", tools.Reads, "Load a skill's instructions, when the task matches it.", s.planUseSkill),
	}
}

func (s *Session) planListSkills(context.Context, *tools.Env, struct{}) (tools.Plan, error) {
	return tools.Answer("List skills", tools.Result{Text: s.Skills().Listing()}), nil
}

func (s *Session) planUseSkill(_ context.Context, _ *tools.Env, args useSkillArgs) (tools.Plan, error) {
	skills := s.Skills()
	skill := skills.Find(strings.TrimPrefix(args.Name, "/"))
	if skill == nil || skill.UserOnly {
		return tools.Plan{}, fmt.Errorf("there is no skill %q. The skills are:\n%s", args.Name, skills.Listing())
	}
	return tools.Plan{Title: "Use the skill " + skill.Name, Run: func(context.Context, tools.Approval) (tools.Result, error) {
		return tools.Result{Text: s.SkillPrompt(skill, args.Args, nil), Lasting: true}, nil
	}}, nil
}

// SkillPrompt returns a skill's instructions, with $CHANGES replaced by how to stage the conversation's changes.
// run, which may be nil, gives the output of a command that the skill embeds.
func (s *Session) SkillPrompt(skill *instructions.Definition, arguments string, run func(command string) string) string {
	const placeholder = "$CHANGES"
	prompt := skill.Prompt(instructions.Invocation{Arguments: arguments, Project: s.Files.Root(), Run: run})
	if strings.Contains(skill.Body, placeholder) {
		prompt = strings.Replace(prompt, placeholder, s.DescribeStaging(), 1)
	}
	return prompt
}
