package edit

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"patchpal-lsp/tools/workspace"
)

// canApplyExactly reports whether the editor would load, change and save a file byte for byte.
func (e *Editor) canApplyExactly(c workspace.Change) bool {
	crlf := strings.Contains(c.After.Text, "\r")
	switch {
	case !e.client.AppliesEdits:
		return false
	case !c.After.Exists:
		return e.client.can("delete")
	case !e.keepsBytes(c.After) || c.After.Mode != c.Before.Mode || c.After.Encoding != c.Before.Encoding:
		return false
	case !c.Before.Exists:
		return e.client.can("create") && !crlf && c.After.Text != ""
	}
	return c.Before.Text == "" && !crlf || e.keepsBytes(c.Before) && crlf == strings.Contains(c.Before.Text, "\r")
}

// keepsBytes reports whether loading and saving a file in the editor leaves it as it is.
func (e *Editor) keepsBytes(f workspace.File) bool {
	pairs := strings.Count(f.Text, "\r\n")
	return (f.Encoding == workspace.Plain || f.Encoding == workspace.UTF8BOM) &&
		utf8.ValidString(f.Text) && !strings.ContainsRune(f.Text, 0) &&
		strings.Count(f.Text, "\r") == pairs && (pairs == 0 || strings.Count(f.Text, "\n") == pairs) &&
		(!e.client.addsNewline || strings.HasSuffix(f.Text, "\n"))
}

// writeToDisk changes a file that has no unsaved work, and has the editor load it again.
func (e *Editor) writeToDisk(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	if err := e.announceWrite(ctx, c); err != nil {
		return nil, err
	}
	_, open := e.files.Buffer(c.Before.Path)
	if open {
		if present, err := e.files.Load(c.Before.Location); err != nil || present.Unsaved {
			return nil, workspace.ErrStale
		}
	}
	w := e.documents.Watch(c.Before.Path)
	defer e.documents.Unwatch()
	landed, err := workspace.Disk{}.Apply(ctx, c)
	switch {
	case err != nil:
	case e.client.Extended:
		e.reload(ctx, e.documents.URI(c.After.Path))
		// A buffer that the user typed in before it was reloaded lacks the edit, and its next save would drop it.
		reloaded := slices.ContainsFunc(w.States(), func(text string) bool { return workspace.IsOnDisk(c.After.Path, text) })
		if present, _ := e.files.Load(c.After.Location); present.Unsaved && !reloaded {
			if _, err := (workspace.Disk{}).Apply(ctx, c.Reverse()); err == nil {
				return nil, workspace.ErrStale
			}
		}
	case open && !c.After.Exists:
		e.conn.ShowMessage(protocol.MessageTypeWarning, c.After.Name+" was deleted. Close it.")
	case open:
		e.conn.ShowMessage(protocol.MessageTypeWarning, c.After.Name+" was changed on disk. Reload it.")
	case e.client.versionsFromZero && c.Before.Exists && c.After.Exists:
		e.conn.ShowMessage(protocol.MessageTypeInfo, c.After.Name+" was changed on disk. If you have it open, reload it.")
	}
	return landed, err
}
