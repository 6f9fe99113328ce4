//go:build !linux && !darwin

package sandbox

import "errors"

// This system has no sandbox program, so no search finds one.
const (
	Program = "\x00"
	Name    = ""
)

// Unfit are the programs that cannot run in the sandbox.
const Unfit = ""

const missing = "only Linux and macOS have one"

var private []string

var systemSymptoms [][2]string

func (b *Box) build(string) error { return errors.New(missing) }
