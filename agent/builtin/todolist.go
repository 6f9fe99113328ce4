package builtin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"patchpal-lsp/agent/ui"
)

// maxTodos bounds the items of the todo list, which is stored and shown whole.
const maxTodos = 500

// The states of a todo.
const (
	pending    = "pending"
	inProgress = "in_progress"
	completed  = "completed"
)

// A TodoList is a session's list of things to do. It is safe for concurrent use.
type TodoList struct {
	changed func(items []ui.Todo, stored json.RawMessage)

	mu    sync.Mutex
	todos todos
}

// todos is one state of a list, in the form that is stored with its session.
type todos struct {
	Items  []ui.Todo `json:"items"`
	LastID int       `json:"lastId"`
}

// NewTodoList returns the list that was stored, or an empty one, even with an error.
// It passes each new state of the list to changed.
func NewTodoList(stored json.RawMessage, changed func(items []ui.Todo, stored json.RawMessage)) (list *TodoList, err error) {
	list = &TodoList{changed: changed}
	if len(stored) > 0 {
		err = json.Unmarshal(stored, &list.todos)
	}
	return list, err
}

// Items returns a copy of the list.
func (l *TodoList) Items() []ui.Todo { return l.get().Items }

// InProgress reports whether the model has begun an item and not completed it.
func (l *TodoList) InProgress() bool {
	return slices.ContainsFunc(l.Items(), func(t ui.Todo) bool { return t.Status == inProgress })
}

// String returns the whole list as the model is shown it, or "" if it is empty.
func (l *TodoList) String() string {
	if now := l.get(); len(now.Items) > 0 {
		return now.describe(true)
	}
	return ""
}

func (l *TodoList) get() todos {
	l.mu.Lock()
	defer l.mu.Unlock()
	return todos{Items: slices.Clone(l.todos.Items), LastID: l.todos.LastID}
}

func (l *TodoList) set(next todos) {
	l.mu.Lock()
	l.todos = next
	l.mu.Unlock()
	stored, _ := json.Marshal(next) // strings and numbers can always be encoded
	l.changed(next.Items, stored)
}

func (l todos) describe(withCompleted bool) string {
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

func (l *todos) nextID() string {
	l.LastID++
	return strconv.Itoa(l.LastID)
}

func (l *todos) find(id todoID) (*ui.Todo, error) {
	for i := range l.Items {
		if l.Items[i].ID == string(id) {
			return &l.Items[i], nil
		}
	}
	return nil, fmt.Errorf("there is no task #%s. The list:\n%s", id, l.describe(true))
}
