package acp

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/sourcegraph/go-diff/diff"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
)

// maxOutput is how much of a running command's latest output is shown. Each update must carry all of it.
const maxOutput = 8 << 10

var toolKinds = map[string]sdk.ToolKind{
	ui.ReadCall: sdk.ToolKindRead, ui.EditCall: sdk.ToolKindEdit, ui.CommandCall: sdk.ToolKindExecute, ui.WebCall: sdk.ToolKindFetch,
}

// A chat turns a session's events into updates. It is given one event at a time.
type chat struct {
	send       func(sdk.SessionUpdate)
	clientPath func(string) string

	loading  atomic.Bool       // the client has asked for the session's past
	skipping bool              // the past is being replayed unasked, after a rewind; ACP has no way to clear a chat
	titles   sync.Map          // of the calls that have not ended, by id
	output   map[string]string // of the same calls
}

func (c *chat) show(e ui.Event) {
	loading := c.loading.Load()
	if c.skipping = !loading && (e.Type == ui.SessionEvent || c.skipping && e.Type != ui.TodosEvent); c.skipping {
		return // a replay ends with the todos
	}
	switch e.Type {
	case ui.TextEvent:
		c.send(sdk.UpdateAgentMessageText(e.Text))
	case ui.ReasoningEvent:
		c.send(sdk.UpdateAgentThoughtText(e.Text))
	case ui.OutputEvent:
		c.output[e.ID] = textedit.TailBytes(c.output[e.ID]+e.Text, maxOutput)
		c.send(sdk.UpdateToolCall(sdk.ToolCallId(e.ID), sdk.WithUpdateContent([]sdk.ToolCallContent{plainText(c.output[e.ID])})))
	case ui.UserEvent:
		if loading { // otherwise the client has shown the prompt itself
			c.send(sdk.UpdateUserMessageText(e.Text))
			for _, image := range e.Images {
				c.send(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
			}
		}
	case ui.NoticeEvent:
		c.sendNotice(e.Text)
	case ui.EndEvent:
		if loading && e.Error != "" { // live, it is the reply to the prompt
			c.sendNotice(e.Error)
		}
	case ui.TodosEvent:
		var entries []sdk.PlanEntry
		for _, todo := range e.Todos {
			entries = append(entries, sdk.PlanEntry{Content: todo.Content, Status: sdk.PlanEntryStatus(todo.Status), Priority: sdk.PlanEntryPriorityMedium})
		}
		c.send(sdk.UpdatePlan(entries...))
	case ui.CallEvent:
		c.sendCall(e)
	case ui.ResultEvent:
		status := sdk.ToolCallStatusCompleted
		if e.Failed {
			status = sdk.ToolCallStatusFailed
		}
		content := append(c.diffsOf(e), plainText(e.Text))
		c.send(sdk.UpdateToolCall(sdk.ToolCallId(e.ID), sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
		c.titles.Delete(e.ID)
		delete(c.output, e.ID)
	}
}

func (c *chat) sendNotice(text string) {
	c.send(sdk.UpdateAgentMessageText("\n\n> " + textedit.EscapeMarkdown(strings.Join(strings.Fields(ui.Visible(text)), " ")) + "\n\n"))
}

func (c *chat) sendCall(e ui.Event) {
	id, title := sdk.ToolCallId(e.ID), e.Title
	if e.Agent != "" {
		title = "[" + e.Agent + "] " + title
	}
	kind, known := toolKinds[e.Kind]
	if !known {
		kind = sdk.ToolKindOther
	}
	var locations []sdk.ToolCallLocation
	for _, path := range e.Paths {
		locations = append(locations, sdk.ToolCallLocation{Path: c.clientPath(path)})
	}
	if _, started := c.titles.Swap(e.ID, title); started {
		c.send(sdk.UpdateToolCall(id, sdk.WithUpdateTitle(title), sdk.WithUpdateLocations(locations)))
	} else {
		c.send(sdk.StartToolCall(id, title, sdk.WithStartKind(kind), sdk.WithStartStatus(sdk.ToolCallStatusInProgress), sdk.WithStartLocations(locations)))
	}
}

// plainText keeps a client, which shows all text as Markdown, from finding links or images in it.
func plainText(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(textedit.CodeBlock(ui.Visible(text))))
}

// diffsOf returns each hunk of a result's unified diff as a text before and after, which is how ACP takes a diff.
func (c *chat) diffsOf(result ui.Event) (content []sdk.ToolCallContent) {
	diffs := diff.NewMultiFileDiffReader(strings.NewReader(result.Diff))
	for {
		next, err := diffs.ReadFile()
		if err != nil { // the end, or the place where a long diff was cut
			return content
		}
		i := slices.IndexFunc(result.Files, func(f ui.ChangedFile) bool { return "b/"+f.Name == next.NewName })
		if i < 0 {
			continue
		}
		for _, hunk := range next.Hunks {
			content = append(content, diffContent(c.clientPath(result.Files[i].Path), result.Files[i].Kind != "create", side(hunk, '-'), side(hunk, '+')))
		}
	}
}

// side returns the lines of a hunk that have this mark or are unchanged.
func side(hunk *diff.Hunk, mark byte) string {
	var text strings.Builder
	for line := range strings.Lines(string(hunk.Body)) {
		if line[0] == ' ' || line[0] == mark {
			text.WriteString(line[1:])
		}
	}
	return text.String()
}

func diffContent(path string, existed bool, before, after string) sdk.ToolCallContent {
	if !existed {
		return sdk.ToolDiffContent(path, after)
	}
	return sdk.ToolDiffContent(path, after, before)
}
