// Model is the scripted model for tests that are not written in Go. It reads a
// script (see llmtest.ParseScript) on stdin and prints its base URL. It takes
// more steps at POST /script, lists what it got at GET /requests, and runs
// until it is signalled or its parent has gone.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"patchpal-lsp/tests/llmtest"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run() error {
	parent := os.Getppid()
	script := json.RawMessage("[]")
	if err := json.NewDecoder(os.Stdin).Decode(&script); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	steps, err := llmtest.ParseScript(script)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := llmtest.Start(steps...)
	defer server.Close()
	fmt.Println(server.URL)

	for ctx.Err() == nil && isAlive(parent) {
		select {
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

func isAlive(parent int) bool {
	if runtime.GOOS != "windows" {
		return os.Getppid() == parent
	}
	// Windows keeps an orphan's parent id, but cannot open a process that has gone.
	process, err := os.FindProcess(parent)
	return err == nil && process.Release() == nil
}
