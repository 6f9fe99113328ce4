package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

// Program is the sandbox program of this system, and Name what to call it.
const (
	Program = "bwrap"
	Name    = "bubblewrap"
)

// Unfit are the programs that cannot run in the sandbox.
const Unfit = ""

const missing = "bwrap is not on the PATH; install the package bubblewrap"

var systemSymptoms [][2]string

// private folders are replaced by empty ones: other programs listen on sockets there.
var private = []string{"/tmp", "/var/tmp", "/run", "/dev", "/proc"}

var isolation = []string{"--unshare-all", "--as-pid-1", "--cap-drop", "ALL"}

// initScript tells descriptor 4 that the sandbox has started, runs the command, and then copies the counters
// of the sandbox's own network to descriptor 3. It outlives a SIGTERM, so that a timeout is explained too.
// It is the sandbox's first process: when it ends, so do all others.
const initScript = `trap : TERM; echo >&4; "$@" 3>&- 4>&-; code=$?; cat /proc/net/snmp /proc/net/snmp6 >&3 2>/dev/null; exit $code`

type system struct {
	watcher
	mounts       mounts
	fuse         *fusefs.Mount
	home, cache  throwaway
	placeholders []string
}

// build lays the mounts over each other: first FUSE, then the readable and
// writable folders, then the protected files, and last the hidden ones.
func (b *Box) build(program string) error {
	s := &b.spec
	protections := b.protections()
	b.removeIfKilled()
	if err := b.startWatching(); err != nil {
		return err
	}
	fixed, err := b.mountFUSE()
	if err != nil {
		return err
	}
	b.planMounts()
	covers, covered := b.covers(fixed)
	sockets, err := b.coverSockets(covered)
	if err != nil {
		return err
	}
	s.Env["TMPDIR"] = "/tmp"
	delete(s.Env, "GOTMPDIR")
	b.prefix = slices.Concat([]string{program}, isolation, b.mountArguments(), protections, covers, sockets,
		[]string{"--chdir", s.Dir, "/bin/sh", "-c", initScript, "sh"})
	return nil
}

func (b *Box) protections() (args []string) {
	s := &b.spec
	mount := func(how string, paths []string) {
		for _, path := range paths {
			args = append(args, how, path, path)
		}
	}
	mount("--ro-bind-try", systemLinks)
	if s.ReadOnlyRoots {
		return args
	}
	mount("--bind", slices.Compact(slices.Sorted(slices.Values(s.Pinned)))) // a mount cannot be renamed
	mount("--ro-bind-try", s.ReadOnly)
	for _, root := range s.Roots {
		mount("--ro-bind-try", b.reserve(filepath.Join(root, ".patchpal")))
	}
	return args
}

// systemLinks lead from a private folder to the software of NixOS and Guix.
var systemLinks = []string{"/run/current-system", "/run/opengl-driver"}

// covers returns the mounts that lay FUSE over each hidden path in a folder that is mounted directly, and their paths.
func (b *Box) covers(fixed map[string]fusefs.Visibility) (args, covered []string) {
	for _, path := range slices.Sorted(maps.Keys(fixed)) { // a folder sorts before what is in it
		if b.mounts.isDirect(path) && !workspace.WithinAny(covered, path) && exists(path) {
			args, covered = append(args, "--ro-bind", b.mountPoint()+path, path), append(covered, path)
		}
	}
	return args, covered
}
