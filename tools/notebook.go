package tools

import (
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// notebookOf returns nil for any other file, and for a notebook that does not
// parse, as during a merge conflict. That one is read and edited as plain text.
func notebookOf(file workspace.File) *notebook.Notebook {
	if !notebook.Is(file.Name) {
		return nil
	}
	book, _ := notebook.Parse(file.Text)
	return book
}

// readNotebook shows a notebook as cells. It is paged however large its outputs make the file.
func readNotebook(ctx context.Context, env *Env, file workspace.File, span readSpan) (Result, error) {
	text, note := file.Text, ""
	if book, err := notebook.Parse(file.Text); err == nil {
		text, note = book.Text(), book.Help()
	} else if note = fmt.Sprintf("This notebook is shown as plain text, since it cannot be read as cells: %v.", err); workspace.IsBinary(text) {
		return Result{}, refuseAsText(env, file.Name, text, int64(len(text)), span)
	}
	result, err := span.ofText(ctx, file.Name, text)
	if err == nil {
		env.Seen.Note(file, !span.ranged && result.Text == text)
		result.Footer = footerOf(result.Footer, note)
	}
	return result, err
}

// shownText returns the text that the model reads and edits: a notebook's cells, or any other file's content.
func shownText(file workspace.File) string { return notebook.Shown(file.Name, file.Text) }

// replaceIn is textedit.Replace on the shownText of a file.
func replaceIn(file workspace.File, old, fresh string, count int) ([]textedit.Edit, textedit.Looseness, error) {
	if book := notebookOf(file); book != nil {
		return book.Replace(old, fresh, count)
	}
	return textedit.Replace(file.Text, old, fresh, count)
}

// storedText is the reverse of shownText: it returns the content that gives a
// file this text. A notebook takes cells or valid JSON, and nothing else.
func storedText(file workspace.File, text string) (string, error) {
	book := notebookOf(file)
	if book == nil {
		return text, nil
	}
	if start := strings.TrimLeft(text, workspace.ByteOrderMark+" \t\r\n"); !strings.HasPrefix(start, "{") {
		if err := textedit.CheckLoss(book.Text(), text); err != nil {
			return "", err
		}
		return book.Update(text)
	}
	if _, err := notebook.Parse(strings.TrimPrefix(text, workspace.ByteOrderMark)); err != nil {
		return "", fmt.Errorf("nothing was changed, since Jupyter could not open the result: %w. Edit the cells as read_file shows them", err)
	}
	return text, nil
}

// patchContent applies a patch to a file's content. A patch for a notebook may
// be written against its cells or, as git writes it, against its JSON.
func patchContent(file workspace.File, part textedit.FilePatch) (string, textedit.Looseness, error) {
	content, level, err := part.Apply(file.Text)
	book := notebookOf(file)
	if book == nil || !part.HasHunks() {
		return content, level, err
	}
	text, cellsLevel, cellsErr := part.Apply(book.Text())
	switch {
	case cellsErr == nil:
		content, level = text, cellsLevel
	case err != nil:
		return "", level, cellsErr
	}
	if part.Action == textedit.Delete {
		return content, level, nil
	}
	content, err = storedText(file, content)
	return content, level, err
}

// damageNote tells the model of a notebook that an edit of its plain text leaves unreadable.
func damageNote(file workspace.File) string {
	if !file.Exists || !notebook.Is(file.Name) {
		return ""
	}
	if _, err := notebook.Parse(file.Text); err != nil {
		return fmt.Sprintf("%s is not a valid notebook: %v.", file.Name, err)
	}
	return ""
}
