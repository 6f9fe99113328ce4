package search

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// maxIncludes bounds the files that one configuration includes, which may form a loop.
const maxIncludes = 32

// The sizes of an object's name.
const sha1Size, sha256Size = 20, 32

// gitConfig is the part of git's configuration that bears on ignore rules.
type gitConfig struct {
	gitDir       string
	excludesFile string
	ignoreCase   bool
	hashSize     int
	includes     int
}

// repositoryIgnores returns the rules that hold in all of a repository: the
// user's global file, then info/exclude. top need not be a repository.
func repositoryIgnores(top string) *ignores {
	gitDir, common := workspace.GitDirs(top)
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), gitPath(top, "~/.config")), "git")
	config := gitConfig{gitDir: gitDir, hashSize: sha1Size, excludesFile: filepath.Join(userDir, "ignore")}
	if os.Getenv("GIT_CONFIG_NOSYSTEM") == "" {
		config.read(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if file := os.Getenv("GIT_CONFIG_GLOBAL"); file != "" {
		config.read(file)
	} else {
		config.read(filepath.Join(userDir, "config"))
		config.read(gitPath(top, "~/.gitconfig"))
	}
	config.read(filepath.Join(common, "config"))

	g := &ignores{inherited: inherited{fold: config.ignoreCase, tracked: newTracked(top, gitDir, config.hashSize)}}
	return g.with(gitPath(top, config.excludesFile), top).with(filepath.Join(common, "info", "exclude"), top)
}

func gitPath(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(cmp.Or(os.Getenv("HOME"), home), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (c *gitConfig) read(file string) {
	var section, condition string
	for line := range strings.Lines(readRules(file)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			section, condition, _ = strings.Cut(header, " ")
			condition = configValue(condition)
		}
		key, value, hasValue := strings.Cut(line, "=")
		value = configValue(value)
		switch name := strings.ToLower(section + "." + configValue(key)); name {
		case "core.excludesfile":
			c.excludesFile = value
		case "core.ignorecase":
			value = strings.ToLower(value)
			c.ignoreCase = !hasValue || value == "true" || value == "yes" || value == "on" || value == "1"
		case "extensions.objectformat":
			if value == "sha256" {
				c.hashSize = sha256Size
			}
		case "include.path", "includeif.path":
			if c.includes < maxIncludes && (name == "include.path" || c.meets(condition, filepath.Dir(file))) {
				c.includes++
				c.read(gitPath(filepath.Dir(file), value))
			}
		}
	}
}

// meets judges an includeIf condition on the repository's place. No other kind is met.
func (c *gitConfig) meets(condition, dir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if kind != "gitdir" && kind != "gitdir/i" {
		return false
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "./") {
		pattern = filepath.ToSlash(workspace.Canonical(gitPath(dir, pattern)))
	} else if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	w, ok := parseWildcard(pattern)
	return ok && w.matches(c.gitDir, kind == "gitdir/i")
}

// configValue removes quotes, escapes, a comment and the space around a value.
func configValue(text string) string {
	var value []byte
	quoted := false
	for i := 0; i < len(text) && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		switch {
		case text[i] == '"':
			quoted = !quoted
		case text[i] == '\\' && i+1 < len(text):
			i++
			fallthrough
		default:
			value = append(value, text[i])
		}
	}
	return strings.TrimSpace(string(value))
}
