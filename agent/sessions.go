package agent

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/store"
)

// The ids that stand for a session without naming it.
const (
	NewSession    = "new"
	LatestSession = "latest"
)

// A sessionList holds every session that this process has opened. The zero value is ready.
type sessionList struct {
	mu      sync.Mutex
	open    []*Session
	current *Session
}

func (l *sessionList) all() []*Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.open)
}

// add puts a session in the list, unless it is there. It needs l.mu.
func (l *sessionList) add(s *Session) *Session {
	if !slices.Contains(l.open, s) {
		l.open = append(l.open, s)
	}
	return s
}

// find returns the one open session whose id starts with a prefix, or nil. If a session
// was in use elsewhere and has been copied, its id stands for the copy. It needs l.mu.
func (l *sessionList) find(prefix string) *Session {
	var found []*Session
	for _, s := range l.open {
		if strings.HasPrefix(s.copyOf, prefix) {
			return s
		}
		if strings.HasPrefix(s.ID, prefix) {
			found = append(found, s)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// Current returns the session that the user looks at. The first call starts one.
func (a *Agent) Current() *Session {
	l := &a.sessions
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil {
		l.current = l.add(startSession(a))
	}
	return l.current
}

// Session returns the session with an id, or with the only id that starts so. "" is the
// current one. It does not change which one is current. A caller that only looks at a
// session calls Release afterwards.
func (a *Agent) Session(id string) (*Session, error) {
	switch id = strings.ToLower(strings.TrimSpace(id)); id {
	case "":
		return a.Current(), nil
	case LatestSession:
		summaries, err := a.Sessions()
		if err != nil {
			return nil, err
		}
		if len(summaries) == 0 {
			return nil, errors.New("this project has no conversation to continue")
		}
		id = summaries[0].ID
	}
	l := &a.sessions
	l.mu.Lock()
	defer l.mu.Unlock()
	if id == NewSession {
		return l.add(startSession(a)), nil
	}
	if s := l.find(id); s != nil {
		if _, err := s.load(); !errors.Is(err, errOpenElsewhere) {
			return s, err
		}
	}
	s, err := resumeSession(a, id)
	if err != nil {
		return nil, err
	}
	return l.add(s), nil
}

// A SessionInfo is a line of the list of sessions.
type SessionInfo struct {
	store.Summary
	Busy, Waiting bool // in this process: a turn runs, and a dialog waits
}

// Sessions lists the stored sessions, newest first.
func (a *Agent) Sessions() ([]SessionInfo, error) {
	summaries, err := a.Project.Store().Sessions()
	open := a.sessions.all()
	infos := make([]SessionInfo, len(summaries))
	for i, summary := range summaries {
		infos[i].Summary = summary
		if at := slices.IndexFunc(open, func(s *Session) bool { return s.ID == summary.ID }); at >= 0 {
			infos[i].Busy, infos[i].Waiting = open[at].Busy(), open[at].IsWaiting()
		}
	}
	return infos, err
}

// DeleteSession removes a stored session, and ends its background commands. If it is the
// current one, a new session takes its place.
func (a *Agent) DeleteSession(id string) error {
	open := a.sessions.all()
	if i := slices.IndexFunc(open, func(s *Session) bool { return s.ID == id }); i >= 0 {
		s := open[i]
		if s.Busy() {
			return errBusy
		}
		if s == a.Current() {
			if _, err := newCommand(a.work.ctx, s, ""); err != nil {
				return err
			}
		}
		s.Cancel()()
		s.Release()
	}
	return a.Project.Store().DeleteSession(id)
}

// MakeCurrent makes this the session that an empty id means, and reports whether
// another one was. That one is released.
func (s *Session) MakeCurrent() (changed bool) {
	l := &s.agent.sessions
	l.mu.Lock()
	previous := l.current
	l.current = l.add(s)
	s.setReleased(false)
	l.mu.Unlock()
	if previous != nil && previous != s {
		previous.Release()
	}
	return previous != s
}

// Release frees the session's memory and lets other processes open its file, whenever it is
// idle and not current. The handle stays valid: the session is loaded again when it is used.
func (s *Session) Release() {
	l := &s.agent.sessions
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == s {
		return
	}
	s.setReleased(true)
	// A copy that was only looked at has no file, and would hide how its original goes on.
	if s.copyOf != "" && !s.turns.everUsed() {
		l.open = slices.DeleteFunc(l.open, func(other *Session) bool { return other == s })
	}
}

// register makes sure that Close finds a session that is about to work.
func (l *sessionList) register(s *Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(s)
}
