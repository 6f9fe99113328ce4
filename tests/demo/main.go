// Command demo does the main job once, in a scratch project: a small editor
// picks the Fix action on an error, approves the edit, and has the tests run.
// It uses your model if one answers, and a scripted one if not.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

var project = map[string]string{
	"go.mod":      "module sum\n\ngo 1.22\n",
	"sum.go":      "package sum\n\n// Add returns the sum of a and b.\nfunc Add(a, b int) int {\n\treturn a + c\n}\n",
	"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
}

type reporter struct{}

func (reporter) Helper()                           {}
func (reporter) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (reporter) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "patchpal-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root := filepath.Join(scratch, "sum")
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	for name, text := range project {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			return err
		}
	}

	overrides := map[string]string{"XDG_STATE_HOME": filepath.Join(scratch, "state")}
	getenv := func(name string) string {
		if value, set := overrides[name]; set {
			return value
		}
		return os.Getenv(name)
	}
	if !modelAnswers(root, getenv) {
		fmt.Println("No model of yours answers (see docs/models.md), so a scripted one stands in. The rest is real.")
		model := script()
		defer model.Close()
		overrides["PATCHPAL_MODEL"], overrides["PATCHPAL_BASE_URL"] = "scripted", model.URL
	}

	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- lsp.Serve(context.Background(), far, far, lsp.Options{Getenv: getenv}) }()
	ed := fake.Connect(reporter{}, root, fake.Ours, near)
	defer func() { ed.Close(); <-served }()
	ed.Patience = time.Hour
	ed.Initialize(nil)
	return fix(ed)
}

func modelAnswers(root string, getenv func(string) string) bool {
	a := agent.New(agent.Options{Root: root, Getenv: getenv})
	defer a.Close()
	return a.Doctor(context.Background(), io.Discard)
}

func script() *llmtest.Server {
	return llmtest.Start(
		llmtest.Call("edit_file", `{"path": "sum.go", "old_string": "a + c", "new_string": "a + b"}`),
		llmtest.Call("run_shell", `{"command": "go test ./..."}`),
		llmtest.Func(func(r llmtest.Request) llmtest.Step {
			return llmtest.Say("The tests say:\n" + r.Messages[len(r.Messages)-1].Text)
		}))
}

func fix(ed *fake.Editor) error {
	ed.Replace("sum.go", "package sum\n", "package sum // typed, and not saved\n")
	fmt.Printf("\nThe editor shows sum.go:\n\n%s\n", indent(ed.Text("sum.go")))
	place := ed.Range("sum.go", "+ c")
	action := ed.Action("Fix", "sum.go", place, fake.Object{"range": place, "severity": 1, "message": "undefined: c"})
	fmt.Printf("Code action: %s\n", action.Title)

	keyboard := bufio.NewScanner(os.Stdin)
	outcome := ed.Run(action.Command.Arguments[0]).Attend(func(d *fake.Dialog) {
		var shown struct{ Detail string }
		dialogs := ed.Events("dialog")
		_ = json.Unmarshal(dialogs[len(dialogs)-1].Dialog, &shown) // without it the message still says what is asked
		fmt.Printf("\n%sDialog: %s\n", indent(shown.Detail), d.Message)
		yes, attended := d.Titles()[0], term.IsTerminal(int(os.Stdin.Fd()))
		if attended {
			fmt.Printf("%s? [Y/n] ", yes)
		}
		// With nobody there, only what stays inside the scratch project is allowed.
		routine := strings.HasPrefix(d.Message, "Edit sum.go") || yes == "Save" || shown.Detail == "go test ./..."
		if attended && keyboard.Scan() && !strings.HasPrefix(strings.ToLower(keyboard.Text()), "n") || !attended && routine {
			fmt.Println("→", yes)
			d.Choose(yes)
		} else {
			fmt.Println("→ Deny")
			d.Dismiss()
		}
	})
	if outcome.Stop != "done" {
		return fmt.Errorf("the turn ended with %s: %s", outcome.Stop, outcome.Error)
	}
	fmt.Printf("\nThe editor now shows:\n\n%s\nThe agent answers:\n\n%s", indent(ed.Text("sum.go")), indent(outcome.Text))
	return nil
}

func indent(text string) (indented string) {
	for line := range strings.Lines(text) {
		indented += "    " + strings.TrimSuffix(line, "\n") + "\n"
	}
	return indented
}
