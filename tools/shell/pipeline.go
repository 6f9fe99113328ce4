package shell

import (
	"slices"
	"strconv"
	"strings"

	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/shell/classify"
)

// A pipeline has the status of its last command, so "pytest | tail" passes when the tests fail.
// The option pipefail would change what the line does: "cat log | head && make" would stop.
// So each earlier command runs through a function that reports its failure in the output.

// maxWatchedStages keeps the line within the length that a program may be given.
const maxWatchedStages = 100

// stageFunction ignores a failure that came because the reader, such as head, has had enough. Most programs
// then end with 141, for SIGPIPE. Python and Node end with 1, so it also asks whether the pipe is closed:
// the writing end of a pipe counts as ready for reading only once its reader has gone.
const stageFunction = `exec 197>&2; patchpal_stage() { local patchpal_code=0; "$@" 197>&- || patchpal_code=$?; ` +
	`[[ $patchpal_code == 0 || $patchpal_code == 141 ]] || { [[ -p /dev/fd/1 ]] && read -t 0 <&1; } || ` +
	`printf '\033]` + output.MarkPrefix + `%d %.40s\007' "$patchpal_code" "${1##*/}" >&197; return $patchpal_code; }; `

// watchStages rewrites a bash line so that the commands before a pipe report their failures.
func watchStages(text string) string {
	offsets := classify.PipedCommands(text)
	if len(offsets) == 0 || len(offsets) > maxWatchedStages {
		return text
	}
	for _, offset := range slices.Backward(offsets) {
		text = text[:offset] + "patchpal_stage " + text[offset:]
	}
	return stageFunction + text
}

// failedStage reads the mark that stageFunction printed. The code is 0 if there is none.
func failedStage(mark string) (code int, program string) {
	number, program, _ := strings.Cut(mark, " ")
	code, _ = strconv.Atoi(number)
	return code, program
}
