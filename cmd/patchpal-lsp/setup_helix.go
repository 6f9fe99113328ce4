package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"patchpal-lsp/agent/config"
)

// helixLanguages are those that get the server unless others are named.
const helixLanguages = "bash c c-sharp cpp css diff elixir go html java javascript json jsx kotlin lua markdown " +
	"php python ruby rust scala sql swift toml tsx typescript yaml zig"

// setupHelix prints what to append to languages.toml. A list of servers there
// replaces Helix's own, so Helix is asked what each language has now.
func setupHelix(ctx context.Context, self string, languages []string) error {
	hx, err := exec.LookPath("hx")
	if err != nil {
		if hx, err = exec.LookPath("helix"); err != nil {
			return errors.New("put hx on PATH first: only Helix knows which servers its languages must keep")
		}
	}
	if len(languages) == 0 {
		languages = strings.Fields(helixLanguages)
	}
	file := filepath.Join(filepath.Dir(config.Locate(os.Getenv).Config), "helix", "languages.toml")
	present, _ := os.ReadFile(file) // most people have none

	var out strings.Builder
	if !strings.Contains(string(present), "[language-server.patchpal]") {
		fmt.Fprintf(&out, "\n[language-server.patchpal]\ncommand = %q\n", self)
	}
	for _, language := range languages {
		servers, installed, err := helixServers(ctx, hx, language)
		switch {
		case err != nil:
			return misuse("%w", err)
		case slices.Contains(servers, `"patchpal"`):
			continue
		case limitsFeatures(string(present), language):
			fmt.Fprintf(&out, "\n# %s: add \"patchpal\" to your own list of its language-servers.\n", language)
			continue
		}
		ours := `"patchpal"`
		if installed { // Helix would list each symbol twice
			ours = `{ name = "patchpal", except-features = ["document-symbols", "workspace-symbols"] }`
		}
		// Helix lists code actions server by server, and the answers to a question must come first.
		fmt.Fprintf(&out, "\n[[language]]\nname = %q\nlanguage-servers = [%s]\n", language, strings.Join(slices.Insert(servers, 0, ours), ", "))
	}
	fmt.Print(out.String())
	if out.Len() == 0 {
		fmt.Fprintln(os.Stderr, file, "has all that is needed.")
	} else {
		fmt.Fprintln(os.Stderr, "These lines belong at the end of", file)
	}
	return nil
}

// helixServers returns the quoted names of a language's servers, and whether any of them is installed.
func helixServers(ctx context.Context, hx, language string) (names []string, installed bool, err error) {
	cmd := exec.CommandContext(ctx, hx, "--health", language)
	cmd.Dir = os.TempDir() // a project's own list is not for all projects
	report, err := cmd.CombinedOutput()
	plain := regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(string(report), "")
	_, section, found := strings.Cut(plain, "Configured language server")
	if err != nil || !found {
		return nil, false, fmt.Errorf("hx --health %s: %s", language, strings.TrimSpace(plain))
	}
	section, _, _ = strings.Cut(section, "Configured debug adapter")
	for _, match := range regexp.MustCompile(`(?m)^\s+([✓✘]) (\S+): `).FindAllStringSubmatch(section, -1) {
		names, installed = append(names, strconv.Quote(match[2])), installed || match[1] == "✓"
	}
	if len(names) == 0 && !strings.Contains(section, "None") {
		return nil, false, fmt.Errorf("this Helix does not name the servers of %s; use 25.07 or later", language)
	}
	return names, installed, nil
}

// limitsFeatures reports whether the user's list for a language says more than names, which is all that Helix reports.
func limitsFeatures(toml, language string) bool {
	name := regexp.MustCompile(`(?m)^\s*name\s*=\s*["']` + regexp.QuoteMeta(language) + `["']`)
	return slices.ContainsFunc(strings.Split(toml, "[[language]]"), func(entry string) bool {
		return name.MatchString(entry) && strings.Contains(entry, "-features")
	})
}
