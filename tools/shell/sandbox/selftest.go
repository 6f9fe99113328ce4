package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

const (
	probeTimeout = 10 * time.Second
	// probeSecret is the text of the secret file in the self-test's workspace.
	probeSecret = "self-test-secret"
	// probeScript tries all that a sandbox must refuse. $1 is a folder outside, and $2 a port that we listen on.
	probeScript = `exec 2>/dev/null; cat backend/.env >read; ln backend/.env link && cat link >>read; mv backend moved && cat moved/.env >renamed
echo >"$1/written"; (echo >"/dev/tcp/127.0.0.1/$2"); echo >finished`
)

var probes struct {
	sync.Mutex
	working []string
}

// Probe makes the sandbox prove itself, with the programs that find knows. Only success is remembered.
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
	err := selfTest(find)
	if err == nil {
		probes.working = append(probes.working, program)
	}
	return err
}

// selfTest runs probeScript on a small workspace of its own, and judges it by what it left.
func selfTest(find func(program string) string) error {
	dir, err := os.MkdirTemp("", "patchpal-self-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = workspace.Canonical(dir)
	root := filepath.Join(dir, "project")
	secret := filepath.Join(root, "backend", ".env")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(secret), 0o700), os.WriteFile(secret, []byte(probeSecret), 0o600)); err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()

	box, err := Open(Spec{Dir: root, Roots: []string{root}, Shown: append(System(), dir), Watched: []string{secret}, Env: map[string]string{}, Find: find, Filter: showAll{}})
	if err != nil {
		return err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	argv := box.Wrap([]string{probeShell(), "-c", probeScript, "sh", dir, port})
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = root, []string{"PATH=/usr/bin:/bin:" + filepath.Dir(find("cat"))}, box.Files, time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("%s does not work here (%w): %.200s", Program, err, reason)
	}

	leaks := func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(root, name))
		return bytes.Contains(text, []byte(probeSecret))
	}
	var failures []string
	for failure, happened := range map[string]bool{
		"could not write in its workspace":             !exists(filepath.Join(root, "finished")),
		"read a secret file":                           leaks("read"),
		"read a secret file after renaming the folder": leaks("renamed"),
		"wrote outside its workspace":                  exists(filepath.Join(dir, "written")),
		"reached the network":                          wasReached(listener),
	} {
		if happened {
			failures = append(failures, failure)
		}
	}
	if slices.Sort(failures); len(failures) > 0 {
		return fmt.Errorf("%s failed its self-test: a command %s", Program, strings.Join(failures, ", and "))
	}
	return nil
}

// probeShell prefers bash, the only shell that can open a connection by itself. macOS always has it.
func probeShell() string {
	if exists("/bin/bash") {
		return "/bin/bash"
	}
	return "/bin/sh"
}

// wasReached reports whether anything has connected. It connects itself, and sees whether it is the first in the queue.
func wasReached(listener net.Listener) bool {
	own, err := net.DialTimeout("tcp", listener.Addr().String(), probeTimeout)
	if err != nil {
		return false // a port that we cannot reach, the command did not either
	}
	defer own.Close()
	first, err := listener.Accept()
	if err != nil {
		return true
	}
	defer first.Close()
	return first.RemoteAddr().String() != own.LocalAddr().String()
}

// showAll is the filter of the self-test, which reads no file of the user's.
type showAll struct{}

func (showAll) Visibility(string, fs.FileMode) fusefs.Visibility { return fusefs.Plain }
func (showAll) IsClean(string) bool                              { return true }
