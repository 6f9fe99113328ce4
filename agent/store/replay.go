package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"patchpal-lsp/agent/llm"
)

// A Record is one thing that happened in a session. Any of its fields may be set.
type Record struct {
	Message     *llm.Message      `json:"message,omitzero"`
	Reset       []*llm.Message    `json:"reset,omitzero"` // if not nil, replaces the history; Message comes after it
	Drop        *Drop             `json:"drop,omitzero"`
	DropOpaque  bool              `json:"dropOpaque,omitzero"` // the messages so far lose their Opaque data
	Todos       json.RawMessage   `json:"todos,omitempty"`
	Seen        map[string]string `json:"seen,omitempty"` // adds to the earlier ones
	Model       string            `json:"model,omitzero"`
	ModelPicked bool              `json:"modelPicked,omitzero"` // the user picked Model for this session
	Cost        *Spent            `json:"cost,omitzero"`
	Turn        string            `json:"turn,omitzero"`     // "start" or "end"
	Planning    bool              `json:"planning,omitzero"` // the turn started in plan mode
	Event       json.RawMessage   `json:"event,omitempty"`   // something that the user was shown
	Pending     json.RawMessage   `json:"pending,omitempty"` // replaces the list of prompts that wait to be sent
	Began       int64             `json:"began,omitzero"`    // in nanoseconds; it is the first record of a turn, and a rewind cuts the file there
}

// Spent counts tokens and their price.
type Spent struct {
	Requests int     `json:"requests,omitzero"`
	Input    int     `json:"input,omitzero"`
	Cached   int     `json:"cached,omitzero"`
	Output   int     `json:"output,omitzero"`
	Dollars  float64 `json:"dollars,omitzero"`
	Unpriced bool    `json:"unpriced,omitzero"` // Dollars leaves out tokens of unknown price
	Context  int     `json:"context,omitzero"`  // tokens now in the window
	Window   int     `json:"window,omitzero"`   // the size of that window
}

// Add counts more in. Context and Window do not add up: the latest that is not zero wins.
func (s *Spent) Add(more Spent) {
	s.Requests += more.Requests
	s.Input += more.Input
	s.Cached += more.Cached
	s.Output += more.Output
	s.Dollars += more.Dollars
	s.Unpriced = s.Unpriced || more.Unpriced
	s.Context, s.Window = cmp.Or(more.Context, s.Context), cmp.Or(more.Window, s.Window)
}

// State is what a session's records come to.
type State struct {
	Messages    []*llm.Message // every call has its result
	Todos       json.RawMessage
	Seen        map[string]string
	Model       string
	ModelPicked bool
	Pending     json.RawMessage
	Spent       Spent
	Turns       []TurnStart
	Interrupted bool // the last turn never ended
	Damaged     int  // unreadable lines that were passed over, not counting a torn last one
}

// A line is a stored record. Each ends by saying whether a turn is under way,
// so that a listing need read only a file's last bytes.
type line struct {
	Record
	InTurn bool `json:"inTurn,omitzero"`
}

const inTurnEnding = `"inTurn":true}` + "\n"

func endsMidTurn(tail []byte) bool {
	return bytes.HasSuffix(tail, []byte(inTurnEnding)) || !bytes.HasSuffix(tail, []byte("\n"))
}

func replay(data []byte, path string) (State, error) {
	body, err := afterHeader(data, path, sessionFormat)
	if err != nil {
		return State{}, err
	}
	state := State{Seen: map[string]string{}, Interrupted: endsMidTurn(data)}
	offset := len(data) - len(body)
	for text := range bytes.Lines(body[:bytes.LastIndexByte(body, '\n')+1]) {
		var record Record
		if json.Unmarshal(text, &record) == nil {
			state.apply(record)
			state.noteTurn(record, offset)
		} else if len(bytes.TrimSpace(text)) > 0 {
			state.Damaged++
		}
		offset += len(text)
	}
	state.Messages = pairCalls(state.Messages)
	return state, nil
}

func (s *State) apply(r Record) {
	if r.Reset != nil {
		s.Messages, s.Spent.Context = r.Reset, 0
	}
	if r.Drop != nil {
		s.Messages = r.Drop.Apply(pairCalls(s.Messages))
	}
	if r.DropOpaque {
		s.Messages = llm.WithoutOpaque(s.Messages)
	}
	if r.Message != nil {
		s.Messages = append(s.Messages, r.Message)
	}
	if r.Todos != nil {
		s.Todos = r.Todos
	}
	if r.Pending != nil {
		s.Pending = r.Pending
	}
	if r.Cost != nil {
		s.Spent.Add(*r.Cost)
	}
	maps.Copy(s.Seen, r.Seen)
	if r.Model != "" {
		s.Model, s.ModelPicked = r.Model, r.ModelPicked
	}
}

// pairCalls gives each call exactly one result, right after its message. The
// results that it makes up are not stored: every replay makes the same ones.
func pairCalls(messages []*llm.Message) []*llm.Message {
	paired := slices.Grow([]*llm.Message(nil), len(messages))
	var calls []llm.Call
	waiting := map[string]bool{}
	answerRest := func() {
		for _, call := range calls {
			if waiting[call.ID] {
				delete(waiting, call.ID)
				paired = append(paired, &llm.Message{
					Role: llm.Tool, CallID: call.ID, Failed: true,
					Text: "interrupted: this call may or may not have taken effect; check before you repeat it",
				})
			}
		}
	}
	for _, m := range messages {
		switch {
		case m == nil:
		case m.Role != llm.Tool:
			answerRest()
			paired, calls = append(paired, m), m.Calls
			for _, call := range calls {
				waiting[call.ID] = true
			}
		case waiting[m.CallID]:
			delete(waiting, m.CallID)
			paired = append(paired, m)
		}
	}
	answerRest()
	return paired
}
