// Package semantic finds and renames symbols by their meaning. It asks the language servers
// that run in the user's editor, and checks each answer against a search by name, since a
// server that has just started answers from the few files that it has read. It knows nothing of LSP.
package semantic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// Servers are the editor's language servers. Paths are canonical, and a file must be loaded before
// anything is asked about it. The methods are safe for concurrent use, and each takes a bounded time.
type Servers interface {
	// Load has the servers see the present text of some files, and returns the state of the first file's server.
	Load(ctx context.Context, paths []string) (Status, error)
	// Find returns the places that stand in a relation to the symbol at a point.
	Find(ctx context.Context, relation Relation, at Point) ([]Place, error)
	// Describe returns the signature and documentation of the symbol at a point, or "".
	Describe(ctx context.Context, at Point) (string, error)
	// Rename returns the edits that would rename the symbol at a point. It changes nothing.
	Rename(ctx context.Context, at Point, newName string) ([]FileEdit, error)
	// Check returns the diagnostics of a file's present text, and the origins of the servers that answered.
	Check(ctx context.Context, path string) (items []Diagnostic, origins []string, err error)
	// ChangedOnDisk tells the servers of changes that have been made, since some editors watch no files for them.
	ChangedOnDisk(changes []workspace.Change)
}

// The errors of Servers that callers tell apart.
var (
	ErrNoServer    = errors.New("no language server in the editor answers for this file")
	ErrUnsupported = errors.New("the language server does not answer this kind of question")
)

// A Status describes the server of a file.
type Status struct {
	Name string
	Busy bool // it is starting or indexing
	// Starting is true until it has said what it can do. Questions fail meanwhile.
	Starting bool
	// FirstLoad is when a file of this type was first loaded, which may have started the server. It is set even with ErrNoServer.
	FirstLoad time.Time
}

// A Relation is a kind of question about a symbol.
type Relation int

// The relations.
const (
	Definitions Relation = iota
	References
	Implementations
	Callers
	Callees
	Supertypes
	Subtypes
)

// A Point is a byte offset in the text of a file.
type Point struct {
	Path, Text string
	Offset     int
}

// A Place is a point in a server's answer. Its Path is "" in library code that has no file.
type Place struct {
	Point
	Line int // from 1
	// Name and Declaration are those of the caller, the callee or the related type.
	Name        string
	Declaration *Point
}

// A FileEdit is what a rename does to one file.
type FileEdit struct {
	Path, Text string // as they are now
	Edits      []textedit.Edit
	MoveTo     string // a new path, or ""
}

// A Diagnostic is what a language server says about a line.
type Diagnostic struct {
	Line     int    // from 1
	Severity string // error, warning, information or hint
	Source   string
	Message  string
	// Origin is the server that published it, or else its Source. One server may have many sources.
	Origin string
}

// IsProblem reports whether it is an error or a warning.
func (d Diagnostic) IsProblem() bool { return d.Severity == "error" || d.Severity == "warning" }

// In returns the diagnostic as a line for the model, given its file's name.
func (d Diagnostic) In(name string) string {
	text := fmt.Sprintf("%s:%d: %s: %s", name, d.Line, d.Severity, textedit.HeadBytes(d.Message, 2000))
	if d.Source != "" {
		text += " (" + d.Source + ")"
	}
	return text
}
