package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// everything gives each key a value that is not its default.
const everything = `{
	"model": "openai/é", "baseURL": "https://me:SECRET@models.example/v1?key=SECRET", "apiKeyCommand": "echo SECRET",
	"headers": {"X-Key": "SECRET"}, "api": "chat", "reasoningEffort": "high", "contextWindow": 9000, "dropOldOutput": false, "maxOutputTokens": 4000,
	"prices": {"m": {"input": 1, "output": 2}},
	"maxSteps": 500, "maxCost": 2.5, "mode": "yolo", "profile": "all", "coreTools": ["read_file"],
	"policies": {"allow-shell": true}, "rules": {"allow": ["run_shell"], "deny": ["web_fetch"]},
	"outsideWorkspace": "allow", "allowSudo": true, "sandbox": "off", "shell": "zsh",
	"shellWrapper": "docker exec -e K=SECRET dev", "shellTimeout": 600, "env": {"K": "SECRET"}, "python": "py",
	"mcpServers": {
		"a": {"command": "a", "args": ["SECRET"], "env": {"K": "SECRET"}},
		"b": {"url": "https://b.example/SECRET", "headers": {"H": "SECRET"}}
	},
	"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo SECRET"}]}]}, "otherAgents": false,
	"web": false, "webAddresses": {"exa": "https://SECRET@exa.example"},
	"maxFileSize": "2MB", "maxImageSize": "20MB", "blockImages": true
}`

type vars = map[string]string

type setup struct {
	user, project, editor string
	policies, env         vars
	flags                 Flags
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (s setup) sources(t testing.TB) Sources {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".config/patchpal/settings.json"), s.user)
	for name, text := range s.policies {
		write(t, filepath.Join(dir, ".config/patchpal/policies", name), text)
	}
	if s.project != "" {
		write(t, filepath.Join(dir, "repo/.patchpal/settings.json"), s.project)
	}
	return Sources{Root: filepath.Join(dir, "repo"), Editor: []byte(s.editor), Flags: s.flags, Getenv: func(name string) string {
		if name == "HOME" {
			return dir
		}
		return s.env[name]
	}}
}

func (s setup) load(t testing.TB) Loaded { return Load(s.sources(t)) }

// check expects the defaults as changed by want, and one problem for each of
// problems, with that text in it. A leading "!" marks a fatal one.
func check(t *testing.T, s setup, want func(*Settings), problems ...string) Loaded {
	t.Helper()
	got, expected := s.load(t), defaults()
	if want != nil {
		want(&expected)
	}
	wantKeys := keysOf(&expected)
	for i, k := range keysOf(&got.Settings) {
		if !same(k.get(), wantKeys[i].get()) {
			t.Errorf("%+v:\n%s = %#v, want %#v", s, k.name, k.get(), wantKeys[i].get())
		}
	}
	if !slices.Equal(got.ExtraTools, expected.ExtraTools) {
		t.Errorf("ExtraTools = %q, want %q", got.ExtraTools, expected.ExtraTools)
	}
	if !slices.EqualFunc(got.Problems, problems, func(p Problem, want string) bool {
		text, fatal := strings.CutPrefix(want, "!")
		return p.Fatal == fatal && strings.Contains(p.String(), text)
	}) {
		t.Errorf("%+v:\nproblems = %#v, want %q", s, got.Problems, problems)
	}
	return got
}

func TestLaterSourcesWin(t *testing.T) {
	s := setup{flags: Flags{Trust: true}}
	expect := func(model, origin string) {
		t.Helper()
		got := check(t, s, func(s *Settings) { s.Model = model })
		if !strings.HasSuffix(filepath.ToSlash(got.Origins["model"]), origin) {
			t.Errorf("origin = %q, want %q", got.Origins["model"], origin)
		}
	}
	expect("", "default")
	s.user = `{"model": "a"}`
	expect("a", ".config/patchpal/settings.json")
	s.project = `{"model": "b"}`
	expect("b", "repo/.patchpal/settings.json")
	s.editor = `{"model": "c"}`
	expect("c", "editor")
	s.env = vars{"PATCHPAL_MODEL": "d"}
	expect("d", "PATCHPAL_MODEL")
	s.flags.Model = "e"
	expect("e", "--model")
}

