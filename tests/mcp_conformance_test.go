package tests

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// TestMCPConformance runs the client scenarios of npm's @modelcontextprotocol/conformance.
// For each, the suite starts this test again, to play an editor and its user.
func TestMCPConformance(t *testing.T) {
	if scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); scenario != "" {
		playConformanceClient(t, scenario, flag.Arg(0))
		return
	}
	suite := os.Getenv("PATCHPAL_TEST_MCP_CONFORMANCE")
	if suite == "" {
		t.Skip("set PATCHPAL_TEST_MCP_CONFORMANCE to the path of the suite's program, conformance")
	}
	list, err := exec.Command(suite, "list", "--client").Output()
	must(t, err)
	contains(t, string(list), "- initialize")
	for line := range strings.Lines(string(list)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "-" {
			t.Run(words[1], func(t *testing.T) {
				if words[2] == "[extension]" {
					t.Skip("machine and enterprise sign-ins are not supported")
				}
				if words[1] == "auth/2025-03-26-oauth-metadata-backcompat" {
					t.Skip("its metadata names another issuer than the address that serves it, which RFC 8414 and the SDK refuse")
				}
				if out, err := exec.Command(suite, "client", "--scenario", words[1], "--command", os.Args[0]+" -test.run=^TestMCPConformance$").CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, out)
				}
			})
		}
	}
}

func playConformanceClient(t *testing.T, scenario, address string) {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most scenarios have none
	if scenario == "auth/basic-cimd" {
		given.ID = "https://conformance-test.local/client-metadata.json" // the scenario expects this id, and fetches nothing
	}
	p := newProject(t, nil, llmtest.Func(func(r llmtest.Request) llmtest.Step {
		if i := slices.IndexFunc(r.Tools, func(name string) bool { return strings.HasPrefix(name, "mcp__") }); i >= 0 {
			return call(r.Tools[i], "a", 2, "b", 3)
		}
		return done
	}), done)
	p.configure(arguments("mcpServers", object{"suite": object{"url": address, "oauth": object{"clientId": given.ID, "clientSecret": given.Secret}}}))
	ed := p.open(fake.Ours, nil)
	outcome := ed.Prompt("use the server").Attend(ed.agree)
	equal(t, "the turn's end", outcome.Stop+outcome.Error, "done")
}
