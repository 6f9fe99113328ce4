package syntax

import (
	"context"
	"os/exec"
	"strings"
	"testing"
)

func TestTheCopiedStructsAreOfTheLinkedTreeSitter(t *testing.T) {
	const copiedFrom = "v0.0.0-20240827094217-dd81d9e9be82"
	linked, err := exec.Command("go", "list", "-m", "-f", "{{with .Replace}}{{.}}{{else}}{{.Version}}{{end}}", "github.com/smacker/go-tree-sitter").Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSpace(string(linked)); got != copiedFrom {
		t.Errorf("go-tree-sitter is now %s. halt.go and hazards.go copy private structs of %s, and corrupt memory if those changed: "+
			"compare them with query.c, parser.h and bindings.go, then put the new version here", got, copiedFrom)
	}
}

func TestAnOutlineThatWouldTakeMinutesIsRefused(t *testing.T) {
	const depth = 100_000
	_, err := new(Cache).Outline(context.Background(), Named("lua"), "local x = "+strings.Repeat("(", depth)+"1"+strings.Repeat(")", depth))
	if err == nil || !strings.Contains(err.Error(), "search it with grep") {
		t.Errorf("got %v", err)
	}
}
