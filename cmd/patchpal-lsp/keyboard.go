package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/term"

	"mvdan.cc/sh/v3/shell"

	"patchpal-lsp/agent/ui"
)

// A keyboard is the user's terminal, whatever the standard streams are redirected to.
type keyboard struct {
	in, screen *os.File
	// typed gets the line of the read that is under way, if there is one. A read of
	// a terminal cannot be interrupted; it outlasts a withdrawn question.
	typed chan string
}

// openKeyboard returns nil if nobody is there to ask.
func openKeyboard() *keyboard {
	k := &keyboard{in: os.Stdin, screen: os.Stderr}
	var err error
	switch reads, shows := isTerminal(k.in), isTerminal(k.screen); {
	case !reads && !shows:
		return nil
	case !reads:
		k.in, err = os.OpenFile(consoleInput, os.O_RDWR, 0)
	case !shows:
		k.screen, err = os.OpenFile(consoleOutput, os.O_RDWR, 0)
	}
	if err != nil {
		return nil
	}
	return k
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// ask shows a question and returns the next line. What was typed before the
// question could be seen does not count.
func (k *keyboard) ask(ctx context.Context, question string) string {
	discardTyped(k.in)
	select {
	case <-k.typed:
		k.typed = nil
	default:
	}
	fmt.Fprint(k.screen, ui.Visible(question))
	if k.typed == nil {
		typed := make(chan string, 1)
		k.typed = typed
		go func() {
			line, _ := bufio.NewReader(k.in).ReadString('\n')
			typed <- line
		}()
	}
	line := ""
	select {
	case line = <-k.typed:
		k.typed = nil
	case <-ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") { // Ctrl-C or Ctrl-D
		fmt.Fprintln(k.screen)
		return ""
	}
	return strings.TrimSpace(line)
}

// edit opens a file in the user's own editor, and waits until that ends.
func (k *keyboard) edit(ctx context.Context, path string) error {
	usual := "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	// The variable may hold arguments, as in "code --wait".
	words, err := shell.Fields(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), usual), nil)
	if err != nil || len(words) == 0 {
		return errors.New("VISUAL or EDITOR names no program")
	}
	editor := exec.CommandContext(ctx, words[0], append(words[1:], path)...)
	editor.Stdin, editor.Stdout, editor.Stderr = k.in, k.screen, k.screen
	return editor.Run()
}
