package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tests/llmtest"
)

// agentWork times the tools that act on a conversation.
func (w *sweep) agentWork() {
	var todos []object
	for i := range 10 * w.scale {
		todos = append(todos, object{"content": fmt.Sprint("Chore ", i), "status": []string{"pending", "completed"}[i%2]})
	}
	list := object{"todos": todos}
	listed := func(tool string, arguments object, want string) {
		w.useTool(tool, func() use { return use{arguments: arguments, want: want, before: list} })
	}
	w.useTool("todo_write", fixed(list, `\d`))
	listed("todo_add", object{"description": "One more"}, fmt.Sprint(len(todos)+1))
	listed("todo_list", object{}, "Chore 8")
	listed("todo_complete", object{"task_id": 1}, "(?i)completed|Chore 0")
	listed("todo_update", object{"task_id": 1, "description": "Other"}, "(?i)updated|Other")
	listed("todo_remove", object{"task_id": 1}, "(?i)removed")
	listed("todo_clear", object{}, "(?i)removed|cleared")
	listed("todo_pause", object{"reason": "Lunch"}, "(?i)paused")

	words := strings.Repeat("word ", 10*w.scale)
	w.useTool("list_skills", fixed(object{}, "commit"))
	w.useTool("use_skill", fixed(object{"skill_name": "commit", "args": words}, "commit"))
	w.useTool("save_memory", fixed(object{"fact": words, "scope": "global"}, "(?i)MEMORY|remember"))
	w.useTool("list_subagents", fixed(object{}, "explore"))
	w.useTool("check_async_tasks", fixed(object{}, "(?i)no "))
	w.useTool("task", func() use {
		return use{arguments: object{"subagent_name": "explore", "goal_prompt": words}, want: "Explored", inner: []llmtest.Step{llmtest.Say("Explored.")}}
	})
	// The command line would need a terminal for these two.
	w.time("submit_plan", viaLSP, func() time.Duration {
		s := w.session(w.apart())
		defer s.close()
		s.command("setMode", object{"mode": "plan"})
		result, took := s.use(nil, call("submit_plan", object{"plan": strings.Repeat("1. Do a chore.\n", 10*w.scale)}))
		w.expect(result, "approved")
		return took
	})
	w.useFromEditor("ask_user", fixed(object{"question": words, "options": []string{"Left", "Right"}}, "Left"))
}

// controlWork times the commands whose input has no size.
func (w *sweep) controlWork() {
	w.subcommand("patchpal-lsp", "--version")
	w.subcommand("Usage", "--help")
	w.subcommand("read_file", "tool")
	w.subcommand("scripted", "doctor")
	w.subcommand("(?i)nvim|neovim", "setup", "nvim")
	if _, err := exec.LookPath("hx"); err == nil {
		w.subcommand("language-server", "setup", "helix")
	} else if !w.large {
		fmt.Fprintln(os.Stderr, "setup helix is left out:", err)
	}
	w.askCommand("setModel", object{"model": "scripted"}, "scripted")
	w.askCommand("setMode", object{"mode": "yolo"}, "yolo")
	w.askCommand("permissions", object{}, "grants")
	for method, params := range map[string]object{
		"workspace/didChangeConfiguration":    {"settings": object{"maxSteps": 500}},
		"workspace/didChangeWorkspaceFolders": {"event": object{"added": []any{}, "removed": []any{}}},
	} {
		w.ask(method, "", func(s *session) []byte { s.notify(method, params); s.ping(); return nil })
	}
	w.askAfter("patchpal.cancel", "", func(s *session) {
		count := len(s.model.Requests())
		s.model.Add(llmtest.Hang())
		s.command("run", object{"prompt": request})
		s.model.Await(count + 1)
	}, func(s *session) []byte { return s.command("cancel", object{}) })
	w.time("patchpal.answer", viaLSP, func() time.Duration {
		s, asked := w.server(), make(chan struct{}, 1)
		s.mu.Lock()
		s.dialogs = asked
		s.mu.Unlock()
		count := len(s.model.Requests())
		s.model.Add(call("ask_user", object{"question": "Which way?", "options": []string{"Left", "Right"}}), llmtest.Say("All done."))
		s.command("run", object{"prompt": request})
		select {
		case <-asked:
		case <-time.After(patience):
		}
		defer s.command("cancel", object{})
		return timed(func() { s.command("answer", object{"choice": "Left"}); s.model.Await(count + 2) })
	})
	w.askCommand("setTools", object{"tools": []string{"read_file", "grep"}}, "grep")
}

