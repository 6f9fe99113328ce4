package classify

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// place is a project with a secret, and links to it and to the folder above.
func place(t testing.TB) Place {
	root := filepath.Join(workspace.Canonical(t.TempDir()), "project")
	for _, name := range []string{"f", "g", "main.go", ".env", ".env.example", "sub/a.txt", "sub/.env", "sub/deep/b.txt", "keys/server.key", "odd/--output=m", "../outside.txt"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("x\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"notes": ".env", "up": "..", "down": "sub/deep"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil && runtime.GOOS != "windows" {
			t.Fatal(err)
		}
	}
	ws := workspace.New(root)
	return Place{Dir: ws.Describe(root), Resolve: ws.Resolve}
}

// verdict sums a line up as its least harmless part.
func verdict(line *need.Line) string {
	worst := "looks"
	for _, call := range line.Calls {
		switch call.Class {
		case need.Other:
			return "asks"
		case need.Check:
			worst = "check"
		case need.Probe:
			worst = "probe"
		}
	}
	if !line.Plain {
		return "asks"
	}
	for _, call := range line.Calls {
		for _, n := range call.Needs {
			if n.Secret {
				return "secret"
			} else if n.Outside {
				return "outside"
			}
		}
	}
	return worst
}

// check judges each line of a text.
func check(t *testing.T, at Place, want, lines string) {
	t.Helper()
	for text := range strings.Lines(strings.TrimSpace(lines)) {
		text = strings.ReplaceAll(strings.TrimSpace(text), "⏎", "\n")
		if line, _ := Line(text, at); verdict(line) != want {
			t.Errorf("%s: %s, want %s", text, verdict(line), want)
		}
	}
}

func TestEverydayLinesNeedNoDialog(t *testing.T) {
	check(t, place(t), "looks", `
		ls | wc -l
		ls 2>/dev/null
		ls -la >/dev/null 2>&1 && echo yes || echo no
		ls &>/dev/null
		echo '$(x)'
		echo "status $?" $HOME ${PATH}
		git branch --list
		git branch -avv
		git branch --contains HEAD
		git tag -l 'v*'
		git --no-pager log --oneline -5 -- .env
		git -C sub status --short
		git diff HEAD~1..HEAD --stat -U5 -- main.go ':!.env'
		git log --format='%h %s' -n 3 --since="2 weeks ago"
		git show HEAD:main.go
		git config user.name
		awk '{print $1}' f
		awk -F: 'NR>1 && $3 >= 10 {print $1 "|" $2}' f
		awk '/a|b/ {n++} END {print n}' f
		sed -n '10,20p' f
		sed -n '/^func /,/^}/p' main.go
		sed -E 's/[[:space:]]+$//; s|a/b|c|g' f
		find . -type f \( -name '*.go' -o -name '*.md' \) -not -path './vendor/*' -mtime -7
		grep -rn --include=*.{go,md} -e -x . | sort | uniq -c | sort -rn | head -n 20
		grep -r .env .
		grep -- -v f
		rg -n -g '!*.md' 'func \w+' sub
		cut -d$'\t' -f1 f
		cat .env.example *.go
		cat <<'EOF'⏎$(touch m)⏎EOF
		ls -l .env keys/*; stat notes
		cd sub && cat ../f
		(cd sub; ls); cat f
		cd sub/deep && cd ../.. && cat f
		[ -f go.mod ] && echo go
		time ls
		timeout 5 tail -f f
		/usr/bin/grep x f
		sleep 20 & echo ok
		ls # a comment; touch m
		ls \⏎ -l
		printf '%s\n' a "100%"
		ps aux | grep node
		ps -eo pid,rss,comm --sort=-rss
		command -v go
		jq -r '.include[] | .name' f
		set -euo pipefail; ls | head; echo "exit ${PIPESTATUS[0]}"
		if [ -f go.mod ]; then cat go.mod; elif test -d sub; then ls sub; else echo no; fi
		git -c color.ui=never -c core.quotepath=false -c core.pager=cat log -1
		diff -ru sub keys`)
}

