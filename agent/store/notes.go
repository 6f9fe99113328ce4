package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
)

// A session's file has one writer. What others have to tell it waits in a file
// beside it: a header line, and then a JSON string a line.
const (
	notesFormat    = "patchpal-notes"
	notesExtension = ".notes"
)

func (p *Project) notesPath(session string) string {
	return filepath.Join(p.dir, sessionFolder, url.QueryEscape(session)+notesExtension)
}

// LeaveNote keeps a note for whichever process has the session open, or opens it next.
// A session that was never stored here has seen nothing, and needs no note.
func (p *Project) LeaveNote(session, note string) error {
	if _, err := p.findSession(session); p.dir != "" && errors.Is(err, ErrNoSession) {
		return nil
	}
	return p.locked(func() error {
		data := bytes.NewBuffer(headerLine(notesFormat))
		for _, note := range append(p.Notes(session), note) {
			_ = json.NewEncoder(data).Encode(note) // any string can be encoded
		}
		return replace(p.notesPath(session), data.Bytes())
	})
}

// Notes returns the notes that wait for a session, oldest first.
func (p *Project) Notes(session string) (notes []string) {
	if p.dir == "" {
		return nil
	}
	path := p.notesPath(session)
	data, _ := os.ReadFile(path)
	lines, err := afterHeader(data, path, notesFormat)
	for line := range bytes.Lines(lines) {
		var note string
		if err == nil && json.Unmarshal(line, &note) == nil {
			notes = append(notes, note)
		}
	}
	return notes
}

// TakeNotes is Notes, and forgets them. It takes no lock unless there are some.
func (p *Project) TakeNotes(session string) (notes []string) {
	if len(p.Notes(session)) > 0 {
		_ = p.locked(func() error { // failing that, they wait for the next try
			notes = p.Notes(session)
			return os.Remove(p.notesPath(session))
		})
	}
	return notes
}
