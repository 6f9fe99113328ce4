// Package sandbox confines a command to the workspace and build caches, with no
// network, and notices what the command tried to reach. It is told which
// files to show and to hide, and knows nothing of permissions.
package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

// A Spec says what a command may do. Its paths are canonical.
type Spec struct {
	Dir           string   // the folder to run in
	Roots         []string // the workspace's folders, which are writable
	ReadOnlyRoots bool     // the roots are not writable after all
	Tmp           string   // writable, and on Linux also mounted as /tmp; with "", that is a new empty folder
	Closed        bool     // no other project may be read, even on a system without FUSE
	ReadOnly      []string // paths inside the roots
	Pinned        []string // folders inside the roots that cannot be renamed
	Shown         []string // mounted directly, read-only; the rest is seen through FUSE
	Reachable     []string // folders that must exist, even below a private one such as /tmp
	Hidden        []string
	Watched       []string // hidden too, and reading one is reported
	Histories     []string // folders of git's objects that hold a hidden file, and so are hidden
	Unchecked     []string // folders of git's objects that may hold one
	NoVCSStamp    bool     // go must not ask git for a version, since the history may be hidden
	Words         []string // of the line; they tell which caches it needs

	Env    map[string]string           // the command's; Open changes it
	Find   func(program string) string // where a program is, or ""
	Filter fusefs.Filter
}

// A Box is the sandbox of one run. Its owner must call Close.
type Box struct {
	// Files must be passed to the command, from descriptor 3 on.
	Files []*os.File
	// Crowded is whether the workspace lies in /tmp, with more folders than can be shown.
	Crowded bool

	spec    Spec
	dir     string   // private to the run
	prefix  []string // the command that starts the sandbox
	cleanup []func()
	// slowCleanup takes the kernel many milliseconds, and is done after the result has been given.
	slowCleanup []func()
	system
}

// Open prepares a sandbox.
func Open(spec Spec) (*Box, error) {
	dir, err := os.MkdirTemp(boxFolder(spec.Roots), fusefs.FolderPrefix)
	if err != nil {
		return nil, err
	}
	b := &Box{spec: spec, dir: workspace.Canonical(dir)}
	if spec.NoVCSStamp {
		spec.Env["GOFLAGS"] = strings.TrimSpace(spec.setting("GOFLAGS") + " -buildvcs=false")
	}
	// Maven distrusts what it downloaded from a mirror that its settings, now hidden, no longer name.
	if spec.uses("mvn mvnw" + builders) {
		spec.Env["MAVEN_OPTS"] = strings.TrimSpace(spec.Env["MAVEN_OPTS"] + " -Daether.enhancedLocalRepository.trackingFilename=_sandbox.repositories")
	}
	if err = b.build(spec.Find(Program)); err != nil {
		b.Close()
		return nil, err
	}
	if spec.ReadOnlyRoots && spec.Tmp != "" { // these would fail, or warn, as they cannot write in the project
		spec.Env["CARGO_TARGET_DIR"] = cmp.Or(spec.Env["CARGO_TARGET_DIR"], filepath.Join(spec.Tmp, "cargo-target"))
		spec.Env["PYTEST_ADDOPTS"] = strings.TrimSpace(spec.Env["PYTEST_ADDOPTS"] + " -o cache_dir=" + filepath.Join(spec.Tmp, "pytest-cache"))
		spec.Env["RUFF_NO_CACHE"], spec.Env["MYPY_CACHE_DIR"] = "true", os.DevNull
	}
	return b, nil
}

// Replaces reports whether the sandbox puts a folder of its own at a path, as at /tmp and /proc.
func Replaces(path string) bool {
	return slices.Contains(private, path) || path == "/" || workspace.WithinAny([]string{"/dev", "/proc"}, path)
}

// Shows reports whether a path is among what is mounted directly.
func (s *Spec) Shows(path string) bool {
	return slices.ContainsFunc(s.Shown, func(dir string) bool {
		return workspace.WithinAny([]string{dir}, path) && (workspace.WithinAny(sourceFolders, dir) || !workspace.WithinAny(sourceFolders, path))
	})
}

// Wrap returns the command that runs argv in the sandbox.
func (b *Box) Wrap(argv []string) []string { return slices.Concat(b.prefix, argv) }

// Clear removes the placeholders that Open made in the workspace. It is the quick part of Close.
func (b *Box) Clear() {
	for _, undo := range slices.Backward(b.cleanup) {
		undo()
	}
	b.cleanup = nil
}

// Close releases all that Open took.
func (b *Box) Close() {
	b.Clear()
	for _, undo := range slices.Backward(b.slowCleanup) {
		undo()
	}
	b.slowCleanup = nil
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		os.Remove(filepath.Join(b.dir, entry.Name())) // RemoveAll could walk into the FUSE mount
	}
	os.Remove(b.dir)
}

// harmlessWarning is what Apple's git and cc print if they cannot write their cache. They work all the same.
var harmlessWarning = regexp.MustCompile(`couldn't create cache file '[^']*xcrun_db.*`)

// Symptoms looks in a failed run's output for signs that the sandbox caused the failure.
func Symptoms(output string) []string {
	output = harmlessWarning.ReplaceAllString(strings.ToLower(output), "")
	for _, symptom := range append([][2]string{
		{"read-only file system", "it could not write outside the workspace, or to a protected file"},
		{"'erofs'", "it could not write outside the workspace, or to a protected file"}, // all that "| tail" leaves of Node's error
		{"device or resource busy", "it could not remove or replace a protected file"},
		{"readonly database", "SQLite could not write outside the workspace"},
		{"unable to open database file", "SQLite may have needed to write beside a database outside the workspace"},
		{"could not resolve host", "it could not reach the network"},
		{"failure in name resolution", "it could not reach the network"},
		{".s.pgsql", "it could not reach a local database"},
		{"mysqld.sock", "it could not reach a local database"},
		{"docker.sock", "it could not reach Docker"},
	}, systemSymptoms...) {
		if strings.Contains(output, symptom[0]) {
			return symptom[1:]
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