func TestLinesThatDoMoreAsk(t *testing.T) {
	check(t, place(t), "asks", `
		ls && touch m
		ls; touch m
		ls⏎touch m
		ls & touch m
		ls | tee m
		echo a > m
		echo a >> m
		echo a >& m
		echo a &> m
		cat < f
		cat f {fd}>/dev/null
		echo "$(touch m)"
		echo "$(ls)"
		echo `+"`touch m`"+`
		cat <(touch m)
		cat <<EOF⏎$(touch m)⏎EOF
		cat <<< "$(touch m)"
		echo $((PATH=0)); ls
		echo ${PATH:=x}
		echo ${x[$(touch m)]}
		echo ${HOME@P}
		echo $HOME/*
		cat $FILE
		cat $'\x2eenv'
		cat ~root/x
		X=1 git diff
		PATH=. ls
		PATH=.; ls
		ls() { touch m; }; ls
		for f in *; do cat $f; done
		[[ -v 'a[$(touch m)]' ]]
		env touch m
		command touch m
		xargs touch
		./ls
		sub/cat f
		l{s,n} f
		cd; cat f
		cd -; cat f
		cd nowhere/../sub; cat f
		ls 'unclosed
		ls )
		git -c core.pager=x log
		git --git-dir=sub log
		git diff &
		cd odd && git diff *
		grep {-r,--} x .
		grep -r x .*
		diff f sub
		echo a`+"\r"+`#; touch m
		set -f; cat *
		set -o posix
		set -e x
		set
		echo ${PIPESTATUS[PATH=0]}
		if ls; then ls; else touch m; fi
		git -c color.ui=never -c alias.x=y log
		ls # \⏎touch m`)
}

func TestPathsAreJudgedAsTheShellReadsThem(t *testing.T) {
	at := place(t)
	if _, err := os.Readlink(filepath.Join(at.Dir.Path, "notes")); err != nil {
		t.Skip("no symlinks here:", err)
	}
	check(t, at, "looks", "cd down && cd .. && cat f")
	check(t, at, "secret", `
		cat .env
		cat ./sub/../.ENV
		cat .e"n"v
		cat .e\nv
		cat .en?
		cat .[e]nv
		cat {f,.env}
		cat */.env
		cat keys/*
		cat notes
		cat n*
		cat down/../.env
		cat ~/.ssh/id_rsa
		cat /proc/1/environ
		cd sub && head -n1 .env
		cd nowhere; cat notes
		cd sub || true; cat .env
		(cd sub); cat notes
		cd sub | cat notes
		if ls; then cd sub; fi; cat notes
		if ls; then ls; else cd keys; fi; cat server.key
		grep x .env
		grep -e x -- .env
		grep -f .env f
		grep -rf.env .
		rg --file=.env
		awk 1 .env
		sed -n p .env
		sed -e p .env
		jq -R . .env
		diff /dev/null .env
		git diff .env
		git log -p -- .env
		git log -L1,2:.env
		git show HEAD:.env
		git show :0:sub/.env
		git cat-file -p HEAD:.env
		git blame notes
		git -C sub grep x -- .env
		pytest .env
		node --test --env-file=.env`)
	check(t, at, "outside", `
		cat ../outside.txt
		cat up/outside.txt
		cat up/*.txt
		cat up/*/../outside.txt
		cat /etc/hostname
		ls ~
		ls ..
		echo ../*
		find / -name x
		find . -newer ../outside.txt
		cd .. && ls
		cd up; ls
		cd sub && cat ../../outside.txt
		git -C .. status
		git diff f ../outside.txt
		grep -r x ..
		cat /proc/self/cwd/f
		go test ../outside.txt`)
}

func TestOtherShellsGetLessTrust(t *testing.T) {
	at := place(t)
	at.Dialect = POSIX
	check(t, at, "looks", "ls -l | head; echo $?")
	check(t, at, "asks", `
		echo &>/dev/null touch m
		echo $'\' ; touch m; echo '\'
		cat **/x
		cat {f,g}
		printf %d 'a[$(touch m)]'
		echo $x[1]`)
	at.Dialect = Foreign
	check(t, at, "asks", "ls\ngo test\nls; ls")
}

