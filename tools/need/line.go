package need

import "slices"

// A Class says what a simple command can do.
type Class int

// The classes.
const (
	Other    Class = iota // anything
	ReadOnly              // only looks
	Check                 // a test runner, build or type check: it runs the project's code
	Probe                 // a network diagnostic
)

// Unknown stands for a word whose value only the running shell knows.
const Unknown = "\x00"

// A Line is a shell line as the classifier understood it.
type Line struct {
	Text string
	Dir  string // the folder that it starts in, as shown; "" is the root
	// Remark is a clause for the dialog, such as why there is no sandbox.
	Remark string

	// Calls are the simple commands, those in substitutions included.
	Calls []Call
	// Reach adds the commands behind wrappers such as env, xargs and bash -c.
	// Where the line hides what it runs, it holds guesses.
	Reach [][]string
	// Paths are the accesses of the line itself: its folder and its redirects.
	Paths []*Need
	// Plain is true if Calls tell the whole story: the line parses, and has no
	// file redirect, loop, function or variable of its own.
	Plain bool

	// AsksFirst says why the sandbox is not enough to run it unasked, such as "it installs packages".
	AsksFirst string
	// OutsideTargets are the paths outside the workspace that its commands may write. They need not exist yet.
	OutsideTargets []string

	UsesOwnTmp  bool // it names a path in /tmp that means another file in the sandbox than outside
	Sandbox     bool // a sandbox is there for it
	Confined    bool // the settings put every command in the sandbox
	Unsandboxed bool // it asks to run outside the sandbox
	Unguarded   bool // it only looks, but secret files cannot be kept out of what it shows
}

// A Call is one simple command.
type Call struct {
	Words []string // assignments, program and arguments, unquoted
	Class Class
	// Inquiry marks a check that only reports, such as "go version". It may still
	// run code of the project, which can choose the toolchain.
	Inquiry bool
	// MayPrintAnyFile marks a call that is neither read-only, nor a check, nor a usual step of a build.
	MayPrintAnyFile bool
	// Stem is how many leading words name the job, as two do in "git commit -m x".
	// It is 0 if no grant should cover the call by its first words.
	Stem int
	// Needs are the files that it reads and the hosts that it reaches. For
	// class Other they are the arguments that name a file.
	Needs []*Need
}

// Accesses returns every file and host that the line is known to touch.
func (l *Line) Accesses() []*Need {
	needs := slices.Clone(l.Paths)
	for _, call := range l.Calls {
		needs = append(needs, call.Needs...)
	}
	return needs
}

// Has reports whether one of the line's calls is of this class.
func (l *Line) Has(class Class) bool {
	return slices.ContainsFunc(l.Calls, func(c Call) bool { return c.Class == class })
}

// OnlyLooks reports whether the line changes nothing and runs no code of the project.
func (l *Line) OnlyLooks() bool { return l.Plain && !l.Has(Other) && !l.Has(Check) }

// OnlyInquires is OnlyLooks, but lets inquiries pass.
func (l *Line) OnlyInquires() bool {
	return l.Plain && !l.Has(Other) && !slices.ContainsFunc(l.Calls, func(c Call) bool { return c.Class == Check && !c.Inquiry })
}

// OnlyChecks reports whether the line only looks, and runs tests or builds.
func (l *Line) OnlyChecks() bool { return l.Plain && !l.Has(Other) && !l.Has(Probe) }

// Outside returns the need to run the line outside the sandbox. The remark tells the user why.
func (l *Line) Outside(remark string) *Need {
	line := *l
	line.Unsandboxed, line.Remark = true, remark
	return &Need{Kind: Command, Line: &line}
}

// WithoutGuards returns the need to run the line though its output may show secret files.
func (l *Line) WithoutGuards(remark string) *Need {
	line := *l
	line.Unguarded, line.Unsandboxed, line.Remark = true, false, remark
	return &Need{Kind: Command, Line: &line}
}

// Source returns a text that does what the line does when run at the root.
func (l *Line) Source() string {
	if l.Dir == "" {
		return l.Text
	}
	return "cd " + l.Dir + " && " + l.Text
}

// Describe returns the line, with whatever sets it apart from another run of
// the same text.
func (l *Line) Describe() string {
	switch {
	case l.Unsandboxed:
		return "outside the sandbox: " + l.Source()
	case l.Unguarded:
		return "with secret files in view: " + l.Source()
	}
	return l.Source()
}
