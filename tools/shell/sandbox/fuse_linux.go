package sandbox

import (
	"cmp"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

// HasFUSE is whether Spec.Filter is asked about the paths that are not in Spec.Shown.
const HasFUSE = true

// mountFUSE mounts the file system, and returns the paths whose visibility the spec has fixed.
func (b *Box) mountFUSE() (fixed map[string]fusefs.Visibility, err error) {
	s := &b.spec
	fixed = map[string]fusefs.Visibility{}
	for visibility, paths := range [...][]string{fusefs.Watched: s.Watched, fusefs.Hidden: s.Hidden, fusefs.Empty: s.Histories, fusefs.Unchecked: s.Unchecked} {
		for _, path := range paths {
			if !workspace.HoldsAny(path, s.Roots) {
				fixed[path] = cmp.Or(fixed[path], fusefs.Visibility(visibility))
			}
		}
	}
	b.fuse, err = fusefs.New(b.mountPoint(), s.mounter(), fusefs.Options{
		Filter: s.Filter, Fixed: fixed, Roots: s.Roots, Dir: s.Dir, GitSettings: gitSettings(), IsPrivate: Replaces,
	})
	if err != nil {
		return nil, err
	}
	b.slowCleanup = append(b.slowCleanup, b.fuse.Detach, func() { b.fuse = nil }) // a finished job keeps its box, but need not keep every name
	return fixed, b.whenStarted(b.fuse.Detach)                                    // or the user's own programs could walk into it
}

// boxFolder returns a place for a run's files. Ubuntu lets users mount in XDG_RUNTIME_DIR and in /tmp.
func boxFolder(roots []string) string {
	for _, dir := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"} {
		if filepath.IsAbs(dir) && unix.Access(dir, unix.W_OK) == nil && !workspace.WithinAny(roots, workspace.Canonical(dir)) {
			return dir
		}
	}
	return "/tmp"
}

func (b *Box) mountPoint() string { return filepath.Join(b.dir, "fuse") }

// mounter returns the program that mounts for users other than root, or "".
func (s *Spec) mounter() string {
	return cmp.Or(s.Find("fusermount3"), s.Find("fusermount"))
}

// whenStarted calls do once the sandbox has its own mounts, or is closed.
func (b *Box) whenStarted(do func()) error {
	started, signal, err := os.Pipe()
	if err != nil {
		return err
	}
	b.Files = append(b.Files, signal)
	b.cleanup = append(b.cleanup, func() { signal.Close() })
	go func() {
		defer started.Close()
		_, _ = started.Read(make([]byte, 1))
		do()
	}()
	return nil
}
