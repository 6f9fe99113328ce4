package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/shell/process"
)

// lastWordsSize is how much of a program's other output is kept, to explain its end.
const lastWordsSize = 600

// A program carries a session over a child's standard input and output.
type program struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Scanner
	unread []byte

	ending    sync.Once
	force     chan struct{} // closed to end a program that does not leave by itself
	gone      chan struct{} // closed when nothing of it runs
	signalled bool

	mu        sync.Mutex
	lastWords []byte
}

func startProgram(server Server, dir string, environ []string) (carrier, error) {
	p := &program{cmd: exec.Command(findCommand(server), server.Args...), force: make(chan struct{}), gone: make(chan struct{})}
	if dir = filepath.Join(dir, server.Cwd); filepath.IsAbs(server.Cwd) {
		dir = server.Cwd
	}
	p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = dir, p, grace
	p.cmd.Env = append([]string{}, environ...) // never nil, which would hand on our own keys
	for name, value := range server.Env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	// Not StdoutPipe: Wait would close it before the last reply is read.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	p.stdout, p.cmd.Stdout = stdout, childEnd
	var group *process.Group
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		group, err = process.StartPiped(p.cmd)
	}
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("it could not be started: %w; check its command", err)
	}
	p.lines = bufio.NewScanner(stdout)
	p.lines.Buffer(nil, maxMessageSize)
	go func() {
		defer close(p.gone)
		select {
		case <-group.Exited:
		case <-p.force:
		}
		group.End()
	}()
	return p, nil
}

// findCommand heeds a PATH in the server's own settings, which exec would not.
func findCommand(server Server) string {
	if filepath.Base(server.Command) == server.Command {
		for _, dir := range filepath.SplitList(server.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, server.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return server.Command
}

func (p *program) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: io.NopCloser(p), Writer: p.stdin, MaxLineLength: maxMessageSize}
}

// Read returns the program's messages. Many servers also log to standard
// output, which would end the session, so other lines are set aside.
func (p *program) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return 0, errOversized()
			}
			return 0, io.EOF
		}
		line := bytes.TrimSpace(p.lines.Bytes())
		if message, err := isMessage(line); err != nil {
			return 0, fmt.Errorf("it sent a message that is not JSON, or is nested too deeply: %w", err)
		} else if message {
			p.unread = append(bytes.Clone(line), '\n')
		} else {
			_, _ = fmt.Fprintf(p, "%s\n", line)
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// isMessage tells a message from a line of a log. A broken message is an error, or its call would wait in vain.
func isMessage(line []byte) (bool, error) {
	var batch [1]struct{ JSONRPC string } // the protocol of March 2025 allows a list
	var into any = &batch[0]
	if bytes.HasPrefix(line, []byte("[")) {
		into = &batch
	}
	err := json.Unmarshal(line, into)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		object := bytes.Trim(line, "[]")
		if bytes.HasPrefix(object, []byte(`{"`)) && bytes.HasSuffix(object, []byte("}")) && bytes.Contains(object, []byte(`"jsonrpc"`)) {
			return false, err
		}
	}
	return err == nil && batch[0].JSONRPC != "", nil
}

// Write takes what the program logs.
func (p *program) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastWords = append(p.lastWords, text[max(0, len(text)-lastWordsSize):]...)
	p.lastWords = p.lastWords[max(0, len(p.lastWords)-lastWordsSize):]
	return len(text), nil
}

func (p *program) hangUp() {
	p.ending.Do(func() {
		p.stdin.Close()
		select {
		case <-p.gone:
		case <-time.After(grace):
			close(p.force)
			<-p.gone
			p.signalled = p.cmd.ProcessState.ExitCode() < 0
		}
		p.stdout.Close()
	})
}

func (p *program) blame(err error) error {
	if err == nil {
		return nil
	}
	if !p.signalled && !p.cmd.ProcessState.Success() {
		err = fmt.Errorf("it ended with %v (%w)", p.cmd.ProcessState, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if words := strings.TrimSpace(strings.ToValidUTF8(string(p.lastWords), "")); words != "" {
		return fmt.Errorf("%w; its last output: %s", err, words)
	}
	return err
}
