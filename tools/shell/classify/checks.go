package classify

import (
	"os"
	"path"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// A checker describes test runners, builds and type checks. They run the
// project's code anyway, so any flag will do, except the listed ones. Flags are
// written in lower case and without dashes, but a single letter as it is.
type checker struct {
	names string // separated by commas; SCRIPT stands for a package script such as test:unit
	// unsafe flags rewrite sources or name another program.
	unsafe string
	// outputs are flags that name a file to write.
	outputs string
	// targets, if any, are the only operands allowed; values are the flags that take the next word.
	targets, values string
	// exact is true if nothing may follow the name.
	exact bool
	// inquiry is true if it only reports.
	inquiry bool
}

const (
	alwaysUnsafe = "fix fixonly unsafefixes write update updatesnapshot updatesnapshots snapshotupdate testupdatesnapshots inlinesnapshot regen regenerate forceregen bless accept overwrite addnoqa "
	nodeUnsafe   = "u r require import loader experimentalloader runner testrunner globalsetup globalteardown nodeoptions scriptshell init "
	nodeOutputs  = "outputfile outfile"
)

var checks = []checker{
	{names: "go test, go build, go vet", unsafe: "exec toolexec vettool compiler gccgoflags", outputs: "o coverprofile cpuprofile memprofile blockprofile mutexprofile trace"},
	{names: "go env, go list, go doc", unsafe: "w u toolexec compiler gccgoflags", inquiry: true},
	{names: "golangci-lint run, staticcheck"},
	{names: "cargo test, cargo t, cargo build, cargo b, cargo check, cargo c, cargo clippy, cargo bench, cargo doc, cargo tree, cargo metadata, cargo nextest run, cargo fmt --check", unsafe: "config Z open"},
	{names: "pytest, py.test", unsafe: "basetemp pdbcls tx pastebin", outputs: "junitxml logfile"},
	{names: "python -m unittest, python -m doctest, python -m py_compile, python -m compileall, python manage.py test, python manage.py check"},
	{names: "mypy, pyright, basedpyright, ty check, ruff check, ruff format --check, black --check, flake8, pylint", unsafe: "installtypes pythonexecutable createstub inithook", outputs: "o outputfile output"},
	{names: "pip list, pip show, pip freeze, pip check, npm ls, npm list", unsafe: "python", outputs: "log", inquiry: true},
	{names: "jest, vitest, mocha, ava, jasmine, playwright test, node --test, node --check, bun test, deno test, deno check", unsafe: nodeUnsafe, outputs: nodeOutputs},
	{names: "tsc, vue-tsc, svelte-check, eslint, prettier --check, vite build, next build", unsafe: "w init emptyoutdir", outputs: "o " + nodeOutputs},
	{names: "npm test, npm t, npm run SCRIPT, pnpm SCRIPT, pnpm run SCRIPT, pnpm -r SCRIPT, pnpm -r run SCRIPT, yarn SCRIPT, yarn run SCRIPT, bun run SCRIPT", unsafe: nodeUnsafe, outputs: nodeOutputs},
	{names: "mvn, mvnw", targets: "clean validate compile test-compile test package verify", values: "pl P T", unsafe: "dmaven.ext.class.path djvm s settings"},
	{names: "gradle, gradlew", targets: "clean test check build assemble classes testClasses compileJava compileKotlin", values: "tests x", unsafe: "I initscript writelocks scan"},
	{names: "make, gmake, ninja", targets: "all build test tests check", values: "C", unsafe: "f file makefile E eval t touch"},
	{names: "cmake --build", targets: "build . out", values: "config", unsafe: "t target"},
	{names: "ctest", unsafe: "S script buildandtest testcommand"},
	{names: "dotnet test, dotnet build, swift test, swift build, zig test, zig build test, meson test, bazel test, bazel build", unsafe: "rununder wrapper"},
	{names: "rspec, rake test, rake spec, rails test, phpunit, pest, phpstan analyse, mix test, mix compile, dart test, dart analyze, flutter test, flutter analyze, " +
		"cabal test, cabal build, stack test, stack build, dune build, dune test, busted, luacheck, shellcheck", unsafe: "r require exec autopromote updategoldens"},
	{names: "sbt", targets: "clean compile test"},
	{names: "go version, cargo --version, rustc --version, python --version, python -V, pip --version, node --version, node -v, npm --version, npm -v, " +
		"pnpm --version, yarn --version, java -version, java --version, ruby --version, ruby -v, dotnet --version, uv --version", exact: true, inquiry: true},
	{names: "tox, nox", exact: true},
}

// launchers find a program in the project's environment and run it.
const launchers = "uv run, poetry run, pipenv run, pdm run, bundle exec, npx, npm exec, pnpm exec, yarn exec, bunx, pnpm, yarn, env, python -m, coverage run -m"

// checkVariables may be set for a check: they name no program.
const checkVariables = "CI TZ LANG LC_ALL NO_COLOR FORCE_COLOR DEBUG GOOS GOARCH CGO_ENABLED GOMAXPROCS GOWORK NODE_ENV RAILS_ENV MIX_ENV " +
	"RUST_BACKTRACE RUST_LOG PYTHONPATH PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONWARNINGS DJANGO_SETTINGS_MODULE"

func among(list, item string) bool {
	return item != "" && !strings.Contains(item, " ") && strings.Contains(" "+list+" ", " "+item+" ")
}

// checkStem reports whether the words are a check, and how many of them name it.
func checkStem(words []string, in folders) (stem int, inquiry, ok bool) {
	if slices.Contains(words, need.Unknown) {
		return 0, false, false
	}
	for stem < len(words) {
		rest := words[stem:]
		for _, c := range checks {
			if length := nameLength(c.names, rest); length > 0 {
				// Other launchers may first install what the project lacks.
				return stem + length, c.inquiry && (stem == 0 || stem == 2 && words[1] == "-m"), c.allows(rest[length:], in)
			}
		}
		skip := max(timeoutWords(rest), nameLength(launchers, rest))
		if variable, _, assigns := strings.Cut(rest[0], "="); assigns && among(checkVariables, variable) ||
			stem > 0 && among("-- --frozen --locked --offline --no-sync --no-install -q --quiet --silent", rest[0]) {
			skip = 1
		}
		if skip == 0 {
			break
		}
		stem += skip
	}
	return 0, false, false
}

// nameLength returns the length of the first of the names that words start with, or 0.
func nameLength(names string, words []string) int {
	program := projectProgram(words[0])
	for name := range strings.SplitSeq(names, ", ") {
		first, rest, _ := strings.Cut(name, " ")
		if first != program {
			continue
		}
		more := strings.Fields(rest)
		if len(more) < len(words) && slices.EqualFunc(words[1:1+len(more)], more, func(word, want string) bool {
			return word == want || want == "SCRIPT" && isCheckScript(word) || want == "*" && !strings.HasPrefix(word, "-")
		}) {
			return 1 + len(more)
		}
	}
	return 0
}

func isCheckScript(name string) bool {
	job, variant, _ := strings.Cut(name, ":")
	return among("test build typecheck type-check check-types check compile", job) &&
		!slices.ContainsFunc([]string{"fix", "update", "write", "deploy", "publish", "release"}, func(verb string) bool { return strings.Contains(variant, verb) })
}

// projectProgram returns the usual name of a program that a project may bring along.
func projectProgram(word string) string {
	dir, name := path.Split(word)
	if dir != "" && !among(".bin bin Scripts", path.Base(dir)) && name != "gradlew" && name != "mvnw" {
		return word
	}
	if plain := strings.TrimRight(name, digits+"."); plain == "python" || plain == "pip" {
		return plain
	}
	return name
}

func (c checker) allows(args []string, in folders) bool {
	if c.exact {
		return len(args) == 0
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if strings.Contains(arg, "-extld") || strings.Contains(arg, "-toolexec") {
			return false
		}
		if !strings.HasPrefix(arg, "-") {
			// Gradle writes a project before the task, and -j takes a number.
			if c.targets != "" && !among(c.targets, arg[strings.LastIndexByte(arg, ':')+1:]) && strings.Trim(arg, digits) != "" ||
				c.targets != "" && strings.Contains(arg, ":") && arg[0] != ':' {
				return false
			}
			continue
		}
		name, value, attached := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if c.groupsUnsafe(arg, name) {
			return false
		}
		if len(name) > 1 {
			name = strings.ToLower(strings.ReplaceAll(name, "-", ""))
		}
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		if among(alwaysUnsafe+c.unsafe, name) || among(c.outputs, name) && holdsSource(value, in) {
			return false
		}
		if !attached && among(c.values, name) {
			i++
		}
	}
	return true
}

// groupsUnsafe finds an unsafe letter in a group such as -iu, or before its value as in -fMakefile.
func (c checker) groupsUnsafe(arg, name string) bool {
	if strings.HasPrefix(arg, "--") || name == "" {
		return false
	}
	if len(name) > 3 {
		name = name[:1]
	}
	return slices.ContainsFunc(strings.Split(name, ""), func(letter string) bool { return among(c.unsafe, letter) })
}

// holdsSource reports whether a file exists and looks like neither a report nor a program.
func holdsSource(name string, in folders) bool {
	return slices.ContainsFunc(in, func(dir string) bool {
		info, err := os.Stat(under(dir, name))
		if err != nil || !workspace.IsFile(info) {
			return false
		}
		ext := path.Ext(name)
		return !among(".out .prof .pprof .cov .log .test .exe", ext) && (ext != "" || info.Mode()&0o100 == 0)
	})
}

// stems are other commands that a grant may cover by their first words. Any
// command that is not here is granted only as the exact line.
const stems = "git add, git commit, git fetch, git pull, git push, git merge, git switch, git mv, git cherry-pick, git revert, " +
	"go fmt, go get, go mod tidy, go mod download, go generate, gofmt -w, cargo fmt, cargo add, ruff format, black, mkdir, " +
	"npm run *, pnpm run *, yarn run *, bun run *, python -m venv, uv venv, source .venv/bin/activate, source venv/bin/activate, . .venv/bin/activate, " + installers

// installers add packages to the project. A grant for one covers other packages.
const installers = "npm install, npm i, npm ci, pnpm install, pnpm add, yarn install, yarn add, bun install, bun add, " +
	"pip install, python -m pip install, uv add, uv sync, uv pip install, poetry install, poetry add, bundle install, bundle add, composer require"

// grantStem returns how many words a grant may keep, or 0 if the rest can
// change the job: by force, by naming a program, or by leaving the workspace.
func grantStem(words []string) int {
	const drastic = "--force --force-with-lease --delete --mirror --prune --amend --no-verify --discard-changes --force-create " +
		"--exec --upload-pack --receive-pack --repo --strategy --script-shell --node-options --all --tags " +
		"--global --location --prefix --target --user --root --system --break-system-packages --registry --index-url"
	stem, drasticLetters := nameLength(stems, words), "fdDCn"
	if nameLength(installers, words) > 0 {
		drasticLetters = "fgitC" // -D only makes it a development dependency
	}
	for i := stem; stem > 0 && i < len(words); i++ {
		arg := words[i]
		if words[1] == "commit" && among("-m -am --message", words[i-1]) {
			continue
		}
		flag, _, _ := strings.Cut(arg, "=")
		switch {
		case len(flag) > 2 && flag[1] == '-' && strings.Contains(drastic, flag) && (flag != "--all" || words[1] == "push"), // git takes any prefix
			len(flag) > 1 && flag[0] == '-' && flag[1] != '-' && strings.ContainsAny(flag, drasticLetters),
			arg == need.Unknown, isAbsolute(arg), strings.HasPrefix(arg, "+"), strings.Contains(arg, ":"), slices.Contains(strings.Split(arg, "/"), ".."):
			return 0
		}
	}
	return stem
}
