package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/bench/peers"
	"patchpal-lsp/tests/llmtest"
)

// An agent is a program that a script can drive, each in the words of its own tools.
type agent struct {
	name string
	argv func(p *place, url string) []string // nil for ours through LSP or ACP
	read func(path string) llmtest.Step
	edit func(path, oldLine, newLine string) llmtest.Step
	// Codex has neither of these two, and is left out of the rows that need them.
	write func(path, text string) llmtest.Step
	shell func(command string) llmtest.Step
}

const request = "Do the work."

func call(name string, arguments object) llmtest.Step { return llmtest.Call(name, encode(arguments)) }

func (b *bench) ours(flags ...string) agent {
	return agent{
		name: viaRun,
		argv: func(*place, string) []string { return append([]string{b.product, "run", request}, flags...) },
		read: func(path string) llmtest.Step { return call("read_file", object{"path": path}) },
		edit: func(path, oldLine, newLine string) llmtest.Step {
			return call("edit_file", object{"path": path, "old_string": oldLine, "new_string": newLine})
		},
		write: func(path, text string) llmtest.Step { return call("write_file", object{"path": path, "content": text}) },
		shell: func(command string) llmtest.Step { return call("run_shell", object{"command": command}) },
	}
}

func (b *bench) pi() agent {
	return agent{
		name: "Pi",
		argv: func(p *place, url string) []string {
			argv, env, err := b.scratch.Pi(p.home, peers.Model{URL: url, Name: "scripted", Key: "none", Window: window})
			check(err)
			p.with(env...)
			return append(argv, "-p", request)
		},
		read: func(path string) llmtest.Step { return call("read", object{"path": path}) },
		edit: func(path, oldLine, newLine string) llmtest.Step {
			return call("edit", object{"path": path, "edits": []object{{"oldText": oldLine, "newText": newLine}}})
		},
		write: func(path, text string) llmtest.Step { return call("write", object{"path": path, "content": text}) },
		shell: func(command string) llmtest.Step { return call("bash", object{"command": command}) },
	}
}

// codexConfig names the newest model for which Codex offers plain tools.
const codexConfig = `model = "gpt-5.5"
model_provider = "local"
model_catalog_json = %q
check_for_update_on_startup = false
web_search = "disabled"
[analytics]
enabled = false
[features]
apps = false
plugins = false
[model_providers.local]
name = "local"
base_url = %q
wire_api = "responses"
`

func (b *bench) codex() agent {
	program, patches := must(b.scratch.Codex()), 0
	return agent{
		name: "Codex",
		argv: func(p *place, url string) []string {
			write(p.home, "models.json", p.run(program, "debug", "models", "--bundled").output())
			write(p.home, ".codex/config.toml", fmt.Sprintf(codexConfig, filepath.Join(p.home, "models.json"), url))
			return []string{program, "exec", "--skip-git-repo-check", "-s", "workspace-write", request}
		},
		read: func(path string) llmtest.Step {
			// Its window cannot be raised, so a low count keeps it from compacting.
			return call("exec_command", object{"cmd": "cat " + path, "login": false}).WithUsage(llm.Usage{Input: 1000, Output: 10})
		},
		edit: func(path, oldLine, newLine string) llmtest.Step {
			patches++
			patch := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path, oldLine, newLine)
			item := object{"type": "custom_tool_call", "call_id": fmt.Sprint("patch_", patches), "name": "apply_patch", "input": patch}
			return llmtest.Raw("data: " + encode(object{"type": "response.output_item.done", "item": item}) +
				"\n\ndata: " + encode(object{"type": "response.completed", "response": object{"id": "resp_1"}}) + "\n\n")
		},
	}
}

// eachAgent interleaves the agents, so that a drift of the machine meets all alike.
func (b *bench) eachAgent(repeats int, measure func(agent)) {
	inEditor, inChat := b.ours(), b.ours()
	inEditor.name, inEditor.argv = viaLSP, nil
	inChat.name, inChat.argv = viaACP, nil
	agents := []agent{b.ours(), inEditor, inChat}
	if !b.skipPeers {
		agents = append(agents, b.pi(), b.codex())
	}
	for range repeats {
		for _, a := range agents {
			measure(a)
		}
	}
}

// A conversation is what one agent made of one script.
type conversation struct {
	*process
	requests []llmtest.Request
	answer   string
	memory   float64 // the peak, in MB
}

// converse plays the steps and then the answer. It follows the memory from the
// last request on, unless the answer is what is measured.
func (b *bench) converse(a agent, root string, steps []llmtest.Step, answer *llmtest.Step) (c conversation) {
	last, resume := make(chan struct{}), make(chan struct{})
	model := llmtest.Start(steps...).Unchecked()
	defer model.Close()
	final := *cmp.Or(answer, new(llmtest.Say("All done.")))
	p := b.place(root, model.URL)
	switch a.name {
	case viaACP:
		model.Add(final)
		c.process, c.answer, c.memory = b.promptThroughACP(p, request)
	case viaLSP:
		model.Add(final)
		e := b.edit(p)
		func() {
			defer func() { c.memory = e.close() }()
			c.process, c.answer = e.server, e.turn(object{"prompt": request})
		}()
	default:
		model.Add(llmtest.Func(func(llmtest.Request) llmtest.Step {
			close(last)
			return llmtest.Gate(resume, final)
		}))
		c.process = p.command(a.argv(p, model.URL)...).start()
		for arrived := false; !arrived && c.peak() > 0; {
			select {
			case <-last:
				arrived = true
			case <-time.After(time.Second):
			}
		}
		c.memory = c.peak()
		close(resume)
		if answer == nil {
			c.memory = max(c.memory, c.finalPeak())
		}
		c.answer = c.wait().output()
	}
	c.requests = model.Requests()
	require(len(c.requests) == len(steps)+1, "%s made %d requests, not %d", a.name, len(c.requests), len(steps)+1)
	return c
}

// step is the median time from a reply to the next request.
func (c conversation) step() float64 {
	var gaps []float64
	for i, next := range c.requests[1:] {
		gaps = append(gaps, ms(next.Read.Sub(c.requests[i].Replied)))
	}
	return median(gaps)
}
