package shell

import (
	"path/filepath"
	"testing"

	"patchpal-lsp/tools/shell/access"
)

func TestPathsThatTheCallerProtectsAreReadOnly(t *testing.T) {
	p := sandboxed(t, map[string]string{"data/big": "kept", "data/small": ""})
	p.suite("echo lost > data/big; rm -rf data; cat data/big; exit 1")
	got, err := p.run("pytest", RunOptions{ReadOnlyPaths: []string{filepath.Join(p.root, "data/big")}})
	if wantText(t, got.Text, "kept"); err == nil || p.has("data/small") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestCallerLearnsOfAJobsEnd(t *testing.T) {
	p, ended := newProject(t, nil), make(chan bool, 3)
	for line, background := range map[string]bool{"sleep 60": true, "sleep 60 &": false, "true": false} {
		p.request.Background = background
		job := p.succeed(line, RunOptions{Consented: true, JobEnded: func() { ended <- true }}).Job
		if (job == "") != (line == "true") || len(ended) > 0 {
			t.Errorf("%s: job %q, %d ended", line, job, len(ended))
		}
	}
	if p.Close(); len(ended) != 2 {
		t.Errorf("%d jobs ended", len(ended))
	}
}

func TestScriptGetsTheCacheOfTheProjectsBuildTool(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GOCACHE", cache)
	p := sandboxed(t, map[string]string{"go.mod": "module m\n", "check.sh": "#!/bin/sh\ntouch $GOCACHE/entry\n"})
	p.request.Rules.SandboxesAll = true
	if got := p.unasked("./check.sh"); !got.Sandboxed || !access.Exists(cache+"/entry") {
		t.Errorf("%+v", got)
	}
}
