package agent

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxTodos = 500

// The states of a todo.
const (
	pending    = "pending"
	inProgress = "in_progress"
	completed  = "completed"
)

// A Todo is one item of a session's list.
type Todo struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Status  string `json:"status"`
	Details string `json:"details,omitempty"`
}

// A todoList is stored with its session.
type todoList struct {
	Items  []Todo `json:"items"`
	LastID int    `json:"lastId"`
}

func (s *Session) todoList() todoList {
	s.mu.Lock()
	defer s.mu.Unlock()
	return todoList{Items: slices.Clone(s.todos.Items), LastID: s.todos.LastID}
}

func (l todoList) inProgress() bool {
	return slices.ContainsFunc(l.Items, func(t Todo) bool { return t.Status == inProgress })
}

func (l todoList) describe(withCompleted bool) string {
	var lines []string
	done := 0
	for _, t := range l.Items {
		if t.Status == completed {
			if done++; !withCompleted {
				continue
			}
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("#%s [%s] %s: %s", t.ID, t.Status, t.Content, t.Details), ": "))
	}
	return strings.Join(append(lines, fmt.Sprintf("%d of %d completed.", done, len(l.Items))), "\n")
}

func (l *todoList) nextID() string {
	l.LastID++
	return strconv.Itoa(l.LastID)
}

func (l *todoList) find(id todoID) (*Todo, error) {
	for i := range l.Items {
		if l.Items[i].ID == string(id) {
			return &l.Items[i], nil
		}
	}
	return nil, fmt.Errorf("there is no task #%s. The list:\n%s", id, l.describe(true))
}
