package workspace

import (
	"os"
	"strings"
	"unicode"
)

// MinKeyLength tells a key from a placeholder, such as "ollama".
const MinKeyLength = 12

// maxGitSettings is the largest file that is taken for git's settings.
const maxGitSettings = 4 << 20

// IsCredential reports whether a variable or setting looks like one, by name or value.
func IsCredential(name, value string) bool {
	if name == "PWD" || name == "OLDPWD" || name == "PATH" || name == "HOME" {
		return false
	}
	for _, word := range strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch word {
		case "PASS", "PWD", "PW", "PAT", "AUTH", "AUTHORIZATION", "DSN", "JWT", "BEARER", "COOKIE", "WEBHOOK", "CREDS", "HEADERS":
			return true
		}
		for _, ending := range []string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"} {
			if strings.HasSuffix(strings.TrimSuffix(word, "S"), ending) {
				return true
			}
		}
	}
	return holdsCredential(value)
}

// holdsCredential recognises an address with a password, and the usual keys and tokens.
func holdsCredential(text string) bool {
	for _, mark := range []string{"sk-", "sk_live_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza", "eyJ"} {
		if strings.HasPrefix(text, mark) && len(text) >= len(mark)+MinKeyLength {
			return true
		}
	}
	for rest, found := text, true; found; {
		var before string
		before, rest, found = strings.Cut(rest, "://")
		authority, _, _ := strings.Cut(rest, "/")
		if user, _, ok := strings.Cut(authority, "@"); ok && (strings.Contains(user, ":") || strings.Contains(before, "http") && len(user) >= 2*MinKeyLength) {
			return true
		}
	}
	return strings.Contains(text, "PRIVATE KEY-----") || strings.Contains(strings.ToLower(text), "password=")
}

// IsGitCredential is IsCredential for a setting of git, whose key may hold an address.
func IsGitCredential(key, value string) bool {
	name := strings.ToLower(key[strings.LastIndexByte(key, '.')+1:])
	return name == "extraheader" || holdsCredential(key) || name != "signingkey" && IsCredential(name, value)
}

// RedactedGitSettings returns the text of a file of git's settings without the
// lines that hold credentials. It reports false for any file that has no such line.
func RedactedGitSettings(path string) (string, bool) {
	dir, name := split(path)
	_, parent := split(dir)
	if !strings.EqualFold(name, ".gitconfig") && (!strings.EqualFold(name, "config") || parent != "git" && !inFolder(dir, []string{".git"})) {
		return "", false
	}
	if info, err := os.Stat(path); err != nil || !IsFile(info) || info.Size() > maxGitSettings {
		return "", false
	}
	text, _ := os.ReadFile(path)
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "["):
			if holdsCredential(line) {
				line = "[x]\n"
			}
		case IsGitCredential(strings.TrimSpace(key), strings.TrimSpace(value)):
			continue
		}
		kept.WriteString(line)
	}
	return kept.String(), kept.String() != string(text)
}

// HoldsGitCredential reports whether a file is git's settings, with a password or token in them.
func HoldsGitCredential(path string) bool {
	_, holds := RedactedGitSettings(path)
	return holds
}
