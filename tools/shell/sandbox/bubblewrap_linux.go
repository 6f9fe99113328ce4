package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// Program is the sandbox program of this system, and Name what to call it.
const (
	Program = "bwrap"
	Name    = "bubblewrap"
)

const missing = "bwrap is not on the PATH; install the package bubblewrap"

var systemSymptoms [][2]string

// private folders are replaced by empty ones: other programs listen on sockets there.
var private = []string{"/tmp", "/var/tmp", "/run", "/dev", "/proc"}

var isolation = []string{"--unshare-all", "--as-pid-1", "--cap-drop", "ALL"}

// report runs the command, and then copies the counters of the sandbox's own
// network to descriptor 3. It outlives a SIGTERM, so that a timeout is explained too.
// It is the sandbox's first process: when it ends, so do all others.
const report = `trap : TERM; "$@" 3>&-; code=$?; cat /proc/net/snmp /proc/net/snmp6 >&3 2>/dev/null; exit $code`

type system struct {
	outline
	watcher
	placeholders []string
}

func replacement(dir string) []string {
	if dir == "/dev" || dir == "/proc" {
		return []string{"--" + dir[1:], dir}
	}
	return []string{"--tmpfs", dir}
}

func probeArguments() []string {
	return slices.Concat(isolation, []string{"--ro-bind", "/", "/"}, replacement("/dev"), replacement("/proc"), replacement("/tmp"))
}

// build lays the mounts over each other: readable and writable, protected, hidden.
func (b *Box) build() error {
	s := &b.spec
	if err := b.startWatching(); err != nil {
		return err
	}
	defer b.removeIfKilled()
	b.top = filepath.Join(b.dir, "outline")
	b.plan(s)
	if err := b.draw(); err != nil {
		return err
	}
	args := slices.Concat([]string{s.Program}, isolation, b.mounts(), b.protections())
	covers, folders, err := b.covers()
	if err != nil {
		return err
	}
	sockets, err := b.coverSockets(folders)
	if err != nil {
		return err
	}
	if s.Env["TMPDIR"] = "/tmp"; b.views["/tmp"] == shared {
		s.Env["TMPDIR"] = "/var/tmp"
	}
	delete(s.Env, "GOTMPDIR")
	delete(s.Env, "OLDPWD") // bash would touch it
	b.prefix = slices.Concat(args, covers, sockets, []string{"--chdir", s.Dir, "/bin/sh", "-c", report, "sh"})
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
	if s.Frozen {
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

// covers returns the mounts that hide things in what is shown, and the folders among them.
func (b *Box) covers() (args, folders []string, err error) {
	s := &b.spec
	for i, path := range slices.Concat(s.Watched, s.Hidden, s.Histories, s.Unchecked) {
		info, statErr := os.Stat(path)
		standIn := filepath.Join(b.dir, strconv.Itoa(i))
		switch {
		case statErr != nil, !b.shows(path), workspace.WithinAny(folders, path), workspace.HoldsAny(path, s.Roots):
			continue
		case slices.Contains(s.Unchecked, path):
			standIn, err = b.wireObjects(path)
		case info.IsDir():
			err = os.Mkdir(standIn, 0o755)
		default:
			err = b.makeDecoy(standIn, path)
		}
		if err != nil {
			return nil, nil, err
		}
		if args = append(args, "--ro-bind", standIn, path); info.IsDir() {
			folders = append(folders, path)
		}
	}
	return args, folders, nil
}

// makeDecoy writes the file that stands in for a hidden one.
func (b *Box) makeDecoy(file, path string) error {
	if err := os.WriteFile(file, decoyText(path), 0o444); err != nil || slices.Contains(b.spec.Hidden, path) {
		return err
	}
	return b.watchFile(file, b.spec.Name(path))
}

// decoyText is what a hidden file seems to hold: nothing, in a form that its readers take.
func decoyText(path string) []byte {
	for _, name := range append(gitSettings(), path) { // a link may lead to a file of any name
		if harmless, ok := workspace.RedactedGitSettings(name); ok && workspace.Canonical(name) == workspace.Canonical(path) {
			return []byte(harmless)
		}
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return []byte("{}\n")
	case ".xml":
		return []byte("<settings/>\n")
	}
	return []byte("# hidden by the sandbox\n")
}