func TestRulesAndPoliciesCombine(t *testing.T) {
	s := setup{
		user: `{"policies": ["allow-web"], "rules": {"allow": ["a"], "ask": ["b"], "deny": ["c"], "deny": ["Run_Shell ( rm\u00a0-RF )"]}}`,
		policies: vars{
			"1.json": `{"allow-write": true}`, "2.JSON": `{"policies": {"allow-web": false}, "rules": {"allow": ["d"]}}`,
			"3.toml": "x = 1", "1.json~": "{", ".#1.json": "{",
		},
		project: `{"rules": {"deny": ["mcp__Db__Drop", "c"]}}`,
		editor:  `{"rules": {"deny": [], "ask": ["e"]}}`,
	}
	want := func(allow ...string) func(*Settings) {
		return func(s *Settings) {
			s.Policies = map[string]bool{"allow-web": false, "allow-write": true}
			s.Rules = Rules{Allow: allow, Ask: []string{"b", "e"}, Deny: []string{"c", "run_shell(rm -RF)", "mcp__Db__Drop"}}
		}
	}
	check(t, s, want("a", "d"), "!3.toml: not read")
	s.editor = `{"rules": {"allow": ["f"], "ask": ["e"]}}`
	check(t, s, want("f"), "!3.toml: not read")
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	clean := setup{user: everything}.load(t).Settings
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(everything)
		return text
	}
	for _, text := range []string{
		"\ufeff" + everything, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		strings.ReplaceAll(everything, "\n", " // caf\xe9\r\n"),
		strings.ReplaceAll("// mine\n"+everything, "\n", "\r"),
		"/* mine */" + everything + "// the end",
		strings.ReplaceAll(everything, "}", ",}"),
		strings.NewReplacer("baseURL", "base_url", `"mode"`, `"Mode"`, "yolo", " YOLO", "500", `"500"`, "true", `"Yes"`).Replace(everything),
	} {
		check(t, setup{user: text}, func(s *Settings) { *s = clean })
	}
	for _, text := range []string{"", " \r\n", "\ufeff", "// later", "/* {} */\n", "{}", "null", `{"mode": "ask", "mode": "ask"}`} {
		check(t, setup{user: text}, nil)
	}
}

func TestEditorShapes(t *testing.T) {
	for _, text := range []string{
		"null", "[]", `{"patchpal": []}`, `{"patchpal": null, "gopls": {}}`, `{"model": "", "mode": null}`,
		`{"rules": [], "env": [], "mcpServers": [], "prices": [], "policies": [], "webAddresses": []}`, `{"rules": {"deny": {}}}`,
	} {
		check(t, setup{editor: text}, nil)
	}
	check(t, setup{editor: `{"patchpal": {"coreTools": [], "mcpServers": {"a": {"command": "a", "env": [], "args": {}}}}}`}, func(s *Settings) {
		s.CoreTools, s.MCPServers = []string{}, map[string]MCPServer{"a": {Command: "a"}}
	})
}

func TestEnvironment(t *testing.T) {
	got := check(t, setup{env: vars{
		"PATCHPAL_BASE_URL": "http://localhost:1/v1", "PATCHPAL_API": "Responses", "PATCHPAL_CONTEXT_LIMIT": "32k",
		"PATCHPAL_MAX_ITERATIONS": "1,000", "PATCHPAL_REQUIRE_PERMISSION": "False", "PATCHPAL_MINIMAL_TOOLS": "1",
		"PATCHPAL_ENABLED_TOOLS": "grep, shelltool(echo a,b),", "PATCHPAL_ENABLE_WEB": "off", "PATCHPAL_MAX_FILE_SIZE": "1.5 mb",
		"PATCHPAL_MAX_IMAGE_SIZE": "2048", "PATCHPAL_BLOCK_IMAGES": "yes", "PATCHPAL_ALLOW_SUDO": "TRUE\r",
		"PATCHPAL_SHELL_TIMEOUT": "1m30s", "PATCHPAL_MAX_COST": "$0.50", "PATCHPAL_API_KEY": "k\n", "OPENAI_BASE_URL": "http://o",
	}}, func(s *Settings) {
		s.BaseURL, s.API, s.ContextWindow, s.MaxSteps, s.Mode, s.Profile = "http://localhost:1/v1", "responses", 32000, 1000, "yolo", "minimal"
		s.CoreTools, s.Web, s.MaxFileSize, s.MaxImageSize = []string{"grep", "ShellTool(echo a,b)"}, false, 3<<19, 2048
		s.BlockImages, s.AllowSudo, s.ShellTimeout, s.MaxCost = true, true, 90, 0.5
	})
	if got.Key != "k" || got.OpenAIBaseURL != "http://o" {
		t.Errorf("Key = %q, OpenAIBaseURL = %q", got.Key, got.OpenAIBaseURL)
	}
	check(t, setup{user: `{"mode": "yolo", "profile": "minimal"}`, env: vars{"PATCHPAL_REQUIRE_PERMISSION": "true", "PATCHPAL_MINIMAL_TOOLS": "no"}}, nil)
	check(t, setup{env: vars{"PATCHPAL_REQUIRE_PERMISSION": "false", "PATCHPAL_MODE": "ask"}}, nil)
	check(t, setup{env: vars{"PATCHPAL_REQUIRE_PERMISSION": "flase"}}, func(s *Settings) { s.Mode = "plan" }, "!PATCHPAL_REQUIRE_PERMISSION")
}

