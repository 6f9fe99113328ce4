package host

import (
	"context"
	"os"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/workspace"
)

// maxLine is the length of a message, in characters. VS Code cuts near 1,000.
const maxLine = 600

// typingPause is how long the user must have typed nothing before a document may take the focus.
const typingPause = 3 * time.Second

// showWait bounds the wait for an editor to say that it has opened a document.
const showWait = 2 * time.Second

// A Window shows messages and documents.
type Window struct {
	client  Client
	scratch workspace.Scratch // holds the documents
}

// Close removes the files of the documents that were shown.
func (w *Window) Close() { w.scratch.Remove() }

// Inert keeps text from becoming a link, which VS Code would make of "[x](command:y)".
func Inert(text string) string { return strings.ReplaceAll(text, "](", "] (") }

// Line fits text into an editor's message: one line, cut at limit, in which nothing becomes a link.
// It reports whether the result still shows all of the text unchanged.
func Line(text string, limit int) (string, bool) {
	shown, whole := ui.OneLine(text, limit)
	return Inert(shown), whole && Inert(shown) == shown
}

// ShowError shows an error message.
func (w *Window) ShowError(text string) { w.ShowMessage(protocol.MessageTypeError, text) }

// ShowMessage shows text as a message of one line.
func (w *Window) ShowMessage(kind protocol.MessageType, text string) {
	text, _ = Line(text, maxLine+300)
	w.client.Notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: "PatchPal: " + text})
}

// showDocument puts text into a private file, named as by os.CreateTemp, and
// has the editor open it. It returns the file's path.
func (w *Window) showDocument(ctx context.Context, pattern, text string, inPlace bool) (string, error) {
	f, err := w.scratch.Create(pattern)
	if err != nil {
		return "", err
	}
	f.Close()
	if err := os.WriteFile(f.Name(), []byte(strings.TrimSuffix(ui.Visible(text), "\n")+"\n"), 0o600); err != nil {
		return "", err
	}
	w.open(ctx, f.Name(), inPlace)
	return f.Name(), nil
}

// open has the editor open a file, beside the user's or in its place. If it cannot, the user is given the path.
func (w *Window) open(ctx context.Context, path string, inPlace bool) {
	if w.client.TakesFocus {
		w.client.Documents.AwaitPause(ctx, "", typingPause) // so that no key goes to a document of ours
	}
	if !w.requestDocument(ctx, uri.File(path), inPlace) {
		w.ShowMessage(protocol.MessageTypeInfo, "Open "+path+" to read it.")
	}
}

func (w *Window) requestDocument(ctx context.Context, document uri.URI, takeFocus bool) (shown bool) {
	ctx, cancel := context.WithTimeout(ctx, showWait)
	defer cancel()
	var reply struct{ Success bool }
	params := &protocol.ShowDocumentParams{URI: document, TakeFocus: &takeFocus}
	return w.client.Call(ctx, protocol.MethodWindowShowDocument, params, &reply) == nil && reply.Success
}

// showForDialog shows a text that matters only until a dialog is answered. LSP cannot close a document,
// and Helix would leave a split for each. So there it takes the place of the user's file, until restoreView.
func (w *Window) showForDialog(ctx context.Context, d *Dialog, pattern, text string) (string, error) {
	_, canReturn := w.client.Documents.LastUsed()
	inPlace := w.client.TakesFocus && canReturn
	path, err := w.showDocument(ctx, pattern, text, inPlace)
	if err == nil && inPlace {
		d.coveredAt.Store(new(time.Now()))
	}
	return path, err
}

// restoreView brings back the file that a dialog's document has covered, unless the user has moved on.
func (w *Window) restoreView(ctx context.Context, d *Dialog) {
	file, found := w.client.Documents.LastUsed()
	if covered := d.coveredAt.Load(); covered != nil && found && file.UsedAt.Before(*covered) {
		w.requestDocument(context.WithoutCancel(ctx), uri.URI(file.URI), true) // also after a turn that was cancelled
	}
}

// OpenBrowser has the editor open a web page. A failure needs no report, since a dialog shows the address too.
func (w *Window) OpenBrowser(ctx context.Context, address string) {
	ctx, cancel := context.WithTimeout(ctx, showWait)
	defer cancel()
	var reply struct{ Success bool }
	// The protocol's own type would respell the address's query.
	_ = w.client.Call(ctx, protocol.MethodWindowShowDocument, wire.StdJSON(map[string]any{"uri": address, "external": true}), &reply)
}

// Show gives an editor without a chat view a text: on a line if it fits, else as a document.
func (w *Window) Show(ctx context.Context, pattern, text string) {
	const glance = 160
	text = strings.TrimSpace(text)
	if _, fits := Line(text, glance); text == "" || w.client.Extended {
		return
	} else if !fits {
		if _, err := w.showDocument(ctx, pattern, text, false); err == nil {
			return
		}
	}
	w.ShowMessage(protocol.MessageTypeInfo, text)
}
