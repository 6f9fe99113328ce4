package main

import (
	"os"

	"golang.org/x/sys/windows"
)

const consoleInput, consoleOutput = "CONIN$", "CONOUT$"

func discardTyped(console *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(console.Fd()))
}

func inForeground(*os.File) bool { return true }