func TestFlags(t *testing.T) {
	tools := func(list string) setup { return setup{flags: Flags{Tools: &list}} }
	check(t, tools("ls,grep"), func(s *Settings) { s.CoreTools = []string{"ls", "grep"} })
	check(t, tools("+ls,grep"), func(s *Settings) { s.ExtraTools = []string{"ls", "grep"} })
	check(t, tools("ls,+grep"), func(s *Settings) { s.CoreTools, s.ExtraTools = []string{"ls"}, []string{"grep"} })
	check(t, tools(""), func(s *Settings) { s.CoreTools = []string{} })
	check(t, setup{flags: Flags{NoTools: true, Yolo: true, Profile: "PI"}}, func(s *Settings) { s.CoreTools, s.Mode, s.Profile = []string{}, "yolo", "pi" })
	check(t, setup{flags: Flags{Yolo: true, Mode: "plan"}}, func(s *Settings) { s.Mode = "plan" }, "!--mode: mode: it contradicts --yolo")
}

func TestMistakesAreNamedAndGrantNothing(t *testing.T) {
	for text, problem := range (vars{
		`{"modeel": "x"}`:                       `settings.json: modeel: unknown key, ignored; did you mean "model"`,
		`{"apiKey": "x"}`:                       `did you mean "apiKeyCommand"`,
		`{"policies": {"allow-shel": true}}`:    `policies.allow-shel: unknown key, ignored; did you mean "allow-shell"`,
		`{"policies": {"allow-web": "sure"}}`:   `!policies.allow-web: "sure" is neither`,
		`{"rules": {"allow": ["run_shell()"]}}`: "!rules.allow[0]",
		`{"rules": ["run_shell"]}`:              "!rules: expected an object, found a list",
		`{"rules": {"denny": ["a"]}}`:           "!rules.denny: unknown key",
		`{"rules": {"alow": ["a"]}}`:            "rules.alow: unknown key, ignored",
		`{"deny": ["a"]}`:                       `!deny: unknown key; deny and ask lists belong in "rules"`,
		`{"permissions": {"ask": ["a"]}}`:       "!permissions: unknown key",
		`{"allowSudo": "maybe"}`:                "!allowSudo",
		`{"maxSteps": 0}`:                       "!maxSteps",
		`{"maxSteps": 1.5}`:                     "!maxSteps",
		`{"maxSteps": 1e99}`:                    "!maxSteps",
		`{"contextWindow": "128.000"}`:          "!contextWindow",
		`{"maxCost": "1,500"}`:                  "!maxCost",
		`{"maxCost": -1}`:                       "!maxCost",
		`{"maxCost": "NaN"}`:                    "!maxCost",
		`{"maxFileSize": "1,5MB"}`:              "!maxFileSize",
		`{"shellTimeout": "soon"}`:              "!shellTimeout",
		`{"baseURL": "localhost:11434"}`:        "!baseURL: expected an address that starts with http://",
		`{"model": 4}`:                          "!model: expected text in quotes, found a number",
		`{"prices": {"m": {"input": 1}}}`:       "!prices.m: needs both",
		`{"env": {"A=B": "c"}}`:                 "!env.A=B",
		"{\"shell\": \"caf\xe9\"}":              "!save the file as UTF-8",
		"{\n\"mode\": \"yolo\"\n\"web\": 1}":    "!not valid JSON: line 3",
		`{"shell": "C:\msys\sh"}`:               `!write a backslash as \\`,
		`{"mode": "yolo"`:                       "!not valid JSON",
		`["yolo"]`:                              "!expected an object",
	}) {
		check(t, setup{user: text}, nil, problem)
	}
	check(t, setup{user: strings.Repeat("[", maxSourceSize)}, nil, "!more than 10000")
	check(t, setup{user: strings.Repeat(" ", maxSourceSize+1)}, nil, "!larger than")

	plan := func(s *Settings) { s.Mode = "plan" }
	check(t, setup{user: `{"mode": "yolo"}`, editor: `{"mode": "aks"}`}, plan, `!editor: mode: "aks" is not one of plan, ask`)
	check(t, setup{user: `{"mode": "ask", "Mode": "yolo", "mode": "ask"}`}, plan, "!given twice", "!given twice")
	check(t, setup{user: `{"coreTools": 3}`}, func(s *Settings) { s.CoreTools = []string{} }, "!coreTools: expected a list")
	check(t, setup{user: `{"rules": {"deny": ["a", "run_shell(rm", 7, "git push", "b"]}}`},
		func(s *Settings) { s.Rules.Deny = []string{"a", "b"} }, "!deny[1]", "!deny[2]", "!deny[3]")
}

