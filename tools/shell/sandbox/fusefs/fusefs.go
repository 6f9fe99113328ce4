// Package fusefs is a read-only FUSE file system that shows the machine's files as
// they are, with decoys in place of secrets. A sandbox uses it for all that was
// not scanned for secrets beforehand: it asks a Filter about each name on first use.
package fusefs

import "io/fs"

// FolderPrefix starts the name of each folder that may hold a mount point. Such
// a folder is shown as empty, or a walk would enter the file system from itself.
const FolderPrefix = "patchpal-sandbox-"

// Visibility is how a command sees a file, or a folder and all in it.
type Visibility uint8

// The kinds of visibility.
const (
	Plain     Visibility = iota
	Watched              // each file shows a decoy's text, and reading it is reported
	Hidden               // like Watched, but reading it is not reported
	Empty                // a folder that seems to hold nothing
	Unchecked            // a folder of git's objects: Plain if Filter.IsClean says so, else Empty
)

// A Filter decides what a command sees. It is called from several goroutines while the command runs.
type Filter interface {
	// Visibility judges a name in a folder that is Plain.
	Visibility(path string, kind fs.FileMode) Visibility
	// IsClean reports whether a folder of git's objects holds no hidden file.
	IsClean(objects string) bool
}

// Options say what to show. Their paths are canonical.
type Options struct {
	Filter      Filter
	Fixed       map[string]Visibility  // paths that the filter is not asked about
	Roots       []string               // of the workspace
	Dir         string                 // where the command runs; files on its device keep their inode numbers
	GitSettings []string               // the user's files of git settings, whose decoys lack only the passwords
	IsPrivate   func(path string) bool // whether the sandbox replaces a folder with one of its own, as it does /run
}

// A Report says what a command was refused.
type Report struct {
	Refused  []string // the Watched files and folders that it read
	Sockets  []string // the sockets that it looked up, which cannot be connected to through FUSE
	Replaced string   // a file that was replaced or removed while it was in use
	Overfull bool     // it used more than MaxFiles
}

// MaxFiles is how many files one command may use.
const MaxFiles = 250_000
