package agent

// An Event is something that happened. docs/protocol.md lists the types.
type Event struct {
	Type    string  `json:"type"`
	Session string  `json:"session"`
	Agent   string  `json:"agent,omitempty"`
	ID      string  `json:"id,omitempty"`
	Name    string  `json:"name,omitempty"`
	Title   string  `json:"title,omitempty"`
	Text    string  `json:"text,omitempty"`
	Failed  bool    `json:"failed,omitempty"`
	Todos   []Todo  `json:"todos,omitempty"`
	Status  *Status `json:"status,omitempty"`
	Stop    string  `json:"stop,omitempty"`
	Error   string  `json:"error,omitempty"`
	Usage   *Usage  `json:"usage,omitempty"`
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
	EndEvent       = "end"
)
