package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	Background  bool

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
	usesOwnTmp  bool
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
	c := &Command{Request: req}
	at, err := req.Files.Resolve(c.wholeTmp(req.Dir))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(at.Path); !at.Outside && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("%s is not a directory; path names the folder to run in", at.Name)
	}
	c.dir = at.Path
	c.path = trustedPath(cmp.Or(req.Options.Env["PATH"], os.Getenv("PATH")), req.Files.Roots())
	if c.interpreter, err = chooseInterpreter(req.Options, c.path); err != nil {
		return nil, err
	}
	c.Line, c.guards = classify.Line(req.Text, classify.Place{Dir: at, Resolve: c.resolve, Dialect: c.interpreter.dialect})
	if at.Path != req.Files.Root() {
		c.Line.Dir = classify.Quote(at.Name)
	}
	for _, n := range c.Line.Accesses() {
		n.Scratch = c.Scratch.IsWritable(n.Path)
	}
	return c, c.placeInSandbox()
}

// resolve counts the scratch folder as a part of the workspace.
func (c *Command) resolve(name string) (workspace.Location, error) {
	at, err := c.Files.ResolveExact(c.wholeTmp(name))
	if c.Scratch.Contains(at.Path) {
		at.Outside = false
		c.usesOwnTmp = c.usesOwnTmp || !c.Scratch.Contains(name) && strings.HasPrefix(name, "/tmp")
	}
	return at, err
}

// wholeTmp turns /tmp itself, as in "cd /tmp", into the scratch folder. The view does that for the paths in it.
func (c *Command) wholeTmp(name string) string {
	if workspace.HasOwnTmp && c.Rules.SandboxesAll && filepath.Clean(name) == "/tmp" && !workspace.WithinAny(c.Files.Roots(), "/tmp") {
		if dir, err := c.Scratch.Dir(); err == nil {
			return dir
		}
	}
	return name
}

// placeInSandbox records in the line whether there is a sandbox for it, and whether that is enough.
func (c *Command) placeInSandbox() error {
	line := c.Line
	line.Confined, line.Unsandboxed, line.UsesOwnTmp = c.Options.Sandbox == "always", c.Unsandboxed, c.usesOwnTmp
	if line.OnlyLooks() && !line.Confined && !line.UsesOwnTmp {
		return nil
	}
	obstacle := c.whyNoSandbox()
	line.Sandbox = obstacle == ""
	switch {
	case !line.Sandbox && line.Confined && !line.Unsandboxed:
		return fmt.Errorf("the setting \"sandbox\" is \"always\", but there is none: %s; with unsandboxed the user is asked to run it anyway", obstacle)
	case !line.Sandbox:
		line.Plain = line.Plain && !line.UsesOwnTmp // outside, its path may lead to a file that was not judged
	case !line.OnlyInquires() && !c.Rules.ReadOnly && slices.ContainsFunc(c.Files.Roots(), mountplan.HoldsHome):
		line.AsksFirst = "the workspace holds your home folder, which the sandbox cannot protect"
	case c.Background && !line.OnlyChecks():
		line.AsksFirst = classify.InBackground
	}
	// The user is told why it asks only if a line like it would otherwise run unasked.
	if !line.Unsandboxed && (c.Rules.SandboxesAll || line.OnlyChecks()) {
		if line.Remark = cmp.Or(line.Remark, line.AsksFirst); !line.Sandbox {
			line.Remark = "there is no sandbox: " + obstacle
		}
	}
	return nil
}

// Need returns what the policy judges.
func (c *Command) Need() *need.Need { return &need.Need{Kind: need.Command, Line: c.Line} }
