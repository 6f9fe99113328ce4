package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"patchpal-lsp/tests/llmtest"
)

const (
	readCount  = 100
	editCount  = 50
	deltaCount = 20_000
	// fileLines of source make 10 KB.
	fileLines = 440
)

// source is a Go file of about so many lines, in which each function has a mark of its own.
func source(id, lineCount int) string {
	var text strings.Builder
	text.WriteString("package sample\n\n")
	for i := range lineCount / 10 {
		fmt.Fprintf(&text, "// Step%d sums the items that pass the limit.\nfunc Step%[1]d(items []int, limit int) (sum int) {\n%s\n"+
			"\tfor _, item := range items {\n\t\tsum += max(item-limit, 0)\n\t}\n\tlog(label, sum)\n\treturn Step%d(items[1:], sum)\n}\n\n", i, markLine(id, i), i/2)
	}
	return text.String()
}

func mark(id, function int) string     { return fmt.Sprintf("mark_%d_%d_", id, function) }
func markLine(id, function int) string { return fmt.Sprintf("\tlabel := %q", mark(id, function)) }
func edited(line string) string        { return strings.Replace(line, "mark", "edited", 1) }

// project makes a folder of 10 KB files.
func (b *bench) project(files int, extension string) (root string, names []string) {
	root = b.folder()
	for i := range files {
		names = append(names, fmt.Sprintf("file%d.%s", i, extension))
		write(root, names[i], source(i, fileLines))
	}
	return root, names
}

func (b *bench) start() {
	start := b.metric("Process start to first model request", "ms", 1.0/4)
	memory := b.metric("Peak memory, one request", "MB", 1.0/3)
	root, _ := b.project(1, "go")
	b.eachAgent(2*b.repeats, func(a agent) {
		c := b.converse(a, root, nil, nil)
		require(bytes.Contains(c.requests[0].Body, []byte(request)) && strings.Contains(c.answer, "All done."), "%s lost the prompt or the answer", a.name)
		start.add(a.name, ms(c.requests[0].Read.Sub(c.began)))
		memory.add(a.name, c.memory)
	})
}

func (b *bench) reads() {
	memory := b.metric("Peak memory, 100 reads", "MB", 1.0/3)
	step := b.metric("One step of 100 reads of 10 KB files", "ms", 1.0/2)
	root, names := b.project(readCount, "go")
	b.eachAgent(b.repeats, func(a agent) {
		var steps []llmtest.Step
		for _, name := range names {
			steps = append(steps, a.read(name))
		}
		c := b.converse(a, root, steps, nil)
		for i, name := range names {
			for _, r := range []llmtest.Request{c.requests[i+1], c.requests[readCount]} {
				marks := bytes.Count(r.Body, fmt.Appendf(nil, "mark_%d_", i))
				require(marks == fileLines/10, "%s sent %d of the marks in %s: %s", a.name, marks, name, tail(string(r.Body)))
			}
		}
		memory.add(a.name, c.memory)
		step.add(a.name, c.step())
	})
}

const middle = fileLines / 20

func requireEdited(who, root, name string, id int) {
	line := markLine(id, middle)
	require(read(root, name) == strings.Replace(source(id, fileLines), line, edited(line), 1), "%s did not edit %s as told", who, name)
}

func (b *bench) edits(extension, kind string) {
	step := b.metric("One step of 50 one-line edits of 10 KB files, "+kind, "ms", 1.0/2)
	step.editorRatio = 1 // the peers only write a file, while we also wait for the editor to confirm the edit
	b.eachAgent(b.repeats, func(a agent) {
		root, names := b.project(editCount, extension)
		var steps []llmtest.Step
		for i, name := range names {
			steps = append(steps, a.edit(name, markLine(i, middle), edited(markLine(i, middle))))
		}
		c := b.converse(a, root, steps, nil)
		for i, name := range names {
			requireEdited(a.name, root, name, i)
		}
		step.add(a.name, c.step())
	})
}

func (b *bench) stream() {
	cpu := b.metric("CPU time for a reply streamed in 20,000 pieces", "ms", 1.0/2)
	extra := b.metric("The same, without the time for start-up", "ms", 1.0/2)
	root := b.folder()
	b.eachAgent(b.repeats, func(a agent) {
		take := func(deltas int) float64 {
			c := b.converse(a, root, nil, new(llmtest.Stream(deltas)))
			words := strings.Count(c.answer, strings.TrimSpace(llmtest.Word))
			require(words == deltas, "%s gave %d of %d words", a.name, words, deltas)
			return ms(c.cpu())
		}
		all := take(deltaCount)
		cpu.add(a.name, all)
		extra.add(a.name, all-take(1))
	})
}

func (b *bench) prompt() {
	size := func(a agent) float64 {
		type message struct {
			Role    string
			Content json.RawMessage
		}
		body := decode[struct {
			Tools           json.RawMessage
			Messages, Input []message
		}](b.converse(a, b.folder(), nil, nil).requests[0].Body)
		system := 0
		for _, m := range append(body.Messages, body.Input...) {
			switch {
			case m.Role != "system" && m.Role != "developer":
			case bytes.HasPrefix(m.Content, []byte("[")):
				for _, part := range decode[[]struct{ Text string }](m.Content) {
					system += len(part.Text)
				}
			case m.Content != nil:
				system += len(decode[string](m.Content))
			}
		}
		require(system > 0 && len(body.Tools) > 0, "%s sent %d bytes of system prompt and %d of tools", a.name, system, len(body.Tools))
		return float64(system + len(body.Tools))
	}
	minimal := b.metric("System prompt and tool schemas, `minimal` without web", "B", 0)
	full := b.metric("System prompt and tool schemas, `default`", "B", 0)
	minimal.bound, full.bound = 2600, 12_000
	offline := b.ours("--profile", "minimal")
	argv := offline.argv
	offline.argv = func(p *place, url string) []string { return argv(p.with("PATCHPAL_ENABLE_WEB=false"), url) }
	minimal.add(viaRun, size(offline))
	b.eachAgent(1, func(a agent) {
		n := size(a)
		if full.add(a.name, n); !isOurs(a.name) {
			minimal.add(a.name, n)
		}
	})
}

func (b *bench) selection() {
	requests := b.metric("Model requests for an edit of a selection (Pi: read, edit, reply)", "", 0)
	requests.bound = 1
	line := markLine(0, middle)
	if pi := b.pi(); !b.skipPeers {
		root, names := b.project(1, "go")
		c := b.converse(pi, root, []llmtest.Step{pi.read(names[0]), pi.edit(names[0], line, edited(line))}, nil)
		requireEdited(pi.name, root, names[0], 0)
		requests.add(pi.name, float64(len(c.requests)))
	}
	root, names := b.project(1, "go")
	model := llmtest.Start(b.ours().edit(names[0], line, edited(line)), llmtest.Say("All done."))
	defer model.Close()
	e := b.edit(b.place(root, model.URL))
	defer e.close()
	e.open(names[0])
	e.turn(object{"prompt": request, "quick": true, "uri": e.uri(names[0]), "range": lines(10*middle+2, 10*middle+11)})
	require(bytes.Contains(model.Requests()[0].Body, []byte(mark(0, middle))), "the first request lacks the selection")
	requireEdited(viaLSP, root, names[0], 0)
	requests.add(viaLSP, float64(len(model.Requests())))
}
