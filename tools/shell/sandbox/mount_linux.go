package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// The library can mount by itself, but would take fusermount from a PATH that may
// be the project's, give it our stdout, and let other commands inherit the connection.

// boxFolder returns a place for a run's files. Ubuntu lets users mount in the first and the last.
func boxFolder(roots []string) string {
	for _, dir := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"} {
		if filepath.IsAbs(dir) && unix.Access(dir, unix.W_OK) == nil && !workspace.WithinAny(roots, workspace.Canonical(dir)) {
			return dir
		}
	}
	return "/tmp"
}

func (b *Box) mountPoint() string { return filepath.Join(b.dir, "window") }

// mounter returns the program that mounts for users other than root, or "".
func (s *Spec) mounter() string {
	if program := s.Find("fusermount3"); program != "" {
		return program
	}
	return s.Find("fusermount")
}

// openWindow mounts the window. It is served until the last mount of it has gone.
func (b *Box) openWindow() (err error) {
	if b.window, err = newWindow(&b.spec); err != nil {
		return err
	}
	point := b.mountPoint()
	if err := os.Mkdir(point, 0o700); err != nil {
		return err
	}
	connection, err := mountAsRoot(point)
	if err != nil {
		connection, err = mountWith(b.spec.mounter(), point)
	}
	if err != nil {
		return fmt.Errorf("FUSE does not work here: %w", err)
	}
	detach := sync.OnceFunc(func() {
		if unix.Unmount(point, unix.MNT_DETACH) != nil {
			_ = runMounter(b.spec.mounter(), nil, "-uz", point) // if not, the folder stays until the user logs out
		}
	})
	b.slowCleanup = append(b.slowCleanup, detach, func() { b.window = nil }) // a finished job keeps its box
	server, err := fuse.NewServer(b.window, fmt.Sprint("/dev/fd/", connection), &fuse.MountOptions{
		MaxBackground: 16, DisableReadDirPlus: true, DisableSplice: true, EnableSymlinkCaching: true, Logger: log.New(io.Discard, "", 0),
	})
	if err != nil {
		return err
	}
	go server.Serve()
	return b.whenStarted(detach) // or the user's own programs could walk into it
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

func mountAsRoot(point string) (connection int, err error) {
	if connection, err = unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return 0, err
	}
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=%d,group_id=%d", connection, os.Geteuid(), os.Getegid())
	if err = unix.Mount("patchpal", point, "fuse", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		unix.Close(connection)
	}
	return connection, err
}

// mountWith has fusermount mount, and receives the connection from it over a socket.
func mountWith(mounter, point string) (connection int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "")
	defer theirs.Close()
	defer unix.Close(pair[0])
	if err := runMounter(mounter, theirs, "-o", "ro,fsname=patchpal", point); err != nil {
		return 0, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
	if messages, _ := unix.ParseSocketControlMessage(control[:max(n, 0)]); len(messages) == 1 {
		if rights, _ := unix.ParseUnixRights(&messages[0]); len(rights) == 1 {
			return rights[0], nil
		}
	}
	return 0, cmp.Or(err, errors.New(mounter+" gave no connection"))
}

func runMounter(mounter string, socket *os.File, args ...string) error {
	if mounter == "" {
		return errors.New("fusermount3 is not on the PATH; install the package fuse3")
	}
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, mounter, args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"_FUSE_COMMFD=3"}, []*os.File{socket}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%.200s (%w)", strings.TrimSpace(string(output)), err)
	}
	return nil
}
