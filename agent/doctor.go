package agent

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/shell"
)

// doctorWait bounds the test request, which may have to load a local model.
const doctorWait = 2 * time.Minute

// Doctor writes the settings in force and tries the model, the sandbox and the
// MCP servers. It reports whether the agent can work.
func (a *Agent) Doctor(ctx context.Context, out io.Writer) bool {
	session := a.Current()
	s := session.Choices.Settings()
	fmt.Fprintf(out, "Project: %s\nSettings folder: %s\nState folder: %s\n\n%s\n\n",
		a.Project.Files.Root(), a.Project.Dirs.Config, a.Project.Dirs.State, strings.TrimSpace(s.Describe()))
	problems := s.Instructions().Load().Problems
	if len(s.Withheld) > 0 {
		fmt.Fprintf(out, "Ignored until the project is trusted: %s\n", strings.Join(s.Withheld, ", "))
	}
	for _, problem := range s.Problems {
		problems = append(problems, problem.String())
	}
	for _, problem := range problems {
		fmt.Fprintf(out, "Problem: %s\n", problem)
	}
	available, detail := shell.SandboxStatus()
	if !available {
		detail = "unavailable, so commands that do more than read ask first: " + detail
	}
	fmt.Fprintf(out, "Sandbox: %s\n", detail)
	if s.Check() != nil {
		fmt.Fprintln(out, "Model: not tried, since the settings have errors")
		return false
	}

	a.MCP.Connect(ctx, s, nil)
	if status := a.MCP.Status(); len(status) == 0 {
		fmt.Fprintln(out, "MCP servers: none")
	} else {
		fmt.Fprintf(out, "MCP servers:\n  %s\n", strings.Join(status, "\n  "))
	}
	fmt.Fprintf(out, "Tools: %s\n", strings.Join(session.Tools(), ", "))

	verdict, err := tryModel(ctx, session)
	if err != nil {
		verdict = err.Error()
	}
	fmt.Fprintf(out, "Model: %s\n", verdict)
	return err == nil
}

func tryModel(ctx context.Context, s *Session) (string, error) {
	model, err := s.agent.models.get(ctx, s.ID, s.Choices.Settings().ModelOptions, s.user)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, doctorWait)
	defer cancel()
	start := time.Now()
	request := llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: "Reply with the one word: ok"}}}
	if _, err := model.Stream(ctx, request, func(llm.Delta) {}); err != nil {
		return "", fmt.Errorf("%s does not answer: %w", model.Name, err)
	}
	return fmt.Sprintf("%s answers (%d ms; context window %d tokens)", model.Name, time.Since(start).Milliseconds(), model.Window), nil
}
