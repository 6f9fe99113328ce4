// Package sandbox confines a command to the workspace and build caches, with no
// network, and notices what the command tried to reach. It is told which
// files to show and to hide, and knows nothing of permissions.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/workspace"
)

const (
	probePatience = 5 * time.Second
	// boxPrefix starts the name of a run's folder.
	boxPrefix = "patchpal-sandbox-"
)

// A Sight is how a command sees a file, or a folder and all in it.
type Sight uint8

// The sights.
const (
	Plain     Sight = iota
	Watched         // a decoy stands for each file, and a read of one is an attempt
	Hidden          // the same, but nobody is told
	Empty           // a folder with nothing in it
	Unchecked       // a folder of git's objects: plain if it turns out clean, else empty
)

// A Spec says what a command may do. Its paths are canonical.
type Spec struct {
	Dir       string   // the folder to run in
	Roots     []string // writable
	Frozen    bool     // the roots are read-only too
	Closed    bool     // no other project may be read, even where there is no window
	ReadOnly  []string // inside the roots
	Pinned    []string // folders inside the roots that must keep their names
	Shown     []string // readable as they are; the rest is seen through the window
	Entered   []string // folders that must be in sight, even in a private one such as /tmp
	Hidden    []string
	Watched   []string // hidden too, and a read of one is an attempt
	Histories []string // folders of git's objects, to be hidden since they hold a hidden file
	Unchecked []string // such folders that may hold one
	Unstamped bool     // the workspace's history is hidden, or may turn out to be
	Words     []string // of the line; they tell which caches it needs

	Env  map[string]string // the command's; Open changes it
	Name func(path string) string
	Find func(program string) string // where it is, or ""
	// Judge and IsClean are asked while the command runs, from several goroutines.
	Judge   func(path string, kind fs.FileMode) Sight
	IsClean func(objects string) bool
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
	absent  []string // folders that make programs run, and that were not there to protect
	cleanup []func()
	// slowCleanup is for what takes the kernel many milliseconds, and that nobody sees.
	slowCleanup []func()
	system
}

var probes struct {
	sync.Mutex
	working []string
}

// Probe tries a sandbox with the programs that find knows. Only success is remembered.
func Probe(find func(program string) string) error {
	program := find(Program)
	if program == "" {
		return errors.New(missing)
	}
	probes.Lock()
	defer probes.Unlock()
	if slices.Contains(probes.working, program) {
		return nil
	}
	box, err := Open(Spec{Dir: "/", Shown: System(), Env: map[string]string{}, Find: find, Judge: func(string, fs.FileMode) Sight { return Plain }})
	if err != nil {
		return err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	argv := box.Wrap([]string{"/bin/sh", "-c", ":"})
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = []string{}, box.Files, time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(output))+"\n", "\n")
		return fmt.Errorf("%s does not work here (%w): %.200s", Program, err, reason)
	}
	probes.working = append(probes.working, program)
	return nil
}

// Open prepares a sandbox.
func Open(spec Spec) (*Box, error) {
	dir, err := os.MkdirTemp(boxFolder(spec.Roots), boxPrefix)
	if err != nil {
		return nil, err
	}
	b := &Box{spec: spec, dir: workspace.Canonical(dir)}
	if spec.Unstamped { // or go would ask git for a version to stamp on what it builds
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
	for _, root := range spec.Roots {
		for _, name := range []string{".git", ".vscode"} {
			if path := filepath.Join(root, name); !exists(path) {
				b.absent = append(b.absent, path)
			}
		}
	}
	return b, nil
}

// Replaces reports whether a path is one of which a command gets its own.
func Replaces(path string) bool {
	return slices.Contains(private, path) || path == "/" || workspace.WithinAny([]string{"/dev", "/proc"}, path)
}

// Shows reports whether a path is among what a command may read.
func (s *Spec) Shows(path string) bool {
	return slices.ContainsFunc(s.Shown, func(dir string) bool {
		return workspace.WithinAny([]string{dir}, path) && (workspace.WithinAny(sourceFolders, dir) || !workspace.WithinAny(sourceFolders, path))
	})
}

// Wrap returns the command that runs argv in the sandbox.
func (b *Box) Wrap(argv []string) []string { return slices.Concat(b.prefix, argv) }

// Planted returns a warning for each folder that the run made and that can make programs run.
func (b *Box) Planted() (warnings []string) {
	for _, path := range b.absent {
		if exists(path) {
			warnings = append(warnings, b.spec.Name(path)+" appeared during the run. Tell the user: files in it can make programs run.")
		}
	}
	return warnings
}

// Clear removes what Open made in the workspace. It is the quick part of Close.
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
		os.Remove(filepath.Join(b.dir, entry.Name())) // RemoveAll could walk into the window
	}
	os.Remove(b.dir)
}

// Symptoms reads from a failed run's output what the system does not count.
func Symptoms(output string) []string {
	output = strings.ToLower(output)
	for _, symptom := range append([][2]string{
		{"read-only file system", "it could not write outside the workspace, or to a protected file"},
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
