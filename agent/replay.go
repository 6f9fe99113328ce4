package agent

import (
	"fmt"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
)

// Replay emits the conversation so far and its present state, for a chat view that starts empty.
func (s *Session) Replay() error {
	state, err := s.load()
	if err != nil {
		return err
	}
	err = s.transcript.Replay(s.ID, func() ([]store.Record, bool, error) {
		records, err := state.log.Records()
		return records, s.Busy(), err
	})
	s.user.Emit(Event{Type: ui.TodosEvent, Todos: state.todos.Items()})
	s.updatePending(true)
	s.emitJobs(false)
	s.EmitStatus()
	return err
}

// recordLazily stores a record that is not worth a file of its own, such as an event of "/help".
// A failure is reported with the next message.
func (s *Session) recordLazily(r store.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		_ = s.state.log.AppendLazily(r)
	}
}

// showPrompt puts a prompt into the chat, at the moment when the model gets it.
func (s *Session) showPrompt(p Prompt) {
	s.user.Emit(Event{Type: ui.UserEvent, Text: p.Text, Turn: p.turn, Images: p.Images, Focus: s.describePlace(p.Focus)})
}

// describePlace returns where a prompt was sent from, as "path" or "path:first-last", or "".
func (s *Session) describePlace(f *Focus) string {
	if f == nil {
		return ""
	}
	name := s.agent.Project.Files.Describe(f.Path).Name
	if f.Start == f.End {
		return name
	}
	return fmt.Sprintf("%s:%d-%d", name, textedit.LineAt(f.Text, f.Start), textedit.LineAt(f.Text, f.End-1))
}

// emitJobs sends the list of the background commands that are running. An empty list is only sent if evenIfNone is set.
func (s *Session) emitJobs(evenIfNone bool) {
	var running []ui.Job
	for _, job := range s.jobs.List() {
		if job.Running {
			command, _ := ui.OneLine(job.Command, ui.MaxTitle)
			running = append(running, ui.Job{ID: job.ID, Command: command})
		}
	}
	if len(running) > 0 || evenIfNone {
		s.user.Emit(Event{Type: ui.JobsEvent, Jobs: running})
	}
}

// StopJob ends a background command, and tells the model.
func (s *Session) StopJob(id string) error {
	if err := s.jobs.Cancel(id); err != nil {
		return err
	}
	s.Tell("The user stopped the background command " + id + ".")
	return nil
}