// A chatter is a model that calls tools until it has no steps left. It keeps no
// request, unlike the scripted one: a long turn sends gigabytes.
type chatter struct {
	mu      sync.Mutex
	left    int
	width   int // calls in a step
	calls   int
	replied time.Time
	gaps    []float64 // from a reply to the next request
	size    int64     // of the last request
}

func (c *chatter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A large buffer, so that reading is not what is measured.
	size, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, 256<<10))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gaps, c.size = append(c.gaps, ms(time.Since(c.replied))), size
	delta, reason := object{"content": "All done."}, "stop"
	if c.left > 0 {
		c.left--
		var calls []object
		for i := range c.width {
			c.calls++
			name, arguments := "read_lines", object{"path": "types.go", "start_line": 1, "end_line": 1}
			if c.calls%10 == 0 {
				name, arguments = "write_file", object{"path": fmt.Sprintf("note%d.txt", c.calls/100), "content": fmt.Sprintln(c.calls)}
			}
			function := object{"name": name, "arguments": encode(arguments)}
			calls = append(calls, object{"index": i, "id": fmt.Sprint("c", c.calls), "type": "function", "function": function})
		}
		delta, reason = object{"tool_calls": calls}, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(object{"choices": []object{{"delta": delta, "finish_reason": reason}}}))
	c.replied = time.Now()
}

// play has a turn take so many steps. It returns their median time, and the last request's size.
func (c *chatter) play(steps, width int, turn func()) (step time.Duration, size int64) {
	c.mu.Lock()
	c.left, c.width, c.gaps = steps, width, nil
	c.mu.Unlock()
	turn()
	c.mu.Lock()
	defer c.mu.Unlock()
	require(len(c.gaps) == steps+1, "the turn took %d requests, not %d", len(c.gaps), steps+1)
	return time.Duration(median(c.gaps) * float64(time.Millisecond)), c.size
}

// historyWork times what follows a long turn, in which every tenth call is an edit.
// The larger history has ten calls in each step, since 10,000 steps would send over 10 GB.
func (w *sweep) historyWork() {
	c := &chatter{}
	model := serveChat(c)
	defer model.Close()
	var size int64
	history := sync.OnceValue(func() *place {
		p := w.at().with("PATCHPAL_BASE_URL=" + model.URL + "/v1")
		_, size = c.play(1000, w.scale, func() { p.run(w.product, "run", request) })
		return p
	})
	w.time("patchpal-lsp sessions", viaShell, func() time.Duration {
		done := history().run(w.product, "sessions")
		w.expect(done.output(), request)
		return done.wall
	})
	w.timeAtMost(1, "patchpal-lsp undo", viaShell, func() time.Duration {
		done := history().run(w.product, "undo")
		w.expect(done.output(), `note\d`)
		return done.wall
	})
	w.time("patchpal-lsp run --continue", viaShell, func() (took time.Duration) {
		p := history()
		_, sent := c.play(0, 1, func() { took = p.run(w.product, "run", "--continue", request).wall })
		require(sent > size, "the history was not sent")
		return took
	})
	w.timeAtMost(1, "one late step", viaRun, func() time.Duration {
		p := history()
		step, _ := c.play(30, 1, func() { p.run(w.product, "run", "--continue", request) })
		return step
	})

	var e *editor
	var id string
	server := sync.OnceValue(func() *editor {
		e = w.edit(history())
		id = decode[struct{ Sessions []struct{ ID string } }](e.command("sessions", object{})).Sessions[0].ID
		return e
	})
	command := func(repeats int, work string, argument func() object) {
		w.timeAtMost(repeats, "patchpal."+work, viaLSP, func() time.Duration {
			e := server()
			return timed(func() { e.command(strings.Fields(work)[0], argument()) })
		})
	}
	command(w.repeats, "sessions", func() object { return object{} })
	command(1, "sessions open", func() object { return object{"open": id} })
	command(w.repeats, "status", func() object { return object{"session": id} })
	w.timeAtMost(1, "one late step", viaLSP, func() time.Duration {
		e := server()
		step, sent := c.play(30, 1, func() { e.turn(object{"prompt": request, "session": id}) })
		require(sent > size, "the history was not sent")
		return step
	})
	command(1, "compact", func() object { return object{"session": id} })
	if e != nil {
		w.attempt(w.input+": ending the server", func() { e.close() })
	}
}
