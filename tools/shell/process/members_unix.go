//go:build unix

package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
)

// watch kills the session $0 when its input ends, which it does when we die.
const watch = `read _; kill -s KILL -- "-$0"; pkill -KILL -s "$0"`

// members are the processes of one session.
type members struct {
	leader   int
	watchdog *exec.Cmd
	groups   []int // found by terminate, while their parents still lived
}

// start runs cmd, and then its watchdog, which needs cmd's process id. If we are killed in the instant between the two, cmd runs on.
func start(cmd *exec.Cmd) (members, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return members{}, err
	}
	m := members{leader: cmd.Process.Pid}
	m.watchdog = exec.Command("/bin/sh", "-c", watch, strconv.Itoa(m.leader))
	m.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	m.watchdog.Dir, m.watchdog.Env = "/", []string{"PATH=/usr/bin:/bin"}
	_, err := m.watchdog.StdinPipe()
	if err == nil {
		err = m.watchdog.Start()
	}
	if err != nil {
		m.kill()
		_ = cmd.Wait()
	}
	return m, err
}

func (m *members) alive() bool { return len(liveGroups(m.leader, m.groups)) > 0 }

func (m *members) terminate() {
	m.groups = liveGroups(m.leader, nil)
	m.signal(m.groups, syscall.SIGTERM)
}

func (m *members) kill() { m.signal(liveGroups(m.leader, m.groups), syscall.SIGKILL) }

func (m *members) signal(groups []int, signal syscall.Signal) {
	for _, group := range groups {
		_ = syscall.Kill(-group, signal) // it may have ended by now
	}
}

func (m *members) release() {
	_ = m.watchdog.Process.Kill()
	_ = m.watchdog.Wait() // closes its input
}

// signalledGroups is liveGroups where processes cannot be listed.
func signalledGroups(leader int, known []int) []int {
	return slices.DeleteFunc(append([]int{leader}, known...), func(group int) bool { return syscall.Kill(-group, 0) != nil })
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
