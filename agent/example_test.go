package agent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"patchpal-lsp/agent"
	"patchpal-lsp/tests/llmtest"
)

// A program gets an agent that can only read and search.
func ExampleNew() {
	root, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(root)
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	_ = os.WriteFile(filepath.Join(root, "app.ini"), []byte("port=8080\n"), 0o644)

	// So that the example runs anywhere, a scripted model stands in for yours.
	// Without Getenv, the agent uses the user's own settings and keys.
	model := llmtest.Start(
		llmtest.Call("grep", `{"pattern": "port"}`),
		llmtest.Func(func(r llmtest.Request) llmtest.Step {
			return llmtest.Say(fmt.Sprint("With ", r.Tools, " I found ", r.Messages[2].Text))
		}))
	defer model.Close()
	env := map[string]string{"HOME": home, "PATCHPAL_MODEL": "scripted", "PATCHPAL_BASE_URL": model.URL}

	a := agent.New(agent.Options{
		Root:   root,
		Tools:  []string{"read_file", "grep"},
		Getenv: func(name string) string { return env[name] },
	})
	defer a.Close()
	answer, err := a.Run(context.Background(), "Which port is used?")
	if err != nil {
		log.Print(err)
	}
	fmt.Println(answer)
	// Output: With [read_file grep] I found app.ini:1:port=8080
}
