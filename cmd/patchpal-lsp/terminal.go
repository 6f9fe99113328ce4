package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/ui"
)

// flushDelay gathers streamed text into few writes.
const flushDelay = 16 * time.Millisecond

// A terminal is the agent's host on the command line. The answer goes to
// stdout and all else to stderr.
type terminal struct {
	json     bool
	verbose  bool // it shows calls and their output
	live     bool // stdout is a screen, so text is shown as it comes
	keyboard func() *keyboard

	mu       sync.Mutex
	flushing *time.Timer
	asking   bool
	held     []ui.Event // that came while a question waited
	out      *bufio.Writer
	progress *bufio.Writer
	text     strings.Builder // of the reply so far
	openLine *bufio.Writer   // which of the two stands in the middle of a line
}

func newTerminal(asJSON, verbose bool) *terminal {
	return &terminal{
		json: asJSON, verbose: verbose, live: isTerminal(os.Stdout), keyboard: sync.OnceValue(openKeyboard),
		out: bufio.NewWriter(os.Stdout), progress: bufio.NewWriter(os.Stderr),
	}
}

// forStdout keeps text from steering a terminal, and leaves it exact for a pipe.
func forStdout(text string) string {
	if isTerminal(os.Stdout) {
		return ui.Visible(text)
	}
	return text
}

func (t *terminal) Emit(e ui.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.json:
		_ = json.NewEncoder(t.out).Encode(e) // a closed stdout must not stop an edit halfway
	case !t.asking:
		t.show(e)
	case e.Type != ui.OutputEvent:
		t.held = append(t.held, e)
	}
	if !e.IsStreamed() {
		t.flush()
	} else if t.flushing == nil {
		t.flushing = time.AfterFunc(flushDelay, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.flush()
		})
	}
}

func (t *terminal) flush() {
	if t.flushing != nil {
		t.flushing.Stop()
		t.flushing = nil
	}
	t.out.Flush()
	t.progress.Flush()
}

func (t *terminal) show(e ui.Event) {
	speaker := ""
	if e.Agent != "" {
		speaker = "[" + e.Agent + "] "
	}
	switch {
	case e.Type == ui.NoticeEvent:
		t.line(speaker + e.Text)
	case !t.verbose:
	case e.Type == ui.TextEvent && t.live:
		t.write(t.out, e.Text)
	case e.Type == ui.TextEvent:
		t.text.WriteString(e.Text)
	case e.Type == ui.RestartEvent:
		t.text.Reset()
	case e.Type == ui.CallEvent:
		// What the model said before a call was not its answer.
		t.write(t.progress, t.text.String())
		t.text.Reset()
		t.line("• " + speaker + e.Title)
	case e.Type == ui.PendingEvent && len(e.Pending) > 0:
		t.line("The model gets your message before its next step.")
	case e.Type == ui.TodosEvent:
		for _, todo := range e.Todos {
			t.line("  [" + todo.Status + "] " + todo.Content)
		}
	case e.Type == ui.OutputEvent && t.live:
		t.write(t.progress, e.Text)
	case e.Type == ui.ResultEvent && !e.Failed:
		for _, file := range e.Files {
			t.line(fmt.Sprintf("  %s +%d -%d", file.Name, file.Added, file.Removed))
		}
	case e.Type == ui.ResultEvent:
		lines := strings.Split(strings.TrimSpace(e.Text), "\n")
		cause := lines[len(lines)-1]
		if strings.HasPrefix(e.Text, "Error: ") {
			cause = lines[0]
		}
		cause, _ = ui.OneLine(cause, 400)
		t.line("  " + cause)
	}
}

func (t *terminal) write(to *bufio.Writer, text string) {
	if text == "" {
		return
	}
	if t.openLine != to {
		t.endLine()
	}
	_, _ = to.WriteString(ui.Visible(text))
	if t.openLine = to; strings.HasSuffix(text, "\n") {
		t.openLine = nil
	}
}

func (t *terminal) endLine() {
	if t.openLine != nil {
		_ = t.openLine.WriteByte('\n')
		t.openLine = nil
	}
	t.flush()
}

func (t *terminal) line(text string) {
	t.endLine()
	t.write(t.progress, strings.TrimSuffix(text, "\n")+"\n")
}

// finish prints the answer, unless it has been streamed, and what the turn cost.
func (t *terminal) finish(outcome agent.Outcome) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if outcome.Stop != agent.Done {
		outcome.Text = t.text.String() // as far as it came
	}
	if t.endLine(); !t.json && !t.live && outcome.Text != "" {
		fmt.Fprintln(t.out, strings.TrimSuffix(outcome.Text, "\n"))
	}
	if !t.json && outcome.Usage.Requests > 0 {
		t.line(fmt.Sprintf("%s; session %s", outcome.Usage, outcome.Session))
	}
	t.flush()
	return unwritten(t.out.Flush())
}

// unwritten words a failure to print. A reader that has seen enough, such as head, is none.
func unwritten(err error) error {
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return fmt.Errorf("the answer could not be written: %w", err)
}
