package classify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
)

// This file finds the lines that plainly need more than the sandbox gives. It is no
// safeguard: a line that it misses is stopped by the sandbox, and asks only then.

var beyondSandbox = []struct{ reason, commands string }{
	{"it installs packages", "npm install, npm i, npm ci, npm add, npm update, npm create, pnpm install, pnpm i, pnpm add, pnpm update, pnpm dlx, pnpm create, " +
		"yarn install, yarn add, yarn upgrade, yarn dlx, bun install, bun i, bun add, deno install, deno add, playwright install, " +
		"pip install, pip download, pipx, uvx, uv add, uv sync, uv lock, uv tool, uv pip install, uv pip sync, uv python install, poetry install, poetry add, poetry lock, poetry update, " +
		"pipenv install, pdm install, pdm add, conda install, conda create, mamba install, mamba create, go get, go install, go mod download, " +
		"cargo add, cargo install, cargo fetch, cargo update, rustup, gem install, bundle install, bundle add, bundle update, composer install, composer require, composer update, " +
		"dotnet restore, dotnet add package, mix deps.get, pod install, flutter pub get, dart pub get, apt, apt-get, dnf, yum, apk, pacman, brew"},
	{"it uses the network", "curl, wget, http, ssh, scp, sftp, nc, telnet, gh, glab, aws, gcloud, az, kubectl, " +
		"npm view, npm info, npm audit, npm outdated, npm publish, pnpm publish, pip index, cargo search, cargo publish"},
	{"it uses a service or process outside the sandbox", "docker, docker-compose, podman, psql, mysql, redis-cli, mongosh, systemctl, launchctl, " +
		"kill, pkill, killall, pgrep, lsof, sudo, doas"},
}

// gitReaders are the subcommands of git that never write to .git, whatever their flags.
const gitReaders = "status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file describe shortlog merge-base check-ignore check-attr " +
	"apply archive format-patch for-each-ref show-ref name-rev diff-tree diff-index range-diff version"

// whyBeyondSandbox returns why one of the line's commands cannot work in the sandbox, or "".
func (j *judge) whyBeyondSandbox() string {
	for _, words := range j.line.Reach {
		if slices.ContainsFunc(j.line.Calls, func(c need.Call) bool { return c.Class == need.ReadOnly && endsWith(c.Words, words) }) {
			continue
		}
		if filepath.Base(words[0]) == "git" && !gitOnlyReads(words[1:]) {
			return "it writes to .git or reaches a remote"
		}
		for _, kind := range beyondSandbox {
			if nameLength(kind.commands, words) > 0 {
				return kind.reason
			}
		}
	}
	return ""
}

func endsWith(words, end []string) bool {
	return len(words) >= len(end) && slices.Equal(words[len(words)-len(end):], end)
}

func gitOnlyReads(args []string) bool {
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) > 0 && args[0] == "apply" {
		return !slices.ContainsFunc(args, func(arg string) bool { return among("--cached --index --3way -3", arg) })
	}
	return len(args) == 0 || among(gitReaders, args[0])
}

// excludingFlags take a name that the command will skip, as in "find . -path ./.git -prune".
const excludingFlags = "-path -name -iname -wholename -v -x --exclude-dir --ignore --ignore-pattern --skip"

// noteTargets looks among the arguments of an unknown command for a file that it could
// not write in the sandbox. Unlike the call's needs, these files need not exist yet.
func (j *judge) noteTargets(words []string, in folders) {
	if words[0] == "ln" && len(words) > 2 { // what a link leads to is relative to the link, and is not written
		words = words[len(words)-2:]
	}
	for i, arg := range words[1:] {
		if arg == "" || arg[0] == '-' || isDevice(arg) || strings.ContainsAny(arg, " \n"+need.Unknown) || among(excludingFlags, words[i]) {
			continue
		}
		if !isAbsolute(arg) && !strings.HasPrefix(arg, ".") && !strings.Contains(arg, "/.") {
			continue
		}
		at, err := j.Resolve(under(in[0], arg))
		if err != nil {
			continue
		}
		// A word such as /api/users or /^import/d is no path: it has no folder.
		_, err = os.Stat(filepath.Dir(at.Path))
		outside := at.Outside && err == nil && filepath.Dir(at.Path) != string(filepath.Separator)
		if outside {
			j.line.OutsideTargets = append(j.line.OutsideTargets, at.Path)
		}
		switch {
		case j.line.AsksFirst != "":
		case outside, at.Secret && !at.Outside && strings.HasPrefix(filepath.Base(at.Path), ".env"):
			j.line.AsksFirst = "it may " + at.Need(need.Edit).Describe()
		case at.Protected:
			j.line.AsksFirst = "it names the protected file " + at.Name
		}
	}
}

// isDevice knows the devices that every command has, in the sandbox too.
func isDevice(path string) bool {
	return among("/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/random /dev/urandom", path)
}
