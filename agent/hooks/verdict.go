package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/tools/textedit"
)

// maxText bounds, in bytes, each text of a hook that goes to the model or the user.
const maxText = 10_000

// A Decision is what hooks want done with an action. Of several, the greatest holds.
type Decision int

// The decisions.
const (
	Undecided Decision = iota
	Allow
	Ask
	Block
)

// A Verdict is what the hooks of one event have answered.
type Verdict struct {
	Decision Decision
	Reason   string // for the decision; never "" for Block
	Context  string // for the model
	Halt     string // if not "", why the turn must end

	UpdatedInput  Fields  // parameters that replace the call's own
	UpdatedOutput *string // the text that replaces the call's result

	message string // for the user
}

// Add joins another verdict to this one.
func (v *Verdict) Add(other Verdict) {
	if other.Decision > v.Decision {
		v.Decision, v.Reason = other.Decision, ""
	}
	if other.Decision == v.Decision && other.Reason != v.Reason {
		v.Reason = strings.TrimSpace(v.Reason + "\n" + other.Reason)
	}
	if other.Context != v.Context {
		v.Context = strings.TrimSpace(v.Context + "\n" + other.Context)
	}
	v.Halt, v.UpdatedOutput = cmp.Or(v.Halt, other.Halt), cmp.Or(v.UpdatedOutput, other.UpdatedOutput)
	if v.UpdatedInput == nil {
		v.UpdatedInput = other.UpdatedInput
	}
}

// An exit is how a hook ended.
type exit struct {
	status         int
	stdout, stderr string
}

// blockingStatus is the exit status with which a hook blocks.
const blockingStatus = 2

// An answer is the JSON object that a hook may print.
type answer struct {
	Continue                  *bool
	StopReason, SystemMessage string
	Decision, Reason          string
	HookSpecificOutput        struct {
		PermissionDecision, PermissionDecisionReason string
		AdditionalContext                            string
		UpdatedInput                                 Fields
		UpdatedToolOutput, UpdatedMCPToolOutput      json.RawMessage
	}
}

var decisions = map[string]Decision{"allow": Allow, "approve": Allow, "ask": Ask, "defer": Ask, "deny": Block, "block": Block}

func (e exit) verdict(event string) (v Verdict, err error) {
	stdout := strings.TrimSpace(strings.TrimPrefix(e.stdout, "\ufeff"))
	var a answer
	switch {
	case strings.HasPrefix(stdout, "{") && json.Valid([]byte(stdout)):
		if err = json.Unmarshal([]byte(stdout), &a); err != nil {
			err = fmt.Errorf("its answer has the wrong form: %w", err)
		}
		v = a.verdict()
	case e.status != 0:
		err = fmt.Errorf("exit status %d. %s", e.status, textedit.Abridge(bounded(e.stderr), 500))
	case event == config.SessionStart || event == config.UserPromptSubmit:
		v.Context = bounded(stdout)
	}
	if e.status == blockingStatus && v.Decision != Block {
		v.Decision, v.Reason, err = Block, "", nil
	}
	if v.Decision == Block {
		v.Reason = cmp.Or(v.Reason, bounded(e.stderr), "it gave no reason")
	}
	return v, err
}

func (a answer) verdict() Verdict {
	specific := a.HookSpecificOutput
	v := Verdict{
		Decision: max(decisions[strings.ToLower(specific.PermissionDecision)], decisions[strings.ToLower(a.Decision)]),
		Reason:   bounded(cmp.Or(specific.PermissionDecisionReason, a.Reason)),
		Context:  bounded(specific.AdditionalContext), UpdatedInput: specific.UpdatedInput, message: bounded(a.SystemMessage),
	}
	if a.Continue != nil && !*a.Continue {
		v.Halt = cmp.Or(bounded(a.StopReason), "it gave no reason")
	}
	if output := cmp.Or(string(specific.UpdatedToolOutput), string(specific.UpdatedMCPToolOutput)); output != "" && output != "null" {
		v.UpdatedOutput = new(outputText(output))
	}
	return v
}

// outputText returns the text of a tool's output that is given as a JSON string or in the form of Bash's. Any other stays JSON.
func outputText(output string) string {
	var text string
	var streams struct{ Stdout, Stderr *string }
	switch {
	case json.Unmarshal([]byte(output), &text) == nil:
		return text
	case json.Unmarshal([]byte(output), &streams) == nil && streams.Stdout != nil:
		return *streams.Stdout + *cmp.Or(streams.Stderr, new(""))
	}
	return output
}

func bounded(text string) string {
	return textedit.Readable(textedit.Abridge(strings.TrimSpace(text), maxText))
}
