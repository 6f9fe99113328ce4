package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// Installed software is shown without a scan for secrets: it is large, and
// the keys in it are published test data and certificates.

// systemFolders are what the system's package managers fill.
const systemFolders = "/usr /bin /sbin /lib /lib32 /lib64 /sys /nix /gnu /snap /var/lib/snapd /opt/homebrew /home/linuxbrew/.linuxbrew"

// sourceFolders lie among those, but hold projects and their settings.
var sourceFolders = []string{"/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var", "/usr/local/www", "/usr/share/nginx", "/usr/home"}

// toolFolders are those that toolchains make in the home folder.
const toolFolders = ".cargo .rustup go/pkg .nvm .volta .fnm .bun .deno .npm .pyenv .rbenv .rvm .gem .asdf .sdkman .m2 .gradle .ivy2 .dotnet " +
	".ghcup .stack .cabal .opam .pub-cache .local/lib .local/share/uv .local/share/mise .local/share/pnpm .local/share/fnm .local/share/pipx " +
	".local/share/virtualenvs .cache/pypoetry .cache/ms-playwright .cache/node"

// toolVariables name a toolchain's folder.
const toolVariables = "GOROOT GOMODCACHE CARGO_HOME RUSTUP_HOME JAVA_HOME PYENV_ROOT NVM_DIR DOTNET_ROOT ANDROID_HOME"

// usualSettings are what most toolchains read, and are scanned like any other path.
const usualSettings = ".gitconfig .gitignore .config/git .config/go .config/pip .config/uv .editorconfig .tool-versions"

// HomeFolders returns the home folder, and those in it where programs keep their own files.
func HomeFolders() []string {
	home, _ := os.UserHomeDir()
	return existing(home, strings.Fields(". .cache .config .local .local/share"))
}

// System returns the folders of the system's software.
func System() []string { return existing("/", strings.Fields(systemFolders)) }

// Toolchains returns the folders of the user's own software, and of its caches.
func (s *Spec) Toolchains() []string {
	home, _ := os.UserHomeDir()
	paths := existing(home, strings.Fields(toolFolders))
	for variable := range strings.FieldsSeq(toolVariables) {
		paths = append(paths, s.setting(variable))
	}
	for _, c := range caches {
		paths = append(paths, s.base(c))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return !filepath.IsAbs(path) || !exists(path) || workspace.HoldsAny(workspace.Canonical(path), append([]string{workspace.Canonical(home)}, s.Roots...))
	})
}

// Settings returns the small files and folders outside a project that toolchains always read.
func Settings() []string {
	home, _ := os.UserHomeDir()
	return existing(home, strings.Fields(usualSettings))
}

// IsInstallation knows the top folder of a conda environment, and of Go, Java and Rust.
func IsInstallation(dir string) bool {
	marks := existing(dir, []string{"conda-meta/history", "src/runtime/proc.go", "lib/jvm.cfg", "lib/rustlib"})
	return len(marks) > 0 && !exists(filepath.Join(dir, ".git")) && !slices.Contains(HomeFolders(), dir)
}

// IsVirtualenv tells one that is called .env from a secret.
func IsVirtualenv(dir string) bool { return exists(filepath.Join(dir, "pyvenv.cfg")) }

// HoldsPackages reports whether a folder is one of packages, certificates or build output.
func HoldsPackages(dir string) bool {
	switch filepath.Base(dir) {
	case "node_modules", "site-packages", "__pycache__":
		return true
	case "target", ".mypy_cache", ".ruff_cache", ".pytest_cache":
		return exists(filepath.Join(dir, "CACHEDIR.TAG"))
	case "certs", "ca-trust", "ca-certificates":
		return strings.HasPrefix(dir, "/etc/")
	}
	return false
}

func existing(dir string, names []string) (paths []string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
