//go:build unix

package shell

import "os/exec"

func defaultShells([]string) []string { return []string{"bash", "/bin/bash", "sh", "/bin/sh"} }

func newCmd(argv []string, env environment) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env.list()
	return cmd
}
