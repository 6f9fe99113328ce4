package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// mcpTools returns the servers' tools, without those that the model's service has refused.
func mcpTools(w *worker) []*tools.Tool {
	servers, model := w.turn.session.agent.MCP, chosenModel(w)
	return slices.DeleteFunc(servers.Tools(w.user), func(tool *tools.Tool) bool { return servers.Refused(model, tool) })
}

// chosenModel is empty for the model that is found without any setting.
func chosenModel(w *worker) string {
	options := w.settings().ModelOptions
	return cmp.Or(options.Choice, options.Model)
}

// leaveOutRefusedTool reports whether a request has failed over one MCP tool, and can be made again without it.
func leaveOutRefusedTool(w *worker, request llm.Request, err error) bool {
	name := w.turn.session.agent.MCP.NoteRefusal(chosenModel(w), request, err)
	if name != "" {
		w.user.Warn("The tool %s is left out, since the model's service refuses it: %v", name, err)
	}
	return name != ""
}

// resourceMention returns the start of the word after an "@" that names an MCP resource, or "".
func resourceMention(w *worker, word string) string {
	if tool, uri := w.turn.session.agent.MCP.Resource(word, w.user); tool != nil {
		return tool.Server + ":" + uri
	}
	return ""
}

// attachResource reads a resource through the pipeline. The mention is the user's consent, but deny rules hold.
func attachResource(ctx context.Context, w *worker, word string) *llm.Message {
	request := pipeline.Request{Call: llm.Call{ID: "own_" + rand.Text()[:8]}, Err: errors.New("its MCP server is not connected")}
	if tool, uri := w.turn.session.agent.MCP.Resource(word, w.user); tool != nil {
		arguments, _ := json.Marshal(map[string]string{"uri": uri})
		request.Name, request.Arguments, request.Tool, request.Err = tool.Name, string(arguments), tool, nil
		request.Consent = []*need.Need{{Kind: need.MCP, Tool: tool.Name}}
	}
	return w.pipeline.Run(ctx, request).Result
}

func withImages(images []llm.Image, more []tools.Image) []llm.Image {
	images = slices.Clone(images)
	for _, image := range more {
		images = append(images, llm.Image(image))
	}
	return images
}

// completeMCP returns the prompts that "/word" could mean, or the resources that "@word" could. word is in lower case.
// It starts the servers, but waits for them only if the word is plainly meant for one.
func completeMCP(ctx context.Context, a *Agent, word string) (found []Completion) {
	settings := a.Project.Defaults.Settings()
	if word == "" || settings.Check() != nil {
		return nil
	}
	a.MCP.Start(settings)
	sign, part := word[:1], word[1:]
	server, _, _ := strings.Cut(part, ":")
	if _, named := settings.MCPServers[server]; named || strings.HasPrefix(word, "/mcp") {
		a.MCP.Connect(ctx, settings, nil)
	}
	names := a.MCP.Mentions()
	if sign == "/" {
		names = a.MCP.Commands()
	} else if sign != "@" || part == "" { // a bare "@" is for files
		return nil
	}
	for name, description := range names {
		// Resources come before files, so they must not match a word that is meant for a file.
		if lower := strings.ToLower(name); len(found) < maxCompletions && (strings.HasPrefix(lower, part) || sign == "/" && strings.Contains(lower, "__"+part)) {
			found = append(found, Completion{Label: sign + name, Detail: description})
		}
	}
	return found
}
