package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/sandbox/seatbelt"
)

// Program is the sandbox program of this system, and Name what to call it.
const (
	Program = "sandbox-exec"
	Name    = "sandbox-exec, which has passed its self-test"
)

// Unfit are the programs that cannot run in the sandbox. Swift's tools start a sandbox of their
// own, which macOS refuses inside another, and Gradle talks to itself over the loopback.
const Unfit = "swift xcodebuild gradle gradlew"

const missing = "sandbox-exec is not on the PATH"

// Every refusal shows alike here, of a file or of the network.
var systemSymptoms = [][2]string{{"operation not permitted", "it was refused a file or a connection"}}

var private []string

func (b *Box) build(program string) error {
	s := &b.spec
	if s.Tmp != "" {
		s.Env["TMPDIR"] = s.Tmp
		s.Env["TMPPREFIX"] = filepath.Join(s.Tmp, "zsh")          // for zsh's here-documents
		s.Env["SPAWN_WRAP_SHIM_ROOT"] = s.Tmp                     // nyc would put its files in the home folder
		s.Env["xcrun_db"] = filepath.Join(s.Tmp, "xcrun_db")      // the cache of Apple's git, cc and make
		if s.uses("java javac kotlinc mvn mvnw sbt" + builders) { // Java ignores TMPDIR
			s.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(s.Env["JAVA_TOOL_OPTIONS"] + " -Djava.io.tmpdir=" + s.Tmp)
		}
	}
	paths := seatbelt.Paths{
		Writable: slices.Concat(s.Roots, s.caches()), Temp: s.Tmp, ReadOnly: slices.Clone(s.ReadOnly), Closed: s.Closed,
		Scanned: slices.Concat(s.Roots, s.Shown), Hidden: slices.Concat(s.Hidden, s.Watched, s.Histories, s.Unchecked),
	}
	for _, root := range s.Roots {
		if paths.ReadOnly = append(paths.ReadOnly, filepath.Join(root, ".git"), filepath.Join(root, ".patchpal")); s.ReadOnlyRoots {
			paths.ReadOnly = append(paths.ReadOnly, root)
		}
	}
	b.prefix = append([]string{program}, seatbelt.Arguments(paths)...)
	return nil
}
