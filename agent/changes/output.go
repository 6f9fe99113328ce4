package changes

import (
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/workspace"
)

// The extensions of what compilers write, and of what tests and servers write each time they run.
var (
	compiledExtensions = []string{".o", ".obj", ".a", ".lib", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".wasm"}
	reportExtensions   = []string{".log", ".coverage", ".coverprofile", ".tsbuildinfo", ".eslintcache"}
)

func isCompiled(f workspace.File) bool {
	return workspace.IsBinary(f.Text) && (hasProgramHeader(f.Text) || slices.Contains(compiledExtensions, filepath.Ext(f.Path)))
}

// hasProgramHeader knows ELF and Mach-O.
func hasProgramHeader(data string) bool {
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, data[:min(len(data), 4)])
}

// isRecompiled reports whether a change has put one compiled file in the place of another.
func isRecompiled(c workspace.Change) bool { return isCompiled(c.Before) && isCompiled(c.After) }

// isOutput reports whether a changed file, if git ignores it, is one that nobody writes by hand or keeps data in.
func isOutput(c workspace.Change) bool {
	return isCompiled(c.Before) || slices.Contains(reportExtensions, filepath.Ext(c.Before.Path))
}
