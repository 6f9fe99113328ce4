package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"patchpal-lsp/tests/llmtest"
)

const (
	// The steps of the task, in the shares that two recorded sessions of a frontier model had.
	taskReads, taskEdits, taskCommands, taskWrites = 76, 128, 188, 8

	readBytes, editBytes, outputBytes, newFileBytes = 5000, 1400, 700, 10_000

	// The prices of a byte that repeats the last request from its start, and of any other.
	cachedPrice, freshPrice = 0.1, 1.25

	recentSteps  = 20
	resultsEdits = 266
)

// code returns whole lines of Go statements, about so many bytes, that no other call returns.
func code(tag string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size-20; i++ {
		fmt.Fprintf(&text, "\ttotal += weigh(items[%d], %s)\n", i, tag)
	}
	return text.String()
}

func goFile(body string) string { return "package sample\n\nfunc sum() {\n" + body + "}\n" }

// A task is a script for one agent, with the files that it starts from.
type task struct {
	root  string
	steps []llmtest.Step
	marks []string          // for each step, text that shows that its call or its output is in a request
	want  map[string]string // the files that it must leave
}

// edit adds an edit of a 5 KB file, whose old and new text together have editBytes.
func (t *task) edit(a agent, id int) {
	name, mark := fmt.Sprintf("edit%d.go", id), fmt.Sprintf("new%d_", id)
	before, after := code("above", 2000), code("below", 2400)
	// A frontier model's edit repeats a few lines around the change, and adds more than it removes.
	context := code(fmt.Sprintf("kept%d_", id), editBytes/5)
	old, fresh := context+code("old", editBytes/5), context+code(mark, 2*editBytes/5)
	write(t.root, name, goFile(before+old+after))
	t.want[name] = goFile(before + fresh + after)
	t.steps, t.marks = append(t.steps, a.edit(name, old, fresh)), append(t.marks, mark)
}

// longTask mixes the steps in a fixed order. No step repeats another, so nothing is saved by spotting repeats.
func (b *bench) longTask(a agent) *task {
	t := &task{root: b.folder(), want: map[string]string{}}
	kinds := slices.Concat(slices.Repeat([]string{"read"}, taskReads), slices.Repeat([]string{"edit"}, taskEdits),
		slices.Repeat([]string{"command"}, taskCommands), slices.Repeat([]string{"write"}, taskWrites))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	for id, kind := range kinds {
		name, mark := fmt.Sprintf("%s%d.go", kind, id), fmt.Sprintf("mark%d_", id)
		switch kind {
		case "edit":
			t.edit(a, id)
			continue
		case "read":
			write(t.root, name, goFile(code(mark, readBytes)))
			t.steps = append(t.steps, a.read(name))
		case "command":
			write(t.root, name, code(mark, outputBytes))
			t.steps = append(t.steps, a.shell("cat "+name))
		case "write":
			t.want[name] = goFile(code(mark, newFileBytes))
			t.steps = append(t.steps, a.write(name, t.want[name]))
		}
		t.marks = append(t.marks, mark)
	}
	return t
}

// perform checks that the agent did the work, and that each request held the latest steps.
func (b *bench) perform(a agent, t *task) []llmtest.Request {
	requests := b.converse(a, t.root, t.steps, nil).requests
	for name, text := range t.want {
		require(read(t.root, name) == text, "%s did not leave %s as told", a.name, name)
	}
	for i, r := range requests {
		for _, mark := range t.marks[max(i-recentSteps, 0):i] {
			require(bytes.Contains(r.Body, []byte(mark)), "request %d of %s lacks %s", i, a.name, mark)
		}
	}
	return requests
}

// usAndPi are the agents of the rows that count bytes. Ours has its default of dropping old output.
func (b *bench) usAndPi() []agent {
	ours := b.ours()
	argv := ours.argv
	ours.argv = func(p *place, url string) []string { return argv(p.with("PATCHPAL_DROP_OLD_OUTPUT=true"), url) }
	if b.skipPeers {
		return []agent{ours}
	}
	return []agent{ours, b.pi()}
}

// A chatBody is the part of a request that a service bills.
type chatBody struct {
	Tools    json.RawMessage
	Messages []json.RawMessage
}

func (b *bench) cost() {
	cost := b.metric("Input cost of a 400-step task, in bytes at the plain price", "MB", 1.0/2)
	for _, a := range b.usAndPi() {
		var total float64
		var last []json.RawMessage
		for _, r := range b.perform(a, b.longTask(a)) {
			body := decode[chatBody](r.Body)
			parts, price := append([]json.RawMessage{body.Tools}, body.Messages...), cachedPrice
			for i, part := range parts {
				if i >= len(last) || !bytes.Equal(part, last[i]) {
					price = freshPrice
				}
				total += price * float64(len(part))
			}
			last = parts
		}
		cost.add(a.name, total/1e6)
	}
}

func (b *bench) editResults() {
	size := b.metric("Results of 266 edits", "KB", 1)
	for _, a := range b.usAndPi() {
		t := &task{root: b.folder(), want: map[string]string{}}
		for id := range resultsEdits {
			t.edit(a, id)
		}
		total := 0
		for _, r := range b.perform(a, t)[1:] {
			messages := decode[chatBody](r.Body).Messages
			result := decode[struct{ Role, Content string }](messages[len(messages)-1])
			require(result.Role == "tool", "a request of %s does not end with a result", a.name)
			total += len(result.Content)
		}
		size.add(a.name, float64(total)/1e3)
	}
}
