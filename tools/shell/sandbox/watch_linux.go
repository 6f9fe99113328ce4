package sandbox

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// A watcher notices what a command tries to reach.
type watcher struct {
	counters *os.File // the kernel's, for the sandbox's network

	inotify int
	files   map[int]string // the hidden files, by watch

	knocked atomic.Bool // on a socket that stands in for a service's
}

func (b *Box) startWatching() (err error) {
	if b.counters, err = os.Create(filepath.Join(b.dir, "counters")); err != nil {
		return err
	}
	b.Files = []*os.File{b.counters}
	b.cleanup = append(b.cleanup, func() { b.counters.Close() })
	return nil
}

// watchFile notices reads of the decoy that stands in for the named file.
func (b *Box) watchFile(decoy, name string) (err error) {
	// Package managers read these on every start. They matter only to downloads.
	if slices.Contains([]string{".npmrc", ".netrc", ".pypirc"}, filepath.Base(name)) {
		return nil
	}
	if b.files == nil {
		if b.inotify, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err != nil {
			return os.NewSyscallError("inotify_init", err)
		}
		b.files = map[int]string{}
		b.slowCleanup = append(b.slowCleanup, func() { unix.Close(b.inotify) })
	}
	watch, err := unix.InotifyAddWatch(b.inotify, decoy, unix.IN_ACCESS|unix.IN_ONESHOT)
	b.files[watch] = name
	return os.NewSyscallError("inotify_add_watch", err)
}

// coverSockets returns the mounts that put the machine's listening sockets out
// of reach; a read-only mount does not. Those of services that tests use get a
// stand-in, which notices a knock.
func (b *Box) coverSockets(hidden []string) (args []string, err error) {
	standIn := filepath.Join(b.dir, "socket")
	for _, path := range listeningSockets() {
		service := slices.ContainsFunc([]string{"pgsql", "mysql", "maria", "redis", "valkey", "mongo", "memcache", "docker.sock", "podman.sock"},
			func(name string) bool { return strings.Contains(strings.ToLower(filepath.Base(path)), name) })
		inWorkspace := workspace.WithinAny(b.spec.Roots, path) && !workspace.WithinAny(b.spec.ReadOnly, path)
		switch {
		case workspace.WithinAny(hidden, path), workspace.WithinAny([]string{"/dev"}, path), b.viewOf(path) == outlined, b.viewOf(path) == shared && filepath.Dir(path) != "/tmp":
		case service || inWorkspace:
			if !exists(standIn) {
				if err := b.listen(standIn); err != nil {
					return nil, err
				}
			}
			args = append(args, "--ro-bind", standIn, path)
		case b.shows(path):
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return args, nil
}

func listeningSockets() (paths []string) {
	const flagsField, pathField = 3, 7
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > pathField && fields[flagsField] == "00010000" && filepath.IsAbs(fields[pathField]) {
			path := strings.TrimSuffix(line[strings.Index(line, " /")+1:], "\n")
			if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
				paths = append(paths, workspace.Canonical(path))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (b *Box) listen(path string) error {
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			b.knocked.Store(true)
			conn.Close()
		}
	}()
	b.cleanup = append(b.cleanup, func() { listener.Close(); <-done })
	return nil
}

// Attempts says what the finished command tried to reach in vain.
func (b *Box) Attempts() (attempts []string) {
	table, _ := io.ReadAll(io.NewSectionReader(b.counters, 0, 64<<10))
	counted := countedEvents(string(table))
	if counted["Tcp:AttemptFails"] || b.knocked.Load() {
		attempts = append(attempts, "a connection to a local service, such as a database, was refused")
	}
	if counted["Ip:OutNoRoutes"] || counted["Ip6OutNoRoutes"] || counted["Udp:NoPorts"] || counted["Udp6NoPorts"] {
		attempts = append(attempts, "it could not reach the network")
	}
	if b.files == nil {
		return attempts
	}
	events := make([]byte, 2*len(b.files)*unix.SizeofInotifyEvent+unix.NAME_MAX+1)
	n, _ := unix.Read(b.inotify, events)
	for event := range slices.Chunk(events[:max(n, 0)], unix.SizeofInotifyEvent) {
		if watch, mask := binary.NativeEndian.Uint32(event), binary.NativeEndian.Uint32(event[4:]); mask&unix.IN_ACCESS != 0 {
			attempts = append(attempts, "it could not read "+b.files[int(watch)])
		}
	}
	return attempts
}

// countedEvents returns the counters that are not zero. /proc/net/snmp has
// pairs of lines, of names and of values; snmp6 has a name and a value a line.
func countedEvents(table string) map[string]bool {
	counted := map[string]bool{}
	var names []string
	for line := range strings.Lines(table) {
		switch fields := strings.Fields(line); {
		case len(fields) == 2 && !strings.HasSuffix(fields[0], ":"):
			counted[fields[0]] = fields[1] != "0"
		case len(fields) > 0 && len(names) == len(fields) && names[0] == fields[0]:
			for i, name := range names[1:] {
				counted[names[0]+name] = fields[i+1] != "0"
			}
			names = nil
		default:
			names = fields
		}
	}
	return counted
}
