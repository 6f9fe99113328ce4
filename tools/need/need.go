// Package need names what a tool call asks leave to do. Tools state needs and
// the policy judges them; this package is the vocabulary that they share.
package need

// Kind is the sort of access that is wanted.
type Kind string

// The kinds of access.
const (
	Read    Kind = "read"
	Edit    Kind = "edit"
	Command Kind = "command"
	Web     Kind = "web"
	MCP     Kind = "mcp"
	Memory  Kind = "memory"
)

// A Need is one access. A tool that meets one midway returns it as its error;
// the pipeline gets consent and calls the tool again.
type Need struct {
	Kind Kind

	// For Read and Edit.
	Path      string // absolute, symlinks resolved
	Name      string // as shown: with slashes, relative to the root when inside it
	Outside   bool   // in no workspace folder
	Scratch   bool   // in the part of the session's scratch folder that may be written unasked
	Secret    bool   // holds credentials
	Protected bool   // a change to it can make programs run: .git, .patchpal, editor tasks
	// DropsUnsaved marks the deletion of a file whose buffer holds text that was never saved.
	DropsUnsaved bool
	// ContentUnseen marks a Read by a command that does not print the file, such as ls, rm or a test runner.
	ContentUnseen bool

	Host string // for Web: lower case, without the port
	Line *Line  // for Command
	Tool string // for MCP: mcp__SERVER__TOOL
	// ReadOnly, for MCP, is the server's own word that the tool changes nothing.
	ReadOnly bool
}

func (n *Need) Error() string { return "needs consent to " + n.Describe() }

// Describe words the need as a verb and its object. Two needs with the same
// description are the same access.
func (n *Need) Describe() string {
	switch n.Kind {
	case Read, Edit:
		switch {
		case n.DropsUnsaved:
			return "delete " + n.Name + " with its unsaved changes"
		case n.Secret:
			return string(n.Kind) + " the secret file " + n.Name
		case n.Outside:
			return string(n.Kind) + " " + n.Name + ", outside the workspace"
		}
		return string(n.Kind) + " " + n.Name
	case Command:
		return "run " + n.Line.Describe()
	case Web:
		return "reach " + n.Host
	case MCP:
		return "call " + n.Tool
	}
	return "save a memory"
}
