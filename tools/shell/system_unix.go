//go:build unix

package shell

import (
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

func defaultShells([]string) []string { return []string{"bash", "/bin/bash", "sh", "/bin/sh"} }

func newCmd(argv []string, env environment) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env.list()
	return cmd
}

// changeTime returns a time that, unlike that of modification, tar and rsync cannot set back.
func changeTime(path string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}
