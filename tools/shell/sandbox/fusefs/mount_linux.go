package fusefs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// go-fuse can mount by itself, but would take fusermount from a PATH that may
// be the project's, give it our stdout, and let other commands inherit the connection.

// A Mount is a mounted file system. It is served until its last bind mount has gone.
type Mount struct {
	// Detach unmounts it from its mount point. It may be called again.
	Detach func()

	fs *fuseFS
}

// New mounts a file system on a new folder. mounter is fusermount, which only root can do without.
func New(point, mounter string, options Options) (*Mount, error) {
	fs, err := newFS(options)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(point, 0o700); err != nil {
		return nil, err
	}
	connection, err := mountAsRoot(point)
	if err != nil {
		connection, err = mountWith(mounter, point)
	}
	if err != nil {
		return nil, fmt.Errorf("FUSE does not work here: %w", err)
	}
	detach := sync.OnceFunc(func() {
		if unix.Unmount(point, unix.MNT_DETACH) != nil {
			_ = runMounter(mounter, nil, "-uz", point) // if this fails too, the folder stays until the user logs out
		}
	})
	server, err := fuse.NewServer(fs, fmt.Sprint("/dev/fd/", connection), &fuse.MountOptions{
		MaxBackground: 16, DisableReadDirPlus: true, DisableSplice: true, EnableSymlinkCaching: true, Logger: log.New(io.Discard, "", 0),
	})
	if err != nil {
		detach()
		return nil, err
	}
	go server.Serve()
	return &Mount{Detach: detach, fs: fs}, nil
}

// Report returns what has been refused so far.
func (m *Mount) Report() Report {
	m.fs.mu.Lock()
	defer m.fs.mu.Unlock()
	return m.fs.report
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
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, mounter, args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"_FUSE_COMMFD=3"}, []*os.File{socket}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%.200s (%w)", strings.TrimSpace(string(output)), err)
	}
	return nil
}
