package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The lists below are in lower case. An entry is a name, or a folder and a
// name; "*" at its start or end stands for any text.

// SecretFolders hold credentials, whatever the files in them are called.
var SecretFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".oci", ".password-store"}

// SecretNames are the files that hold credentials.
var SecretNames = []string{
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk",
	"*.jks", "*.keystore", "*.kdbx", "*.keytab",
	".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials", ".gitcookies", ".pgpass", "pgpass.conf", ".my.cnf",
	".htpasswd", ".vault-token", ".s3cfg", ".boto", ".dockercfg", ".terraformrc", "kubeconfig", "*.kubeconfig",
	"*.tfstate", "*.tfstate.backup", "credentials.tfrc.json", "credentials.json", ".credentials.json", "credentials.toml",
	"application_default_credentials.json", "service-account.json", "service_account.json", "client_secret.json",
	"secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
	".docker/config.json", "containers/auth.json", "gh/hosts.yml", "git/credentials", ".cargo/credentials", ".gem/credentials",
	"gcloud/credentials.db", "gcloud/access_tokens.db", ".m2/settings.xml", ".gradle/gradle.properties",
	"serviceaccountkey.json", "*.googleusercontent.com.json", ".authinfo", ".codex/auth.json", "huggingface/token", "rclone/rclone.conf",
	"etc/shadow", "etc/gshadow",
}

// PublicNames are the exceptions to SecretNames: templates, certificates and code.
var PublicNames = []string{
	"*.example", "*.sample", "*.template", "*.dist", "*.pub", "*.md", "*.d.ts", "*.go",
	"example.env", "sample.env", "template.env", "go.env",
	"*cert.pem", "*certs.pem", "*certificate.pem", "*chain.pem", "*bundle.pem", "*crt.pem", "*pub.pem", "*public.pem", "ca.pem", "roots.pem",
}

// protectedFolders hold the hooks, tasks and server lists of git, editors and coding agents.
var protectedFolders = []string{
	".git", ".husky", ".githooks", ".lefthook", ".devcontainer", ".direnv",
	".vscode", ".idea", ".run", ".fleet", ".zed", ".helix", ".vim", ".nvim", ".emacs.d",
	".patchpal", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".windsurf", ".continue", ".roo", ".kilocode", ".kiro",
	".cline", ".clinerules", ".amazonq", ".qwen", ".factory", ".pi", ".junie", ".trae", ".augment", ".copilot", ".amp",
}

var protectedNames = []string{
	"*.code-workspace", "*.sublime-project", ".nvim.lua", ".nvimrc", ".exrc", ".lazy.lua", ".neoconf.json", ".vimrc", ".lvimrc",
	".dir-locals.el", ".dir-locals-2.el", ".emacs",
	".mcp.json", ".claude.json", ".cursorignore", "opencode.json", "opencode.jsonc", ".aider.conf.yml", "crush.json", ".crush.json",
	".gitconfig", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", "lefthook.toml", "lefthook.json", "lefthook-local.yml", ".lefthook.yml", ".lefthook.yaml",
	".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile",
}

// protectedParts are protected wherever they occur in a path. Most matter in a workspace that is the home folder.
var protectedParts = []string{
	".github/hooks/", ".config/nvim/", ".config/helix/", ".config/zed/", ".config/code/", ".config/opencode/", ".config/git/", ".config/fish/",
	".config/autostart/", ".config/systemd/", "library/launchagents/",
	"patchpal/settings.json/", "patchpal/policies/", "state/patchpal/",
}

// IsSecret reports whether a path names a file or folder that holds
// credentials. It looks at the path alone, in any letter case.
func IsSecret(path string) bool {
	dir, name := split(path)
	if strings.HasPrefix(path, "/proc/") && (name == "environ" || name == "mem" || name == "kcore") {
		return true
	}
	name = original(name)
	return inFolder(path, SecretFolders) || mayBeSecret(dir, name) && !listed(dir, name, PublicNames)
}

