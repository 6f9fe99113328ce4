package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// homeCredentials are hidden besides the secret names at the top of the home
// folder. A shell's start-up files and history often hold keys.
var homeCredentials = []string{
	".config/gh", ".config/gcloud", ".config/git/credentials", ".config/containers/auth.json", ".docker/config.json",
	".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties",
	".terraform.d/credentials.tfrc.json", ".local/share/keyrings", "Library/Keychains",
	".codex/auth.json", ".claude/.credentials.json", ".config/github-copilot", ".cache/huggingface/token", ".config/rclone",
	".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".bash_history", ".zsh_history", ".config/fish",
}

// Credentials returns the secret files that have a usual place.
func Credentials() []string {
	paths := []string{"/etc/shadow"}
	if home, err := os.UserHomeDir(); err == nil {
		entries, _ := os.ReadDir(home)
		for _, entry := range entries {
			if path := filepath.Join(home, entry.Name()); workspace.IsSecret(path) {
				paths = append(paths, path)
			}
		}
		for _, path := range gitSettings() {
			if workspace.HoldsGitCredential(path) {
				paths = append(paths, path)
			}
		}
		for _, name := range homeCredentials {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) || IsVirtualenv(path) })
}

func gitSettings() []string {
	home, _ := os.UserHomeDir()
	return existing(home, []string{".gitconfig", ".config/git/config"})
}

// A cache is a folder that builds write to. None holds settings, or programs on the PATH.
type cache struct {
	users    string // the programs for which it is opened
	variable string // names another place for base
	base     string // "~" is the home folder, "@" the system's folder of caches, and "%" is ~/.cache on macOS too
	folders  string // in base; "." is base itself
}

const (
	builders  = " make gmake ninja cmake ctest "
	goUsers   = "go golangci-lint staticcheck" + builders
	nodeUsers = "npm npx pnpm yarn" + builders
)

var caches = []cache{
	{goUsers, "GOCACHE", "@/go-build", "."},
	{goUsers, "GOMODCACHE", "~/go/pkg/mod", "cache"},
	{"golangci-lint", "GOLANGCI_LINT_CACHE", "@/golangci-lint", "."},
	{"staticcheck", "STATICCHECK_CACHE", "@/staticcheck", "."},
	{"cargo" + builders, "CARGO_HOME", "~/.cargo", "registry git .package-cache .package-cache-mutate .global-cache"},
	{"cargo" + builders, "CARGO_TARGET_DIR", "", "."},
	{nodeUsers, "npm_config_cache", "~/.npm", "_cacache _logs"},
	{"uv", "UV_CACHE_DIR", "%/uv", "."},
	{"deno", "DENO_DIR", "@/deno", "."},
	{"zig", "ZIG_GLOBAL_CACHE_DIR", "%/zig", "."},
	{"pylint", "PYLINTHOME", "@/pylint", "."},
	{builders, "CCACHE_DIR", "@/ccache", "."},
	{"mvn mvnw" + builders, "", "~/.m2", "repository"},
	{"gradle gradlew", "GRADLE_USER_HOME", "~/.gradle", "caches daemon native notifications wrapper workers .tmp"},
	{"dotnet", "NUGET_PACKAGES", "~/.nuget/packages", "."},
}

// caches returns those that the line's programs use, and makes one that a
// first build would make. It is too late for that inside.
func (s *Spec) caches() (paths []string) {
	home, _ := os.UserHomeDir()
	for _, c := range caches {
		if !s.uses(c.users) {
			continue
		}
		base := s.base(c)
		if !filepath.IsAbs(base) || workspace.WithinAny([]string{base}, home) {
			continue
		}
		for folder := range strings.FieldsSeq(c.folders) {
			path := filepath.Join(base, folder)
			if folder == "." && (c.variable == "GOCACHE" || s.uses(strings.TrimSuffix(c.users, builders))) {
				_ = os.MkdirAll(path, 0o755) // if not, the build says what it lacks
			}
			if exists(path) {
				paths = append(paths, workspace.Canonical(path))
			}
		}
	}
	return paths
}

// uses reports whether the line names one of these programs.
func (s *Spec) uses(programs string) bool {
	names := strings.Fields(programs)
	return slices.ContainsFunc(s.Words, func(word string) bool { return slices.Contains(names, filepath.Base(word)) })
}

func (s *Spec) base(c cache) string {
	home, _ := os.UserHomeDir()
	cacheHome, _ := os.UserCacheDir()
	xdgHome := cmp.Or(s.Env["XDG_CACHE_HOME"], filepath.Join(home, ".cache"))
	// uv prefers ~/Library/Caches/uv if that exists, so making it would cut uv off from its real cache for good.
	if c.users == "uv" && exists(filepath.Join(cacheHome, "uv")) {
		xdgHome = cacheHome
	}
	return cmp.Or(s.setting(c.variable), strings.NewReplacer("~", home, "@", cacheHome, "%", xdgHome).Replace(c.base))
}

// setting returns a variable. Go also keeps its own in a file.
func (s *Spec) setting(variable string) string {
	if value := s.Env[variable]; value != "" || !strings.HasPrefix(variable, "GO") {
		return value
	}
	configHome, _ := os.UserConfigDir()
	stored, _ := os.ReadFile(cmp.Or(s.Env["GOENV"], filepath.Join(configHome, "go", "env")))
	for line := range strings.Lines(string(stored)) {
		if value, ok := strings.CutPrefix(line, variable+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	if variable == "GOMODCACHE" {
		if first := filepath.SplitList(s.setting("GOPATH")); len(first) > 0 {
			return filepath.Join(first[0], "pkg", "mod")
		}
	}
	return ""
}
