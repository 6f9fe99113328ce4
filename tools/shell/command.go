package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/shell/mountplan"
	"patchpal-lsp/tools/workspace"
)

// MaxLine is the longest line, in bytes. Linux passes no argument over 128 KB.
const MaxLine = 120 << 10

// A Request is a line to run, and its surroundings.
type Request struct {
	Text        string
	Dir         string // "" is the root
	Unsandboxed bool

	Options Options
	Files   *workspace.View
	Scratch *workspace.Scratch
	Rules   workspace.FileRules
	Folders *search.Index // caches what each folder holds
}

// A Command is a request that has been judged.
type Command struct {
	Request
	Line *need.Line

	dir         string
	path        []string // the folders of the PATH that are not the project's
	interpreter interpreter
	guards      []classify.Guard
}

// Judge works out what a line would do. It runs nothing of it.
func Judge(req Request) (*Command, error) {
	switch {
	case strings.TrimSpace(req.Text) == "":
		return nil, errors.New("the command is empty")
	case strings.ContainsRune(req.Text, 0):
		return nil, errors.New("the command contains a NUL byte")
	case len(req.Text) > MaxLine:
		return nil, fmt.Errorf("the command is over %d KB; write it to a script, and run that", MaxLine>>10)
	}
	at, err := req.Files.Resolve(req.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(at.Path); !at.Outside && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("%s is not a directory; path names the folder to run in", at.Name)
	}
	c := &Command{Request: req, dir: at.Path}
	c.path = trustedPath(cmp.Or(req.Options.Env["PATH"], os.Getenv("PATH")), req.Files.Roots())
	if c.interpreter, err = chooseInterpreter(req.Options, c.path); err != nil {
		return nil, err
	}
	c.Line, c.guards = classify.Line(req.Text, classify.Place{Dir: at, Resolve: c.resolve, Dialect: c.interpreter.dialect})
	if at.Path != req.Files.Root() {
		c.Line.Dir = classify.Quote(at.Name)
	}
	return c, c.placeInSandbox()
}

// resolve counts the output that we saved for the model as part of the workspace.
func (c *Command) resolve(name string) (workspace.Location, error) {
	at, err := c.Files.ResolveExact(name)
	at.Outside = at.Outside && !c.Scratch.Contains(at.Path)
	return at, err
}

// placeInSandbox records in the line whether there is a sandbox for it.
func (c *Command) placeInSandbox() error {
	line := c.Line
	line.Confined, line.Unsandboxed = c.Options.Sandbox == "always", c.Unsandboxed
	if !line.Confined && !line.Has(need.Check) {
		return nil
	}
	obstacle := c.whyNoSandbox()
	line.Sandbox = obstacle == ""
	switch {
	case line.Sandbox && !line.OnlyInquires() && slices.ContainsFunc(c.Files.Roots(), mountplan.HoldsHome):
		line.AsksFirst, line.Remark = true, "the workspace holds your home folder, which the sandbox cannot protect"
	case line.Sandbox || line.Unsandboxed:
	case line.Confined:
		return fmt.Errorf("the setting \"sandbox\" is \"always\", but there is none: %s; with unsandboxed the user is asked to run it anyway", obstacle)
	default:
		line.Remark = "there is no sandbox: " + obstacle
	}
	return nil
}

// Need returns what the policy judges.
func (c *Command) Need() *need.Need { return &need.Need{Kind: need.Command, Line: c.Line} }
