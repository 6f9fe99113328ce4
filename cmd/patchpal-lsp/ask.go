package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"patchpal-lsp/agent/ui"
)

func (t *terminal) Ask(ctx context.Context, d ui.Dialog) ui.Answer {
	keyboard := t.keyboard()
	if keyboard == nil {
		return ui.Nobody{}.Ask(ctx, d)
	}
	t.hold(true)
	defer t.hold(false)
	defer keyboard.resumeSteering()
	for {
		typed := keyboard.ask(ctx, question(d, keyboard.screen))
		if d.Document == "" || !strings.EqualFold(typed, "e") {
			return interpret(d, typed)
		}
		if err := keyboard.edit(ctx, d.Document); err != nil {
			fmt.Fprintf(keyboard.screen, "The editor failed: %v. Edit %s in another window, then answer.\n", err, d.Document)
		}
	}
}

// hold keeps what other calls report from scrolling a question away.
func (t *terminal) hold(asking bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.held {
		t.show(e)
	}
	t.asking, t.held = asking, nil
	t.write(t.progress, t.text.String()) // what the question is about, such as a plan
	t.text.Reset()
	t.endLine()
}

func question(d ui.Dialog, screen *os.File) string {
	var b strings.Builder
	if !strings.Contains(d.Message, d.Detail) {
		fmt.Fprintln(&b, strings.TrimSuffix(d.Detail, "\n"))
	}
	fmt.Fprintln(&b, d.Message)
	if d.Covers != "" {
		fmt.Fprintln(&b, "Remembering covers "+d.Covers+".")
	}
	for i, choice := range d.Choices {
		if numbered(d) {
			fmt.Fprintf(&b, "  %d. %s\n", i+1, choice)
		} else {
			fmt.Fprintf(&b, "  - %s\n", choice)
		}
	}
	if width, height, err := term.GetSize(int(screen.Fd())); err == nil && width > 0 {
		rows := 0
		for line := range strings.Lines(b.String()) {
			rows += 1 + (len(line)+7*strings.Count(line, "\t"))/width
		}
		if rows >= height {
			fmt.Fprintln(&b, "This is more than the screen shows: scroll up to see all of it.")
		}
	}
	if d.Document != "" {
		return b.String() + "A number, e to edit it, or what to change: "
	}
	if d.FreeText {
		return b.String() + "Your answer: "
	}
	return b.String() + "A number, y, or n and a reason: "
}

// numbered reports whether a number picks a choice by its place, and could not be a choice itself.
func numbered(d ui.Dialog) bool {
	return !d.Number && !slices.ContainsFunc(d.Choices, func(choice string) bool {
		_, err := strconv.Atoi(choice)
		return err == nil
	})
}

// interpret reads a typed answer. For a permission, whatever is not a yes denies and is the reason.
func interpret(d ui.Dialog, typed string) ui.Answer {
	if n, err := strconv.Atoi(typed); err == nil && numbered(d) && n >= 1 && n <= len(d.Choices) {
		return ui.Answer{Choice: d.Choices[n-1]}
	}
	if i := slices.IndexFunc(d.Choices, func(choice string) bool { return strings.EqualFold(choice, typed) }); i >= 0 {
		return ui.Answer{Choice: d.Choices[i]}
	}
	word, reason, _ := strings.Cut(typed, " ")
	switch word = strings.ToLower(strings.TrimRight(word, ",.:")); {
	case reason == "" && (word == "y" || word == "yes") && (d.Kind != ui.QuestionDialog || !d.FreeText):
		return ui.Answer{Choice: d.Choices[0]}
	case d.FreeText:
		return ui.Answer{Choice: typed}
	case word == "n" || word == "no":
		return ui.Answer{Reason: reason}
	}
	return ui.Answer{Reason: typed}
}
