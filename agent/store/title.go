package store

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
)

// The title that the user gave a session lies in a file beside it, since a listing reads only
// the ends of a session, and another process may have that open. It holds a header line and a JSON string.
const (
	titleFormat    = "patchpal-title"
	titleExtension = ".title"
)

func besideSession(path, extension string) string {
	return strings.TrimSuffix(path, sessionExtension) + extension
}

// RenameSession gives a session a title in place of its first prompt. "" takes the title away.
func (p *Project) RenameSession(id, title string) error {
	path, err := p.findSession(id)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(title) // any string can be encoded
	return p.locked(func() error {
		return replace(besideSession(path, titleExtension), append(headerLine(titleFormat), encoded...))
	})
}

// givenTitle returns the title that the user gave the session in a file, or "".
func givenTitle(sessionPath string) (title string) {
	path := besideSession(sessionPath, titleExtension)
	data, _ := os.ReadFile(path)
	if encoded, err := afterHeader(data, path, titleFormat); err == nil {
		_ = json.Unmarshal(encoded, &title) // a damaged title is no title
	}
	return title
}

// DeleteSession removes a session that no process has open. Its changes can still be undone.
func (p *Project) DeleteSession(id string) error {
	path, err := p.findSession(id)
	if err != nil {
		return err
	}
	err = p.unheld(path, func() error {
		os.Remove(besideSession(path, titleExtension))
		os.Remove(besideSession(path, notesExtension))
		return os.Remove(path)
	})
	if errors.Is(err, errHeld) {
		return errors.New("that conversation is open in another editor or terminal; leave it there first")
	}
	return err
}
