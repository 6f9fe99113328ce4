package agent

import (
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// A conversation is one model at work during a turn: the user's own, or a subagent.
type conversation struct {
	turn     *Turn
	history  *history
	subagent *definition // nil for the user's own
	// callPrefix keeps the ids of a subagent's calls apart from all others, in events.
	callPrefix string
	// accepts narrows the tools; nil takes all.
	accepts func(*tools.Tool) bool
	tools   toolset
	quick   bool
	from    int          // the first message that requests carry
	pointed []*need.Need // reads that the user agreed to by pointing at a file
	denials []string     // the titles of the calls that the user denied
	guard   guard
	edits   editWatch
}

func (t *Turn) mainConversation() *conversation {
	return &conversation{turn: t, history: &t.session.history}
}

func (c *conversation) add(m *llm.Message) {
	c.history.append(m)
	c.record(store.Record{Message: m})
}

// record stores what belongs to the user's own conversation.
func (c *conversation) record(r store.Record) {
	if c.subagent == nil {
		c.turn.session.record(r)
	}
}

func (c *conversation) emit(e Event) {
	if e.Agent = c.speaker(); e.ID != "" {
		e.ID = c.callPrefix + e.ID
	}
	c.turn.session.emit(e)
}

func (c *conversation) speaker() string {
	if c.subagent == nil {
		return ""
	}
	return c.subagent.Name
}

// mode is the permission mode in force now.
func (c *conversation) mode() string {
	switch {
	case c.subagent != nil && c.subagent.ReadOnly:
		return policy.ModePlan
	case c.turn.mode != "":
		return c.turn.mode
	}
	return c.turn.agent.setup.Load().Mode
}