// secretNamesByEnd holds, for each last byte of a name, the SecretNames that it could match.
var secretNamesByEnd = sync.OnceValue(func() *[256][]string {
	var table [256][]string
	for _, entry := range SecretNames {
		end := entry[len(entry)-1]
		table[end|lower] = append(table[end|lower], entry)
	}
	return &table
})

func mayBeSecret(dir, name string) bool {
	table := secretNamesByEnd()
	return name != "" && (listed(dir, name, table[name[len(name)-1]|lower]) || listed(dir, name, table['*'|lower]))
}

// original returns the name of the file that an editor or a person made this copy of.
func original(name string) string {
	name = strings.Trim(name, "#~")
	switch ext := filepath.Ext(name); ext {
	case ".bak", ".backup", ".old", ".orig", ".save":
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// IsProtected reports whether a change to path could make a program run later.
func IsProtected(path string) bool {
	dir, name := split(path)
	if inFolder(path, protectedFolders) || listed(dir, name, protectedNames) {
		return true
	}
	path = filepath.ToSlash(strings.ToLower(path)) + "/"
	return slices.ContainsFunc(protectedParts, func(part string) bool { return strings.Contains(path, part) })
}

// ProtectedAtTop returns the names of the protected files and folders that programs look for at the top of a project.
func ProtectedAtTop() []string {
	return slices.DeleteFunc(slices.Concat(protectedFolders, protectedNames), func(name string) bool { return strings.Contains(name, "*") })
}

// AddScript makes a protected file of a script that the settings run, such as a hook's. The file need not exist.
// It stays protected if the settings change, since a running turn may still use the old ones.
func (w *Workspace) AddScript(path string) {
	if at, err := w.ResolveExact(path); err == nil {
		w.scripts.Store(strings.ToLower(at.Path), true)
	}
}

// IsScript reports whether a canonical path was given to AddScript.
func (w *Workspace) IsScript(path string) bool {
	_, found := w.scripts.Load(strings.ToLower(path))
	return found
}

// split returns a path's folder and the name that Windows would open, which
// ignores trailing dots and spaces and the name of the main stream.
func split(path string) (dir, name string) {
	dir, name = filepath.Split(path)
	if filepath.Separator == '\\' {
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimRight(name, ". ")
	}
	return dir[:max(len(dir)-1, 0)], name
}

// inFolder reports whether a part of path is among folders, which all start with a dot.
func inFolder(path string, folders []string) bool {
	if !strings.HasPrefix(path, ".") && !strings.Contains(filepath.ToSlash(path), "/.") {
		return false
	}
	for path != "" {
		var name string
		path, name = split(path)
		if strings.HasPrefix(name, ".") && slices.ContainsFunc(folders, func(f string) bool { return strings.EqualFold(f, name) }) {
			return true
		}
	}
	return false
}

// lower is the bit that lowers a letter, so that one comparison rules out most entries.
const lower = 0x20

func listed(dir, name string, entries []string) bool {
	if name == "" {
		return false
	}
	first, last := name[0]|lower, name[len(name)-1]|lower
	for _, entry := range entries {
		switch end := len(entry) - 1; {
		case entry[end] == '*':
			if entry[0]|lower == first && len(name) >= end && strings.EqualFold(name[:end], entry[:end]) {
				return true
			}
		case entry[end]|lower != last:
		case entry[0] == '*':
			if len(name) >= end && strings.EqualFold(name[len(name)-end:], entry[1:]) {
				return true
			}
		case len(name) <= len(entry) && strings.EqualFold(name, entry[len(entry)-len(name):]):
			folder, inside := strings.CutSuffix(entry[:len(entry)-len(name)], "/")
			if _, parent := split(dir); folder == "" || inside && strings.EqualFold(parent, folder) {
				return true
			}
		}
	}
	return false
}
