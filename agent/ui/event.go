package ui

import (
	"fmt"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/textedit"
)

// An Event is something that happened in a session. docs/protocol.md lists the fields of each type.
type Event struct {
	Type    string        `json:"type"`
	Session string        `json:"session"`
	Agent   string        `json:"agent,omitempty"`
	ID      string        `json:"id,omitempty"`
	Name    string        `json:"name,omitempty"`
	Title   string        `json:"title,omitempty"`
	Kind    string        `json:"kind,omitempty"`  // of a call
	Paths   []string      `json:"paths,omitempty"` // that a call is about
	Text    string        `json:"text,omitempty"`
	Diff    string        `json:"diff,omitempty"`
	Turn    int           `json:"turn,omitempty"`
	Failed  bool          `json:"failed,omitempty"`
	Denied  bool          `json:"denied,omitempty"` // the call failed because the user refused it
	Reason  string        `json:"reason,omitempty"` // their words
	Job     string        `json:"job,omitempty"`    // the background command that the call left running
	Focus   string        `json:"focus,omitempty"`
	Images  []llm.Image   `json:"images,omitempty"`
	Pending []Pending     `json:"pending,omitempty"`
	Jobs    []Job         `json:"jobs,omitempty"`
	Todos   []Todo        `json:"todos,omitempty"`
	Status  *Status       `json:"status,omitempty"`
	Stop    string        `json:"stop,omitempty"`
	Error   string        `json:"error,omitempty"`
	Usage   *Usage        `json:"usage,omitempty"`
	Files   []ChangedFile `json:"files,omitempty"`
	More    int           `json:"more,omitempty"`   // how many changed files Files leaves out
	Dialog  any           `json:"dialog,omitempty"` // a front end's own form of a dialog, if it sends those among the events

	Replayed bool `json:"-"` // the event is from the past, and is sent again to fill a chat
}

// The types of event.
const (
	SessionEvent   = "session"
	UserEvent      = "user"
	StartEvent     = "start"
	TextEvent      = "text"
	ReasoningEvent = "reasoning"
	RestartEvent   = "restart"
	CallEvent      = "call"
	OutputEvent    = "output"
	ResultEvent    = "result"
	TodosEvent     = "todos"
	NoticeEvent    = "notice"
	StatusEvent    = "status"
	PendingEvent   = "pending"
	JobsEvent      = "jobs"
	DraftEvent     = "draft"
	EndEvent       = "end"
)

// The kinds of call. Any other call has no kind.
const (
	ReadCall    = "read"
	EditCall    = "edit"
	CommandCall = "command"
	WebCall     = "web"
)

// MaxTitle is the length, in characters, of a tool call's line in a chat.
const MaxTitle = 200

// IsStreamed reports whether the event is one of many small pieces of a text, which may be joined.
func (e Event) IsStreamed() bool {
	return e.Type == TextEvent || e.Type == ReasoningEvent || e.Type == OutputEvent
}

// IsState reports whether the event only tells how things stand now, and is no part of the conversation's past.
func (e Event) IsState() bool {
	switch e.Type {
	case SessionEvent, StatusEvent, TodosEvent, PendingEvent, JobsEvent, DraftEvent:
		return true
	}
	return false
}

// A Pending is a prompt that the user has sent and the model has not got yet.
type Pending struct {
	ID     string `json:"id"`
	State  string `json:"state"`
	Text   string `json:"text"`
	Focus  string `json:"focus,omitempty"`
	Images int    `json:"images,omitempty"`
}

// The states of a pending prompt.
const (
	Steering = "steering" // it goes with the running turn's next request
	Queued   = "queued"   // it starts a turn once those ahead have ended
	Unsent   = "unsent"   // it was waiting when the server ended, and now waits for the user
)

// A Job is a command that runs in the background.
type Job struct {
	ID      string `json:"id"`
	Command string `json:"command"`
}

// A ChangedFile is a file that a turn has changed.
type ChangedFile struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	URI     string `json:"uri,omitempty"` // a front end that has URIs fills it in
	Kind    string `json:"kind"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// A Todo is one item of a session's todo list.
type Todo struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Status  string `json:"status"`
	Details string `json:"details,omitempty"`
}

// Status is what a status line shows of a session.
type Status struct {
	Session string `json:"session"`
	Busy    bool   `json:"busy"`
	Model   string `json:"model"`
	Mode    string `json:"mode"`
	Usage   Usage  `json:"usage"`
}

// Usage is what a turn or a session has cost, in tokens and dollars.
type Usage struct {
	Requests int      `json:"requests"`
	Input    int      `json:"input"`
	Cached   int      `json:"cached"`
	Output   int      `json:"output"`
	Cost     *float64 `json:"cost"` // nil when a price is unknown
	Context  int      `json:"context"`
	Window   int      `json:"window"`
}

func (u Usage) String() string {
	cost := "cost unknown"
	if u.Cost != nil {
		cost = fmt.Sprintf("$%.4f", *u.Cost)
	}
	return fmt.Sprintf("%s, %d tokens in (%d cached), %d out, %d%% of the context window, %s",
		textedit.Plural(u.Requests, "request"), u.Input, u.Cached, u.Output, 100*u.Context/max(u.Window, 1), cost)
}
