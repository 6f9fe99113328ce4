package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// setupACP prints the settings that add this binary to an editor's agents. Only they go to stdout.
func setupACP(editor, self string) error {
	server := map[string]any{"command": self, "args": []string{"acp"}, "env": map[string]string{}}
	place := "~/.jetbrains/acp.json, which Add Custom Agent in the AI Chat's menu opens. Then pick PatchPal in the AI Chat"
	if editor == "zed" {
		server["type"] = "custom"
		place = "Zed's settings (the command \"zed: open settings file\"). Then start a PatchPal thread in the Agent Panel"
	}
	fmt.Fprintf(os.Stderr, "Add this to %s.\nIf the editor does not get your model's key from your shell, put the key under \"env\".\n\n", place)
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(map[string]any{"agent_servers": map[string]any{"PatchPal": server}})
}
