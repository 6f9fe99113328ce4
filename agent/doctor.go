package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/ui"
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
	set := s.Instructions().Load()
	a.listFiles(out, s.OtherFiles, set.Files)
	problems := set.Problems
	if len(s.Withheld) > 0 {
		fmt.Fprintf(out, "Ignored until the project is trusted: %s\n", strings.Join(s.Withheld, ", "))
	}
	for _, problem := range s.Problems {
		problems = append(problems, problem.String())
	}
	for _, input := range s.Unanswered {
		problems = append(problems, fmt.Sprintf("%s: a server waits for the input %q; set %s, or answer at the first prompt", input.File, input.ID, input.Variable()))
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

// listFiles writes a line for each settings file of another agent and each file of instructions: what of it is in use, and what is not.
func (a *Agent) listFiles(out io.Writer, settings []config.OtherFile, files []instructions.File) {
	if len(settings)+len(files) == 0 {
		return
	}
	const maxLine = 1000
	row := func(name, use string, waiting, unused []string) {
		line := name + ": " + cmp.Or(use, "nothing in use")
		if len(waiting) > 0 {
			line += "; waiting for trust: " + strings.Join(waiting, ", ")
		}
		if len(unused) > 0 {
			line += "; not used: " + strings.Join(unused, ", ")
		}
		line, _ = ui.OneLine(line, maxLine)
		fmt.Fprintf(out, "  %s\n", line)
	}
	fmt.Fprintln(out, "Files:")
	for _, file := range settings {
		row(a.Project.Files.Describe(file.Path).Name, strings.Join(file.Used, ", "), file.Waiting, file.Unsupported)
	}
	for _, file := range files {
		row(file.Name, file.Use, nil, file.Unsupported)
	}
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
