package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools"
)

type useSkillArgs struct {
	Name string `json:"skill_name"`
	Args string `json:"args,omitempty"`
}

func skillTools() []*tools.Tool {
	return []*tools.Tool{
		tools.Define("list_skills", tools.Reads, "List the skills.",
			func(ctx context.Context, _ *tools.Env, _ struct{}) (tools.Plan, error) {
				return tools.Answer("List skills", tools.Result{Text: callOf(ctx).turn.session.freshBriefing().skillListing()}), nil
			}),
		tools.Define("use_skill", tools.Reads, "Load a skill's instructions, when the task matches it.",
			func(ctx context.Context, _ *tools.Env, args useSkillArgs) (tools.Plan, error) {
				brief := callOf(ctx).turn.session.freshBriefing()
				skill := brief.skill(strings.TrimPrefix(args.Name, "/"))
				if skill == nil || skill.UserOnly {
					return tools.Plan{}, fmt.Errorf("there is no skill %q. The skills are:\n%s", args.Name, brief.skillListing())
				}
				return tools.Answer("Use the skill "+skill.Name, tools.Result{Text: skill.instructions(args.Args)}), nil
			}),
	}
}

func (b *briefing) skill(name string) *definition {
	for _, skill := range b.skills {
		if strings.EqualFold(skill.Name, name) {
			return skill
		}
	}
	for _, skill := range b.skills {
		if skill.Dir != "" && strings.EqualFold(filepath.Base(skill.Dir), name) {
			return skill
		}
	}
	return nil
}

func (b *briefing) skillListing() string { return strings.TrimSpace(listing(b.skills)) }

func (d *definition) instructions(arguments string) string {
	const placeholder = "$ARGUMENTS"
	text := fmt.Sprintf("Follow the skill %q.", d.Name)
	if d.Dir != "" {
		text += " Its files are in " + d.Dir + "."
	}
	text += "\n\n" + strings.ReplaceAll(d.Body, placeholder, arguments)
	if arguments != "" && !strings.Contains(d.Body, placeholder) {
		text += "\n\nThe request: " + arguments
	}
	return text
}
