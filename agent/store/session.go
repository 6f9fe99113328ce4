package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	sessionFormat    = "patchpal-session"
	sessionFolder    = "sessions"
	sessionExtension = ".jsonl"
)

// ErrNoSession is wrapped by the error for an id that names no stored session.
var ErrNoSession = errors.New("no such session in this project")

// A Session is a conversation that this process may add to. It is safe for concurrent use.
type Session struct {
	ID string
	// CopyOf is the id that was asked for, if that session was open elsewhere.
	CopyOf string

	project *Project
	mu      sync.Mutex
	journal *journal // nil until there is a file
	unsaved []byte   // whole lines that the file lacks yet
	inTurn  bool
	closed  bool
}

// NewSession starts a conversation. Its file appears with the first Append.
func (p *Project) NewSession() *Session {
	var id [6]byte
	rand.Read(id[:])
	return &Session{ID: hex.EncodeToString(id[:]), project: p, unsaved: headerLine(sessionFormat)}
}

// OpenSession resumes the session with this id, or the only one whose id
// starts so. If it is open elsewhere, the result is a copy with a new ID.
func (p *Project) OpenSession(id string) (*Session, State, error) {
	path, err := p.findSession(id)
	if err != nil {
		return nil, State{}, err
	}
	var held *journal
	err = p.locked(func() (err error) {
		held, err = p.hold(path)
		return err
	})
	if err != nil && !errors.Is(err, errHeld) {
		return nil, State{}, err
	}
	var state State
	data, err := os.ReadFile(path)
	if err == nil {
		state, err = replay(data, path)
	}
	if err != nil {
		if held != nil {
			held.close(false)
		}
		return nil, State{}, err
	}

	s := p.NewSession()
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	if held == nil {
		s.CopyOf = sessionID(path)
		state.Interrupted = false // the turn goes on, in the original
		if len(whole) > 0 {
			s.unsaved = whole
		}
		return s, state, nil
	}
	held.size, held.torn = int64(len(whole)), len(whole) < len(data)
	s.ID, s.journal, s.inTurn = sessionID(path), held, state.Interrupted
	if len(whole) > 0 {
		s.unsaved = nil
	}
	return s, state, nil
}

func sessionID(path string) string { return strings.TrimSuffix(filepath.Base(path), sessionExtension) }

func (p *Project) findSession(id string) (string, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if id == "" || strings.ContainsFunc(id, func(r rune) bool { return !isNameRune(r) }) {
		return "", fmt.Errorf("%.40q is not a session id, which has only letters and digits: %w", id, ErrNoSession)
	}
	paths, err := p.files(sessionFolder, sessionExtension)
	if err != nil {
		return "", err
	}
	var found []string
	for _, path := range paths {
		if strings.HasPrefix(sessionID(path), id) {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%.40q: %w", id, ErrNoSession)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%d sessions start with %q, such as %s and %s; give more of the id", len(found), id, sessionID(found[0]), sessionID(found[1]))
}

// Append stores records with one write. If that fails, as on a full disk, they
// are kept and go out with the next Append, so the history has no gap.
func (s *Session) Append(records ...Record) error { return s.append(records, false) }

// AppendLazily is Append, except that it makes no file. Until there is one, the records wait in memory.
func (s *Session) AppendLazily(records ...Record) error { return s.append(records, true) }

func (s *Session) append(records []Record, lazily bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fmt.Errorf("session %s is closed", s.ID)
	}
	if len(records) == 0 {
		return nil
	}
	lines := bytes.NewBuffer(s.unsaved)
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	inTurn := s.inTurn
	for _, record := range records {
		if record.Turn != "" {
			inTurn = record.Turn == "start"
		}
		if err := encoder.Encode(line{record, inTurn}); err != nil {
			return fmt.Errorf("cannot save session %s: %w", s.ID, err)
		}
	}
	s.unsaved, s.inTurn = lines.Bytes(), inTurn
	if lazily && s.journal == nil {
		return nil
	}
	if err := s.flush(); err != nil {
		return fmt.Errorf("cannot save session %s: %w", s.ID, err)
	}
	return nil
}

// Path returns where the session's file is, or will be.
func (s *Session) Path() string {
	return filepath.Join(s.project.dir, sessionFolder, s.ID+sessionExtension)
}

func (s *Session) flush() error {
	if s.journal == nil {
		err := s.project.locked(func() (err error) {
			s.journal, err = s.project.hold(s.Path())
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := s.journal.append(s.unsaved); err != nil {
		return err
	}
	s.unsaved = nil
	return nil
}

// Records returns all of the session's records that can be read, oldest first.
func (s *Session) Records() (records []Record, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := s.contents()
	for text := range bytes.Lines(data) {
		var record Record
		if json.Unmarshal(text, &record) == nil {
			records = append(records, record)
		}
	}
	return records, err
}

// Saved reports whether the session has a file that holds all of its records.
func (s *Session) Saved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal != nil && len(s.unsaved) == 0
}

// Close lets another process take the session up.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal != nil && !s.closed {
		if len(s.unsaved) > 0 {
			_ = s.flush() // a last try; Append has reported the failure
		}
		s.journal.close(false)
	}
	s.closed = true
}
