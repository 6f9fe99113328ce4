package lsp

import (
	"context"
	"os"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/agent"
)

// maxLine is the length of a message, in characters. VS Code cuts near 1,000.
const maxLine = 600

// typingPause is how long the user must have typed nothing before a document may take the focus.
const typingPause = 3 * time.Second

// inert keeps text from becoming a link, which VS Code would make of "[x](command:y)".
func inert(text string) string { return strings.ReplaceAll(text, "](", "] (") }

// line makes text safe for a message, and reports whether it is shown exactly.
func line(text string, limit int) (string, bool) {
	shown, whole := agent.OneLine(text, limit)
	return inert(shown), whole && inert(shown) == shown
}

func (s *server) showMessage(kind protocol.MessageType, text string) {
	text, _ = line(text, maxLine+300)
	s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: "PatchPal: " + text})
}

// showDocument puts text into a private file, named as by os.CreateTemp, and
// has the editor open it. It returns the file's path.
func (s *server) showDocument(ctx context.Context, pattern, text string) (string, error) {
	f, err := s.agent.Scratch().Create(pattern)
	if err != nil {
		return "", err
	}
	f.Close()
	if err := os.WriteFile(f.Name(), []byte(strings.TrimSuffix(agent.Visible(text), "\n")+"\n"), 0o600); err != nil {
		return "", err
	}
	if s.client.editing.TakesFocus {
		s.documents.AwaitPause(ctx, "", typingPause) // so that no key goes to a document of ours
	}
	ctx, cancel := context.WithTimeout(ctx, cancelGrace)
	defer cancel()
	var reply struct{ Success bool }
	params := &protocol.ShowDocumentParams{URI: uri.File(f.Name()), TakeFocus: new(false)}
	if s.call(ctx, protocol.MethodWindowShowDocument, params, &reply) != nil || !reply.Success {
		s.showMessage(protocol.MessageTypeInfo, "Open "+f.Name()+" to read it.")
	}
	return f.Name(), nil
}

// show gives an editor without a chat view a text: on a line if it fits, else as a document.
func (s *server) show(ctx context.Context, pattern, text string) {
	const glance = 160
	text = strings.TrimSpace(text)
	if _, fits := line(text, glance); text == "" || s.client.extended {
		return
	} else if !fits {
		if _, err := s.showDocument(ctx, pattern, text); err == nil {
			return
		}
	}
	s.showMessage(protocol.MessageTypeInfo, text)
}
