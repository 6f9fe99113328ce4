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
	"sync"

	"golang.org/x/term"

	"mvdan.cc/sh/v3/shell"

	"patchpal-lsp/agent/ui"
)

// A keyboard is the user's terminal, whatever the standard streams are redirected to.
type keyboard struct {
	in, screen *os.File

	mu      sync.Mutex
	reading bool              // a read of a terminal cannot be interrupted, so it outlasts a withdrawn question
	answer  chan string       // gets the next line while a question waits
	steer   func(line string) // gets the other lines; nil leaves them to the user's shell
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

// readLine starts to read a line, unless that is under way. It needs k.mu.
func (k *keyboard) readLine() {
	if k.reading {
		return
	}
	k.reading = true
	go func() {
		line, err := bufio.NewReader(k.in).ReadString('\n')
		k.mu.Lock()
		defer k.mu.Unlock()
		k.reading = false
		if k.answer != nil {
			k.answer <- line
			k.answer = nil
		} else if k.steer != nil && err == nil {
			k.steer(strings.TrimSpace(line))
			k.readLine()
		}
	}()
}

// steerWith passes each line that answers no question to steer, which must not block.
func (k *keyboard) steerWith(steer func(line string)) {
	k.mu.Lock()
	k.steer = steer
	k.mu.Unlock()
	k.resumeSteering()
}

// resumeSteering is called when a question is over. Until then no read is under way, so that
// the user's editor can have the terminal.
func (k *keyboard) resumeSteering() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.steer != nil {
		k.readLine()
	}
}

// ask shows a question and returns the next line. What was typed before the
// question could be seen does not count.
func (k *keyboard) ask(ctx context.Context, question string) string {
	answer := make(chan string, 1)
	k.mu.Lock() // before the question shows, or a quick answer would steer the turn instead
	discardTyped(k.in)
	fmt.Fprint(k.screen, ui.Visible(question))
	k.answer = answer
	k.readLine()
	k.mu.Unlock()
	line := ""
	select {
	case line = <-answer:
	case <-ctx.Done():
	}
	k.mu.Lock()
	k.answer = nil
	k.mu.Unlock()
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