func TestPricesDefaultToTheInputPrice(t *testing.T) {
	check(t, setup{user: `{"prices": {"m": {"input": 3, "output": 15, "cached": 0}}}`}, func(s *Settings) {
		s.Prices = map[string]Price{"m": {Input: 3, Cached: 0, CacheWrite: 3, Output: 15}}
	})
}

func TestServers(t *testing.T) {
	check(t, setup{
		user: `{"mcpServers": {
			"a": {"type": "stdio", "timeout": 5, "command": " ${BIN} ", "cwd": "/srv", "args": ["$BIN", "${env:BIN}-${NONE:-x}", 8080, "${"], "env": {"K": "${NESTED}"}},
			"b": {"url": "https://b.example", "headers": {"H": "for b"}},
			"gone": {"command": "x"}, "whole-disk": {"command": "files", "args": ["${NONE}/"]}, "empty": {}, "bad": {"command": "x", "args": "-v"}}}`,
		editor: `{"mcpServers": {"b": {"url": "https://c.example"}, "gone": {"disabled": true}}}`,
		env:    vars{"BIN": "db", "NESTED": "${BIN}"},
	}, func(s *Settings) {
		s.MCPServers = map[string]MCPServer{
			"a": {Command: "db", Cwd: "/srv", Args: []string{"$BIN", "db-x", "8080", "${"}, Env: vars{"K": "${BIN}"}},
			"b": {URL: "https://c.example"},
		}
	}, "mcpServers.whole-disk: not started: set NONE", "!mcpServers.empty: needs either", "!mcpServers.bad.args")
}

func TestNoSecretIsPrinted(t *testing.T) {
	got := setup{user: everything, editor: `{"apiKey": SECRET}`, env: vars{
		"PATCHPAL_API_KEY": "SECRET", "OPENAI_BASE_URL": "me:SECRET@host", "PATCHPAL_BASE_URL": "me:SECRET@host",
	}}.load(t)
	text := got.Describe()
	for _, name := range namesOf(keysOf(&Settings{})) {
		if !strings.Contains("\n"+text, "\n"+name+" ") {
			t.Errorf("%s is not listed", name)
		}
	}
	for _, p := range got.Problems {
		text += p.String() + "\n"
	}
	if strings.Contains(text, "SECRET") || !strings.Contains(text, "https://models.example/v1  (") || len(got.Problems) != 2 {
		t.Error(text)
	}
}

func TestLocate(t *testing.T) {
	dir := t.TempDir()
	in := func(path string) string { return filepath.Join(dir, path) }
	env := vars{"HOME": dir, "XDG_CONFIG_HOME": "relative", "XDG_CACHE_HOME": in("c"), "APPDATA": in("roaming"), "LOCALAPPDATA": in("local")}
	for goos, want := range map[string]Dirs{
		"linux":   {in(".config/patchpal"), in(".local/state/patchpal"), in("c/patchpal"), in(".local/share"), dir, in(".claude")},
		"windows": {in("roaming/patchpal"), in("local/patchpal/state"), in("c/patchpal"), in("local"), dir, in(".claude")},
	} {
		if got := locate(func(name string) string { return env[name] }, goos); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", goos, got, want)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	sources := setup{user: everything, project: everything}.sources(b)
	for b.Loop() {
		Load(sources)
	}
}
