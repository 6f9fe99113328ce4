package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// maxStdin bounds a prompt or a tool's arguments that come from standard input.
const maxStdin = 64 << 20

// withStdin joins the operands. Standard input stands in for a first or last "-".
func withStdin(ctx context.Context, operands []string) (string, error) {
	last := len(operands) - 1
	switch {
	case last >= 0 && operands[last] == "-":
		operands = operands[:last]
	case last >= 0 && operands[0] == "-":
		operands = operands[1:]
	default:
		return strings.Join(operands, " "), nil
	}
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Reading standard input; Ctrl-D ends it.")
	}
	var data []byte
	read := make(chan error, 1)
	go func() { // it cannot be interrupted, and ends with the process
		var err error
		data, err = io.ReadAll(io.LimitReader(os.Stdin, maxStdin+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		if len(data) > maxStdin {
			return "", misuse("standard input is over %d MB", maxStdin>>20)
		}
		text, _ := workspace.Decode(string(data))
		if len(operands) > 0 {
			text = strings.Join(operands, " ") + "\n\n" + text
		}
		return text, err
	}
}
