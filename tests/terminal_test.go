package tests

import (
	"io"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/llmtest"
)

// A console is a shell line on a terminal of its own. In the line, $0 is the binary.
type console struct {
	t        *testing.T
	keyboard io.Writer
	shown    chan string
	unread   string
}

func (p *project) console(line string) *console {
	cmd := p.command()
	cmd.Path, cmd.Stdout = needs(p.t, "python3"), nil
	cmd.Args = []string{"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", "sh", "-c", "trap : INT; " + line + `; echo "status $?"`, binary(p.t)}
	keyboard, err := cmd.StdinPipe()
	must(p.t, err)
	screen, err := cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	c := &console{t: p.t, keyboard: keyboard, shown: make(chan string)}
	go func() {
		defer close(c.shown)
		for buffer := make([]byte, 4096); ; {
			n, err := screen.Read(buffer)
			if c.shown <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		for range c.shown {
		}
		_ = cmd.Wait()
	})
	return c
}

// await returns what appears on the screen, up to and with a text.
func (c *console) await(text string) string {
	c.t.Helper()
	for !strings.Contains(c.unread, text) {
		select {
		case more, open := <-c.shown:
			if c.unread += more; open {
				continue
			}
		case <-time.After(30 * time.Second):
		}
		c.t.Fatalf("%q never appeared after:\n%s", text, c.unread)
	}
	before, after, _ := strings.Cut(c.unread, text)
	c.unread = after
	return before + text
}

func (c *console) press(keys string) {
	_, err := io.WriteString(c.keyboard, keys)
	must(c.t, err)
}

const permissionHint, questionHint, steeringNote = "a reason: ", "Your answer: ", "next step"

func TestApprovalOnATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), shell("touch m"),
		call("ask_user", "question", "Workers?", "options", []string{"2", "4"}), done)
	c := p.console(`"$0" run go`)
	contains(t, c.await(permissionHint), "-a\r\n+b")
	c.press("y\n")
	contains(t, c.await(permissionHint), "Run touch m?")
	c.press("no, use make\n")
	c.await(questionHint)
	c.press("2\n")
	contains(t, c.await("status 0"), "Done.")
	p.wantTree(files{"f": "b\n"})
	contains(t, p.results()[1], "Reason: use make")
	contains(t, p.results()[2], "answered: 2")
}

func TestWhatWasTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, nil, llmtest.Gate(gate, shell("touch m")), done)
	c := p.console(`"$0" run go`)
	p.model.Await(1)
	c.press("y\nyes")
	c.await("yes")
	close(gate)
	c.await(permissionHint)
	c.press("\n")
	c.await("status 0")
	p.wantTree(files{})
}

func TestALineTypedDuringATurnSteersIt(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, files{"f": "a\n"}, llmtest.Gate(gate, edit("f", "a", "b\nc")), done)
	c := p.console(`"$0" run go`)
	p.model.Await(1)
	c.press("keep it short\n")
	c.await(steeringNote)
	close(gate)
	c.await(permissionHint)
	c.press("y\n")
	contains(t, c.await("status 0"), "f +2 -1", "Done.")
	contains(t, p.told(), "keep it short")
}

func TestAQuestionReachesTheScreenWhateverIsRedirected(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, line := range []string{`"$0" run go 2>/dev/null`, `echo go | "$0" run - >/dev/null`} {
		p.model.Add(shell("touch m"), done)
		c := p.console(line)
		contains(t, c.await(permissionHint), "touch m")
		c.press("n\n")
		c.await("status 0")
	}
}

func TestTheTerminalShowsTodosAndSaysWhenAQuestionScrollsAway(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, call("todo_write", "todos", []object{{"content": "paint it", "status": "pending"}}),
		shell("touch m"+strings.Repeat("\n", 50)+"ls"), shell("touch n"), done)
	c := p.console(`stty rows 24 cols 80; "$0" run go`)
	contains(t, c.await(permissionHint), "[pending] paint it", "scroll up")
	c.press("n\n")
	lacks(t, c.await(permissionHint), "scroll up")
	c.press("n\n")
	c.await("status 0")
}

func TestCtrlCEndsAnyWaitForTheUser(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, shell("touch m"))
	c := p.console(`"$0" run go`)
	c.await(permissionHint)
	c.press("\x03")
	c.await("status 130")
	p.wantTree(files{})

	c = p.console(`"$0" run -`)
	c.await("Ctrl-D")
	c.press("\x03")
	c.await("status 130")
}
