package workspace

import (
	"strings"
	"testing"
)

func checkSensitive(t *testing.T, is func(string) bool, want bool, paths string) {
	t.Helper()
	for path := range strings.FieldsSeq(paths) {
		if is(path) != want {
			t.Errorf("%s: %v, want %v", path, !want, want)
		}
	}
}

func TestSecretNames(t *testing.T) {
	checkSensitive(t, IsSecret, true, `.env a/.ENV .env.local .env-prod prod.env .envrc id_ed25519_work tls/server.key privkey.pem a.p12
		.netrc .npmrc .pypirc .git-credentials /h/.ssh /h/.ssh/work /h/.aws/credentials /h/.kube/config /h/.docker/config.json
		/h/.config/gh/hosts.yml /h/.cargo/credentials.toml terraform.tfstate .env~ #.env# server.key.bak .npmrc.orig /proc/1/environ /proc/1/task/1/environ`)
	checkSensitive(t, IsSecret, false, `.env.example .env.local.sample example.env env.go environ .environment id_rsa.pub cacert.pem
		fullchain.pem key.go main.go~ .env.example.bak .bak ~ monkey config.json docker/config.json credentials credentials.go hosts.yml .sshd a/ . /`)
}

func TestProtectedNames(t *testing.T) {
	checkSensitive(t, IsProtected, true, `.git .GIT/config sub/.git/hooks/x .patchpal/settings.json .vscode/tasks.json a.code-workspace .nvim.lua .helix/languages.toml
		.claude/settings.json .cursor/mcp.json .codex/config.toml .gemini/settings.json opencode.json .github/hooks/a.json .config/nvim/init.lua
		.config/patchpal/settings.json patchpal/policies/a.json .local/state/patchpal/projects/a/grants`)
	checkSensitive(t, IsProtected, false, `.gitignore .github/workflows/ci.yml git/config main.go lua/patchpal/init.lua CLAUDE.md src/cursor/a.go`)
}

func TestIsSecretAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { IsSecret("/Home/.Config/Project/Main.JSON") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkIsSecret(b *testing.B) {
	for b.Loop() {
		IsSecret("/home/user/project/internal/server/handler_test.go")
	}
}
