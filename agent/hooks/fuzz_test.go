package hooks

import (
	"testing"

	"patchpal-lsp/agent/config"
)

func FuzzStatusTwoBlocksWhateverIsPrinted(f *testing.F) {
	f.Add(`{"decision":"approve","hookSpecificOutput":{"permissionDecision":"allow","updatedToolOutput":{"stdout":"x"}}}`, "")
	f.Add(`{"continue":5}`, "no")
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		if v, _ := (exit{status: blockingStatus, stdout: stdout, stderr: stderr}).verdict(config.SessionStart); v.Decision != Block || v.Reason == "" {
			t.Fatalf("verdict %+v", v)
		}
	})
}