func TestChecks(t *testing.T) {
	at := place(t)
	check(t, at, "check", `
		go test ./... -run 'TestUpdate' -count=1 -race 2>&1 | tail -20
		go build -o bin/x ./cmd/x && go vet ./...
		go test -coverprofile=cover.out ./...
		CGO_ENABLED=0 GOOS=windows go build ./...
		cd sub && timeout 60 pytest -xq -k 'a and b'
		python3.12 -m pytest
		python -m unittest discover -v
		.venv/bin/python -m mypy .
		uv run --frozen pytest
		uv run python -m pytest
		poetry run pytest
		env CI=1 npm test -- --runInBand
		npm run test:unit
		npm run build
		pnpm -r test
		pnpm exec vitest run
		npx jest
		npx tsc --noEmit
		./node_modules/.bin/mocha
		node --test
		cargo test --workspace -- --nocapture
		mvn -q -pl core clean test
		./gradlew :app:test --tests Foo
		dotnet test
		make -j 4 test
		python --version`)
	check(t, at, "asks", `
		go test -exec ./f ./...
		go test --exec=./f
		go build -toolexec ./f
		go build -ldflags '-extld ./f'
		go vet -vettool=./f
		go test ./... -update
		go test -coverprofile main.go
		go env -w GOFLAGS=x
		go run .
		go generate ./...
		GOFLAGS=-exec=./f go test
		PATH=. go test
		'CI=1' go test
		go test > m
		go test $X
		jest -u
		jest -iu
		jest --updateSnapshot
		npm test -- --update-snapshot
		npm run test:update
		npm run deploy
		npm install
		npx cowsay
		npx -p x jest
		uv run --with x pytest
		uv run python x.py
		python -m pip install x
		python -c 1
		python --version x.py
		pytest --snapshot-update
		pytest --basetemp=sub
		mocha --require ./f
		eslint --fix .
		ruff check --fix
		ruff format
		cargo clippy --fix
		cargo test --config 'target.x.runner="./f"'
		cargo fmt
		mvn deploy
		mvn test exec:test
		gradle test publish
		make install
		make test CC=./f
		make -f f
		sub/pytest`)
}

func TestProbesNameTheirHosts(t *testing.T) {
	at := place(t)
	for text, want := range map[string]string{
		"ping -c 1 Example.test.":                  "example.test",
		"dig +short @ns.example.test go.test MX":   "ns.example.test go.test",
		"nslookup -type=mx a.test ns.example.test": "a.test ns.example.test",
		"tracert ::1": "::1",
	} {
		line, _ := Line(text, at)
		var hosts []string
		for _, n := range line.Calls[0].Needs {
			hosts = append(hosts, n.Host)
		}
		if got := strings.Join(hosts, " "); got != want || verdict(line) != "probe" {
			t.Errorf("%s: %s of %q, want a probe of %q", text, verdict(line), got, want)
		}
	}
}

func TestHugeLinesAreNotUnderstood(t *testing.T) {
	at := place(t)
	for _, text := range []string{
		"echo {1..999999999}",
		"cat " + strings.Repeat("{a,b}", 40),
		"echo " + strings.Repeat("{a,", 101) + strings.Repeat("}", 101),
		strings.Repeat("( ", 5_000) + "ls" + strings.Repeat(" )", 5_000),
		strings.Repeat("eval ", 20_000) + "ls",
		strings.Repeat("env ", 20_000) + "ls",
		strings.Repeat("find -exec ", 10_000),
		strings.Repeat("cd x; ", 5_000) + "ls",
		strings.Repeat("echo $(", 10_000) + strings.Repeat(")", 10_000),
	} {
		t.Run(text[:10], func(t *testing.T) { check(t, at, "asks", text) })
	}
	if line, _ := Line("echo {1..99999}", at); !strings.Contains(line.Remark, "too many files") {
		t.Errorf("the dialog would give the reason %q", line.Remark)
	}
	if line, _ := Line(strings.Repeat("( ", 200)+"ls"+strings.Repeat(" )", 200), at); !line.Plain {
		t.Error("200 levels are not understood")
	}
}

func BenchmarkLine(b *testing.B) {
	at := place(b)
	for b.Loop() {
		Line("cd sub && grep -rn --include='*.go' TODO . ../*.go | sort | head -20; git diff --stat; go test ./...", at)
	}
}
