package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAClonedRepositoryOnlyTightens(t *testing.T) {
	got := check(t, setup{project: everything}, func(s *Settings) {
		s.MaxCost, s.CoreTools, s.Rules.Deny, s.Web, s.BlockImages = 2.5, []string{"read_file"}, []string{"web_fetch"}, false, true
		s.Policies = map[string]bool{"allow-shell": false}
	})
	want := slices.DeleteFunc(namesOf(keysOf(&Settings{})), func(name string) bool {
		return slices.Contains([]string{"maxCost", "coreTools", "web", "blockImages"}, name)
	})
	if !slices.Equal(got.Withheld, want) {
		t.Errorf("withheld %q, want %q", got.Withheld, want)
	}
}

func TestWhatCountsAsTighter(t *testing.T) {
	for _, c := range []struct {
		user, project, result string
		withheld              bool
	}{
		{`"mode": "yolo"`, `"mode": "auto-edit"`, `"mode": "auto-edit"`, false},
		{`"mode": "plan"`, `"mode": "ask"`, `"mode": "plan"`, true},
		{`"model": "m"`, `"model": "m"`, `"model": "m"`, false},
		{`"maxCost": 1`, `"maxCost": 0`, `"maxCost": 1`, true},
		{``, `"maxSteps": 5, "maxFileSize": "1KB"`, `"maxSteps": 5, "maxFileSize": 1024`, false},
		{``, `"sandbox": "always"`, `"sandbox": "always"`, false},
		{`"sandbox": "off"`, `"sandbox": "auto"`, `"sandbox": "off"`, true},
		{`"web": false`, `"web": true`, `"web": false`, true},
		{`"policies": ["allow-web"]`, `"policies": {"allow-web": false}`, `"policies": {"allow-web": false}`, false},
		{`"rules": {"allow": ["a"]}`, `"rules": {"ask": ["b"]}`, `"rules": {"allow": ["a"], "ask": ["b"]}`, false},
		{`"profile": "pi"`, `"profile": "minimal"`, `"profile": "pi"`, true},
		{`"profile": "pi"`, `"coreTools": ["web_fetch"]`, `"profile": "pi"`, true},
		{``, `"profile": "minimal", "coreTools": ["ls"]`, `"profile": "minimal", "coreTools": ["ls"]`, false},
		{`"coreTools": ["ls", "grep"]`, `"coreTools": ["ls", "ShellTool(ls)"]`, `"coreTools": ["ls"]`, true},
		{`"coreTools": ["bash"]`, `"coreTools": ["ShellTool(ls)"]`, `"coreTools": ["ShellTool(ls)"]`, false},
		{`"coreTools": ["run_shell", "ShellTool(go)"]`, `"coreTools": ["run_shell", "ShellTool(go test)", "ShellTool(gofmt)"]`, `"coreTools": ["ShellTool(go test)"]`, true},
		{``, `"mcpServers": {"a": {"command": "${NONE}"}}`, ``, true},
	} {
		want := setup{user: "{" + c.result + "}"}.load(t).Settings
		got := check(t, setup{user: "{" + c.user + "}", project: "{" + c.project + "}"}, func(s *Settings) { *s = want })
		if (got.Withheld != nil) != c.withheld {
			t.Errorf("%s over %s: withheld %q", c.project, c.user, got.Withheld)
		}
	}
}

func TestTrustEndsWhenTheFileChanges(t *testing.T) {
	sources := setup{project: `{"mode": "yolo"}`}.sources(t)
	trusted := Load(sources).Untrusted[0].Digest
	sources.Trusted = func(_, digest string) bool { return digest == trusted }
	if got := Load(sources); got.Mode != "yolo" || got.Withheld != nil {
		t.Errorf("trusted: mode %s, withheld %q", got.Mode, got.Withheld)
	}
	write(t, filepath.Join(sources.Root, ".patchpal/settings.json"), `{"mode": "yolo", "shell": "./x"}`)
	if got := Load(sources); got.Mode != "ask" || got.Shell != "" {
		t.Errorf("changed: mode %s, shell %q", got.Mode, got.Shell)
	}
}

func TestSettingsThatAreNoFile(t *testing.T) {
	sources := setup{}.sources(t)
	if err := os.MkdirAll(filepath.Join(sources.Root, ".patchpal/settings.json"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got := Load(sources).Problems; len(got) != 1 || !got[0].Fatal || got[0].Message != "not a regular file" {
		t.Errorf("problems = %v", got)
	}
}

// Whatever an untrusted file holds, nothing gets looser, and each problem is one line.
func FuzzUntrustedProject(f *testing.F) {
	for _, seed := range []string{everything, "[]", `{"mode":"plan","mode":"yolo"}`, `{"a\n\u001b":1}`, `{"rules":{"deny":"a,b("},"policies":[1]}`, "\xff\xfe{\x00"} {
		f.Add(seed)
	}
	sources := setup{user: `{"maxCost": 1, "coreTools": ["ls"], "rules": {"deny": ["a"]}}`}.sources(f)
	mine := Load(sources).Settings
	f.Fuzz(func(t *testing.T, text string) {
		write(t, filepath.Join(sources.Root, ".patchpal/settings.json"), text)
		got := Load(sources)
		fixed := func(s Settings) []any {
			return []any{s.Model, s.BaseURL, s.APIKeyCommand, s.Shell, s.ShellWrapper, s.Python, s.AllowSudo, s.Rules.Allow,
				s.Rules.Deny[0], len(s.Env), len(s.MCPServers), len(s.WebAddresses), len(s.Prices)}
		}
		if !reflect.DeepEqual(fixed(got.Settings), fixed(mine)) || got.Mode != "ask" && got.Mode != "plan" ||
			got.MaxCost <= 0 || got.MaxCost > 1 || got.MaxSteps < 1 || got.MaxSteps > 100 || got.Sandbox == "off" || got.OutsideWorkspace == "allow" ||
			got.Policies["allow-shell"] || got.CoreTools == nil || slices.ContainsFunc(got.CoreTools, func(name string) bool { return name != "ls" }) {
			t.Errorf("loosened:\n%s", got.Describe())
		}
		for _, p := range got.Problems {
			if strings.ContainsAny(p.String(), "\n\r\x1b") {
				t.Errorf("problem %q", p)
			}
		}
	})
}
