// Package process runs a program together with all that it starts, without a
// terminal or input, and ends them together, even if this process is killed.
// It knows nothing of shells or permissions.
package process

import (
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	// grace is how long a group may take to end before it is killed.
	grace = 500 * time.Millisecond
	// lateOutput is how long output may still arrive once its writers should be gone.
	lateOutput = 100 * time.Millisecond
)

// A Group is a running program and its descendants. Its owner must call End.
type Group struct {
	// Exited is closed when the program itself has exited.
	Exited chan struct{}

	cmd     *exec.Cmd
	members members
	pipe    *os.File
	drained chan struct{}
}

// Start runs cmd, and copies what the group prints to output.
func Start(cmd *exec.Cmd, output io.Writer) (*Group, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = writer, writer
	members, err := start(cmd)
	writer.Close()
	if err != nil {
		reader.Close()
		return nil, err
	}
	g := &Group{Exited: make(chan struct{}), cmd: cmd, members: members, pipe: reader, drained: make(chan struct{})}
	go func() {
		defer close(g.drained)
		_, _ = io.Copy(output, reader) // ends at the last writer's exit, or in End
	}()
	go func() {
		defer close(g.Exited)
		_ = cmd.Wait() // ExitCode tells
	}()
	return g, nil
}

// ExitCode returns the program's status, with 128 + N for signal N. Call it
// after Exited.
func (g *Group) ExitCode() int { return exitCode(g.cmd.ProcessState) }

// Lingers reports whether anything that the program started outlives it. Call
// it after Exited; it first lets the program's own output arrive.
func (g *Group) Lingers() bool {
	within(g.drained, lateOutput)
	return g.members.alive()
}

// End stops whatever still runs, and returns when the output is complete.
func (g *Group) End() {
	if g.members.alive() {
		g.members.terminate()
		for deadline := time.Now().Add(grace); g.members.alive() && time.Now().Before(deadline); {
			time.Sleep(grace / 50)
		}
		g.members.kill()
	}
	<-g.Exited
	g.members.release()
	// A daemon that has left the group may hold the pipe open for ever.
	within(g.drained, grace)
	g.pipe.Close()
	<-g.drained
}

func within(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}
