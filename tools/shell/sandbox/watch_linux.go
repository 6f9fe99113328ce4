package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

// A watcher notices what a command tries to reach.
type watcher struct {
	counters *os.File // a copy of /proc/net/snmp from inside the sandbox

	connected atomic.Bool // to a socket that stands in for a service's
}

func (b *Box) startWatching() (err error) {
	if b.counters, err = os.Create(filepath.Join(b.dir, "counters")); err != nil {
		return err
	}
	b.Files = []*os.File{b.counters}
	b.cleanup = append(b.cleanup, func() { b.counters.Close() })
	return nil
}

// coverSockets returns the mounts that put the machine's listening sockets out
// of reach; a read-only mount does not. Those of services that tests use get a
// stand-in, which notices a connection.
func (b *Box) coverSockets(hidden []string) (args []string, err error) {
	standIn := filepath.Join(b.dir, "socket")
	for _, path := range listeningSockets() {
		inWorkspace := workspace.WithinAny(b.spec.Roots, path) && !workspace.WithinAny(b.spec.ReadOnly, path)
		switch {
		case workspace.WithinAny(hidden, path), workspace.WithinAny([]string{"/dev"}, path), b.mounts.of(path) == throughFUSE, b.isLinked(path):
		case isService(path) || inWorkspace:
			if !exists(standIn) {
				if err := b.listen(standIn); err != nil {
					return nil, err
				}
			}
			args = append(args, "--ro-bind", standIn, path)
		case b.mounts.isDirect(path):
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return args, nil
}

// isService knows the sockets of databases and container engines.
func isService(socket string) bool {
	return slices.ContainsFunc([]string{"pgsql", "mysql", "maria", "redis", "valkey", "mongo", "memcache", "docker.sock", "podman.sock"},
		func(part string) bool { return strings.Contains(strings.ToLower(filepath.Base(socket)), part) })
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
			b.connected.Store(true)
			conn.Close()
		}
	}()
	b.cleanup = append(b.cleanup, func() { listener.Close(); <-done })
	return nil
}

// Attempts says what the finished command tried to reach in vain. It lists the hidden files that it read apart.
func (b *Box) Attempts() (attempts, refused []string) {
	table, _ := io.ReadAll(io.NewSectionReader(b.counters, 0, 64<<10))
	counted, report := countedEvents(string(table)), b.fuse.Report()
	if counted["Tcp:AttemptFails"] || b.connected.Load() || slices.ContainsFunc(report.Sockets, isService) {
		attempts = append(attempts, "a connection to a local service, such as a database, was refused")
	}
	if counted["Ip:OutNoRoutes"] || counted["Ip6OutNoRoutes"] || counted["Udp:NoPorts"] || counted["Udp6NoPorts"] {
		attempts = append(attempts, "it could not reach the network")
	}
	if _, paths := b.homeWrites(); len(paths) > 0 {
		attempts = append(attempts, "it could not write "+paths[0]+", outside the workspace")
	}
	if report.Replaced != "" {
		attempts = append(attempts, report.Replaced+" was replaced or removed while it was in use")
	}
	if report.Overfull {
		attempts = append(attempts, fmt.Sprintf("it could use only %d files outside the workspace", fusefs.MaxFiles))
	}
	// Package managers read these on every start. They matter only to downloads.
	return attempts, slices.DeleteFunc(slices.Clone(report.Refused), func(path string) bool {
		return slices.Contains([]string{".npmrc", ".netrc", ".pypirc"}, filepath.Base(path))
	})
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
