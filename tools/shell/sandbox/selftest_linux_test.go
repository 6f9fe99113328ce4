package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each case puts a script in bubblewrap's place that weakens the sandbox in one way.
func TestSelfTestFindsEachHole(t *testing.T) {
	openIn(t, t.TempDir()) // skips where there is no sandbox
	const all = "read a secret file, and read a secret file after renaming the folder, and wrote outside its workspace"
	insert := func(options string) string {
		return `for arg; do shift; [ "$arg" = --chdir ] && set -- "$@" ` + options + `; set -- "$@" "$arg"; done; exec ` + find(Program) + ` "$@"`
	}
	for want, script := range map[string]string{
		"reached the network, and " + all:  `while [ "$1" != /bin/sh ]; do shift; done; exec "$@"`,
		"could not write in its workspace": "true",
		"reached the network":              insert("--share-net"),
		all:                                insert(`--bind "${PWD%/*}" "${PWD%/*}"`),
	} {
		fake := filepath.Join(t.TempDir(), Program)
		if err := os.WriteFile(fake, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		err := Probe(func(program string) string {
			if program == Program {
				return fake
			}
			return find(program)
		})
		if err == nil || !strings.HasSuffix(err.Error(), "failed its self-test: a command "+want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestApplesWarningIsNoSymptom(t *testing.T) {
	const warning = "git: error: couldn't create cache file '/var/folders/a/T/xcrun_db-x' (errno=Read-only file system)\n"
	if got := Symptoms(warning + "1 failed\n"); got != nil {
		t.Errorf("the sandbox is blamed: %v", got)
	}
	if Symptoms(warning+"touch: x: Read-only file system\n") == nil {
		t.Error("a real refusal is missed")
	}
}

func TestUVKeepsItsRealCache(t *testing.T) {
	home, system := t.TempDir(), t.TempDir() // the second stands for ~/Library/Caches
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", system)
	spec := Spec{Words: []string{"uv"}}
	if got := spec.caches(); len(got) != 1 || got[0] != home+"/.cache/uv" || exists(system+"/uv") {
		t.Errorf("caches %v", got)
	}
	if err := os.Mkdir(system+"/uv", 0o700); err != nil {
		t.Fatal(err)
	}
	if got := spec.caches(); len(got) != 1 || got[0] != system+"/uv" {
		t.Errorf("with the older folder, caches %v", got)
	}
}
