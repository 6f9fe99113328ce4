package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
)

func (in *invocation) newAgent(host *terminal) *agent.Agent {
	return agent.New(agent.Options{Flags: in.Flags, Host: host})
}

// open returns the conversation that the flags name, once the settings are known to be good.
func (in *invocation) open(a *agent.Agent) (*agent.Session, error) {
	if err := a.Project.Defaults.Settings().Check(); err != nil {
		return nil, usageError{err}
	}
	id := in.session
	if in.resume && id == "" {
		id = agent.LatestSession
	}
	session, err := a.Session(id)
	if err != nil {
		return nil, usageError{err}
	}
	return session, nil
}

func (in *invocation) run(ctx context.Context, operands []string) error {
	prompt, err := withStdin(ctx, operands)
	if err != nil {
		return err
	}
	if strings.TrimSpace(prompt) == "" {
		return misuse("run needs a prompt, or - to read one from standard input")
	}
	if err := (agent.Prompt{Text: prompt}).Check(); err != nil {
		return usageError{err}
	}
	host := newTerminal(in.json, true)
	a := in.newAgent(host)
	defer a.Close()
	session, err := in.open(a)
	if err != nil {
		return err
	}
	outcome := converse(ctx, session, host, prompt)
	switch err := host.finish(outcome); {
	case outcome.Stop == agent.Done:
		return err
	case outcome.Unconfigured:
		return usageError{errors.New(outcome.Error)}
	}
	return errors.New(outcome.Error)
}

// converse takes a prompt to its end. In a terminal, a line that the user types meanwhile steers
// the turn, or starts another if it comes too late for that.
func converse(ctx context.Context, session *agent.Session, host *terminal, prompt string) (outcome agent.Outcome) {
	const maxWaiting = 1000 // lines, as from a paste
	turns := make(chan *agent.Turn, maxWaiting)
	send := func(line string) {
		if line != "" && len(turns) < maxWaiting {
			if turn, steered := session.Send(agent.Prompt{Text: line}); !steered {
				turns <- turn
			}
		}
	}
	send(prompt)
	// In a pipeline or in the background, the keyboard belongs to another program.
	if host.live && isTerminal(os.Stdin) && inForeground(os.Stdin) {
		host.keyboard().steerWith(send)
		defer host.keyboard().steerWith(nil)
	}
	for len(turns) > 0 {
		turn := <-turns
		stop := context.AfterFunc(ctx, turn.Cancel)
		outcome = turn.Wait()
		stop()
	}
	return outcome
}

func (in *invocation) tool(ctx context.Context, operands []string) error {
	if len(operands) == 0 {
		return listTools()
	}
	if len(operands) > 2 {
		return misuse("tool takes a name and one JSON object; put the object in quotes")
	}
	if !builtin.IsTool(operands[0]) {
		return misuse("unknown tool %q; `patchpal-lsp tool` lists them", operands[0])
	}
	putOffFirstCollection()
	arguments, err := withStdin(ctx, operands[1:])
	if err != nil {
		return err
	}
	a := in.newAgent(newTerminal(in.json, false))
	defer a.Close()
	session, err := in.open(a)
	if err != nil {
		return err
	}
	session.Scratch.Keep()
	text, failed := session.CallTool(ctx, operands[0], arguments)
	if !in.json {
		_, err = fmt.Println(strings.TrimSuffix(forStdout(text), "\n"))
	}
	if failed {
		return errReported
	}
	return unwritten(err)
}

func listTools() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, tool := range builtin.Catalog() {
		name := tool.Name
		if others := tools.OtherNames(name); len(others) > 0 {
			name += " (" + strings.Join(others, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\n", name, tool.Description)
	}
	return table.Flush()
}

func (in *invocation) undo(ctx context.Context) error { return in.takeBack(ctx, (*agent.Agent).Undo) }
func (in *invocation) redo(ctx context.Context) error { return in.takeBack(ctx, (*agent.Agent).Redo) }

func (in *invocation) takeBack(ctx context.Context, do func(*agent.Agent, context.Context, agent.UndoOptions) (changes.Result, error)) error {
	host := newTerminal(false, false)
	a := in.newAgent(host)
	defer a.Close()
	result, err := do(a, ctx, agent.UndoOptions{Session: in.session, Force: in.force, Skip: in.skip, Ask: host.keyboard() != nil})
	if _, blocked := errors.AsType[*changes.Blocked](err); blocked {
		return errors.New(strings.Replace(err.Error(), " with force ", " with --force ", 1))
	}
	if err == nil {
		fmt.Println(forStdout(result.Text))
	}
	return err
}

func (in *invocation) sessions(context.Context) error {
	a := in.newAgent(newTerminal(false, false))
	defer a.Close()
	summaries, err := a.Sessions()
	for _, s := range summaries {
		title, _ := ui.OneLine(s.Title, 80)
		fmt.Printf("%s  %s  %s\n", s.ID, s.Updated.Local().Format(time.DateTime), title)
	}
	return err
}

func (in *invocation) doctor(ctx context.Context, operands []string) error {
	if len(operands) > 1 || len(operands) == 1 && operands[0] != "-" {
		return misuse("doctor takes no arguments but -")
	}
	editor, err := withStdin(ctx, operands)
	if err != nil {
		return err
	}
	a := agent.New(agent.Options{Flags: in.Flags, Host: newTerminal(false, false), Editor: []byte(editor)})
	defer a.Close()
	fmt.Println("patchpal-lsp", version)
	healthy := a.Doctor(ctx, os.Stdout)
	if err := a.Project.Defaults.Settings().Check(); err != nil {
		return usageError{err}
	}
	if !healthy {
		return errReported
	}
	return nil
}
