package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools/workspace"
)

const environmentStart, environmentEnd = "<environment>", "\n</environment>"

// gitStatusPatience is how long a prompt waits to learn whether a huge checkout has uncommitted changes.
const gitStatusPatience = time.Second

// modeMeanings tell the model what runs without a dialog, so that it can spare the user some.
var modeMeanings = map[string]string{
	policy.ModePlan:     "You can read, search and run commands, but nothing in the workspace can be changed.",
	policy.ModeAsk:      "Reads, and tests and builds in the sandbox, run at once. The user is asked about each edit and each other command.",
	policy.ModeAutoEdit: "Edits in the workspace and commands in the sandbox run at once. The user is asked about the network, installs, git writes, and secret or outside files.",
	policy.ModeYolo:     "Calls run without the user being asked, so take care with what cannot be undone.",
}

// A fact is one line about the model's surroundings. Facts can change during a conversation, so they
// go into a message and not into the system prompt, where a change would void the service's cache.
type fact struct{ label, value string }

// environment returns the facts of this moment. Those that take work to find are looked up once for each prompt.
func (w *worker) environment() []fact {
	frontEnd := "a terminal or a script"
	if w.turn.session.agent.inEditor {
		frontEnd = "an editor"
	}
	facts := []fact{
		{"Date", time.Now().Format("Monday 2006-01-02")},
		{"The user is in", frontEnd},
		{"Mode", w.mode() + ". " + modeMeanings[w.mode()]},
	}
	return append(facts, w.promptFacts...)
}

// lookUpFacts finds the state of the checkout, and the folders to work in.
func (w *worker) lookUpFacts() (facts []fact) {
	s := w.turn.session
	if top := workspace.RepositoryOf(s.agent.Project.Files.Root()); top == "" {
		facts = append(facts, fact{"Git", "not a repository"})
	} else {
		facts = append(facts, fact{"Git", describeCheckout(w.turn.ctx, top)})
	}
	// A small model takes the last path that it was told for the place to work in. So the workspace
	// comes last, and the scratch folder is named only where /tmp does not lead to it.
	if dir, err := s.Scratch.Dir(); err == nil && !workspace.HasOwnTmp {
		facts = append(facts, fact{"Scratch folder", dir + " (only for your own temporary files, and removed at exit; files that the user asks for go in the workspace)"})
	}
	return append(facts, fact{"Workspace", s.agent.Project.Files.Root()})
}

func describeCheckout(ctx context.Context, top string) string {
	text := "detached HEAD"
	if branch := git.HeadOf(top).Branch; branch != "" {
		text = fmt.Sprintf("branch %.200q", branch)
	}
	if operation := git.Unfinished(top); operation != "" {
		text += ", in the middle of a " + operation
	}
	ctx, cancel := context.WithTimeout(ctx, gitStatusPatience)
	defer cancel()
	switch dirty, err := git.Dirty(ctx, top); {
	case err != nil:
		return text
	case dirty:
		return text + ", with uncommitted changes before this prompt"
	}
	return text + ", clean before this prompt"
}

// environmentNews returns the facts that the history lacks or has outdated, or "".
func (w *worker) environmentNews() string {
	if w.briefly() {
		return ""
	}
	var told []*llm.Message
	for _, m := range w.history.Messages() {
		if m.Role == llm.User && strings.HasSuffix(m.Text, environmentEnd) {
			told = append(told, &llm.Message{Role: llm.User, Text: m.Text[max(strings.LastIndex(m.Text, environmentStart), 0):]})
		}
	}
	news := ""
	for _, f := range w.environment() {
		if topic := "\n" + f.label + ": "; !history.StillSays(told, topic, topic+f.value+"\n") {
			news += topic + f.value
		}
	}
	if news == "" {
		return ""
	}
	return environmentStart + news + environmentEnd
}

// addPrompt adds a prompt to the history, with the news of the environment at its end.
// They share a message, since some models' templates refuse two of the user's in a row.
func (w *worker) addPrompt(m *llm.Message) {
	if !w.briefly() {
		w.promptFacts = w.lookUpFacts()
	}
	if news := w.environmentNews(); news != "" {
		m.Text += "\n\n" + news
	}
	w.history.Append(m)
}

// addEnvironmentNews tells the model of a change in mid-turn, and repeats the facts that a summary has swallowed.
func (w *worker) addEnvironmentNews() {
	if news := w.environmentNews(); news != "" {
		w.history.AppendText(news)
	}
}
