package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tests/bench/peers"
	"patchpal-lsp/tests/llmtest"
)

// An agent is a program that takes a prompt and prints events as JSON lines.
type agent struct {
	name string
	// command sets a home folder up.
	command func(home, prompt string) (argv, env []string, err error)
	tally   func(r *result, event []byte)
	// The names of its tools, for the scripted model.
	write, shell string
	miss         llmtest.Step
}

var editTools = strings.Fields("edit write edit_file write_file replace apply_patch ast_edit insert_at_line delete_line_range")

func (e *eval) ours(program string) agent {
	return agent{
		name: "patchpal-lsp", write: "write_file", shell: "run_shell",
		miss: llmtest.Call("edit_file", `{"path":"absent.txt","old_string":"a","new_string":"b"}`),
		command: func(_, prompt string) (argv, env []string, err error) {
			m := e.model
			return []string{program, "run", "--json", "--mode", e.mode, "--profile", e.profile, "--", prompt}, []string{
				"PATCHPAL_MODEL=" + m.Name, "PATCHPAL_BASE_URL=" + m.inside(), "PATCHPAL_API=" + m.API, "PATCHPAL_API_KEY=" + standInKey,
				"PATCHPAL_REASONING_EFFORT=" + m.effort, fmt.Sprint("PATCHPAL_CONTEXT_LIMIT=", m.Window), "PATCHPAL_ENABLE_WEB=false",
			}, nil
		},
		tally: tallyOurs,
	}
}

func tallyOurs(r *result, line []byte) {
	type usage struct{ Input, Output int }
	var event struct {
		Type, ID, Name, Text, Error string
		Failed                      bool
		Status                      struct{ Usage usage }
		Usage                       usage
	}
	if json.Unmarshal(line, &event) != nil {
		return
	}
	switch event.Type {
	case "call":
		r.calls[event.ID] = event.Name
	case "result":
		// Without a terminal no dialog is shown, but its result says that one was due.
		if strings.Contains(event.Text, "there is no terminal to ask on") {
			r.dialogs++
		} else if event.Failed && slices.Contains(editTools, r.calls[event.ID]) {
			r.failedEdits++
		}
	case "status": // a turn that runs out of time has no end
		r.input, r.output = event.Status.Usage.Input, event.Status.Usage.Output
	case "end":
		r.input, r.output, r.note = event.Usage.Input, event.Usage.Output, event.Error
	}
}

func (e *eval) pi() agent {
	return agent{
		name: "Pi", write: "write", shell: "bash",
		miss: llmtest.Call("edit", `{"path":"absent.txt","edits":[{"oldText":"a","newText":"b"}]}`),
		command: func(home, prompt string) (argv, env []string, err error) {
			argv, env, err = e.scratch.Pi(home, peers.Model{URL: e.model.inside(), Name: e.model.id, Key: standInKey, Window: e.model.Window})
			// Pi keeps 16,384 tokens free, so in a small window it would ask for a summary after every task.
			settings := fmt.Sprintf(`{"compaction": {"reserveTokens": %d}}`, min(e.model.Window/5, 16_384))
			err = errors.Join(err, peers.Write(filepath.Join(home, ".pi/agent/settings.json"), settings))
			return append(argv, "--mode", "json", "-p", prompt), env, err
		},
		tally: tallyPi,
	}
}

func tallyPi(r *result, line []byte) {
	var event struct {
		Type, ToolName string
		IsError        bool
		Message        struct {
			Role, ErrorMessage string
			Usage              struct{ Input, CacheRead, CacheWrite, Output int }
		}
	}
	if json.Unmarshal(line, &event) != nil {
		return
	}
	if u := event.Message.Usage; event.Type == "message_end" && event.Message.Role == "assistant" {
		r.input += u.Input + u.CacheRead + u.CacheWrite // as ours counts it
		r.output += u.Output
		r.note = event.Message.ErrorMessage
	}
	if event.Type == "tool_execution_end" && event.IsError && slices.Contains(editTools, event.ToolName) {
		r.failedEdits++
	}
}

// script gives every column something to count: one edit that fails, one
// command that needs consent, and then the known solution.
func (a agent) script(t task) []llmtest.Step {
	var writes []llmtest.Step
	for _, file := range t.solution {
		arguments, _ := json.Marshal(map[string]string{"path": file.Name, "content": string(file.Data)})
		writes = append(writes, llmtest.Call(a.write, string(arguments)))
	}
	return []llmtest.Step{a.miss, llmtest.Call(a.shell, `{"command":"touch notes.txt"}`), llmtest.Calls(writes...), llmtest.Say("Done.")}
}

func (a agent) tallyAll(r *result, events []byte) {
	r.calls = map[string]string{}
	for line := range bytes.Lines(events) {
		a.tally(r, line)
	}
}
