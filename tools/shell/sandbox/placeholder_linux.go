package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// placeholderMode tells a placeholder from a folder of the user's, in any of our processes.
const placeholderMode = 0o755 | os.ModeSticky

// reserve keeps a command from making a folder that is not there. A mount needs
// a place, so an empty one stands there for the time of the run; git does not
// see empty folders. Runs share it by a lock, and the last one removes it.
func (b *Box) reserve(dir string) []string {
	for {
		made := os.Mkdir(dir, placeholderMode) == nil
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || !made && info.Mode()&os.ModeSticky == 0 {
			return nil
		}
		held, err := os.Open(dir)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return []string{dir}
		}
		_ = unix.Flock(int(held.Fd()), unix.LOCK_SH) // not every file system has locks
		opened, _ := held.Stat()
		if now, _ := os.Lstat(dir); !os.SameFile(opened, now) { // another run has just removed it
			held.Close()
			continue
		}
		b.placeholders = append(b.placeholders, dir)
		b.cleanup = append(b.cleanup, func() {
			defer held.Close()
			if !errors.Is(unix.Flock(int(held.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) && os.Remove(dir) != nil {
				_ = held.Chmod(info.Mode().Perm()) // it has come into use
			}
		})
		return []string{dir}
	}
}

// cleanupScript waits for the end of its input, which comes when we die. It removes the placeholders, whose number
// is $2, then the FUSE mount, with the mounter $1 or as root, and the run's folder $0. The other arguments are
// protected paths that did not exist. Nobody can be asked about one that has appeared, so it gets a harmless name.
const cleanupScript = `read _; mounter=$1; count=$2; shift 2
while [ "$count" -gt 0 ]; do rmdir -- "$1"; shift; count=$((count - 1)); done
"$mounter" -uz "$0/fuse" || umount -l "$0/fuse"; rmdir "$0/fuse"; rm -f "$0"/*; rmdir "$0"
for path; do if [ -e "$path" ] || [ -L "$path" ]; then mv -- "$path" "$path.blocked-$(date +%Y%m%d-%H%M%S)"; fi; done`

// removeIfKilled starts a process that cleans up after the run if we cannot.
func (b *Box) removeIfKilled() {
	args := slices.Concat([]string{"-c", cleanupScript, b.dir, b.spec.mounter(), strconv.Itoa(len(b.placeholders))}, b.placeholders, b.absentProtected())
	cmd := exec.Command("/bin/sh", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	b.slowCleanup = append(b.slowCleanup, func() {
		_ = cmd.Process.Kill()
		input.Close()
		_ = cmd.Wait()
	})
}

// absentProtected returns the protected paths at the top of the workspace that the command could create.
func (b *Box) absentProtected() (paths []string) {
	if b.spec.ReadOnlyRoots {
		return nil
	}
	for _, root := range b.spec.Roots {
		for _, name := range workspace.ProtectedAtTop() {
			path := filepath.Join(root, name)
			if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
