package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// maxGitLinkSize bounds a file that should hold one path, such as a worktree's ".git".
const maxGitLinkSize = 2 * maxPath

// RepositoryOf returns the nearest folder at or above dir that is the top of a git checkout, or "".
func RepositoryOf(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		for _, mark := range []string{".git/HEAD", ".git"} { // the second in a worktree or submodule
			if info, err := os.Stat(filepath.Join(dir, mark)); err == nil && !info.IsDir() {
				return dir
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// GitDirs returns, as canonical paths, where git keeps the data of the checkout at top: own holds
// its HEAD and index, and common holds the objects and settings. They differ only in a linked worktree.
func GitDirs(top string) (own, common string) {
	own = followGitLink(filepath.Join(top, ".git"), "gitdir:", filepath.Join(top, ".git"))
	return own, followGitLink(filepath.Join(own, "commondir"), "", own)
}

// followGitLink returns the folder that a file names after the prefix, or else the fallback.
func followGitLink(file, prefix, fallback string) string {
	var text []byte
	if info, err := os.Stat(file); err == nil && IsFile(info) && info.Size() <= maxGitLinkSize {
		text, _ = os.ReadFile(file) // an unreadable file names nothing
	}
	target, found := strings.CutPrefix(string(text), prefix)
	switch target = strings.TrimSpace(target); {
	case !found || target == "":
		target = fallback
	case !filepath.IsAbs(target):
		target = filepath.Join(filepath.Dir(file), target)
	}
	return Canonical(target)
}
