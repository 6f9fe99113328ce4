package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/workspace"
)

// The options that a client can set.
const (
	modeOption  sdk.SessionConfigId = "mode"
	modelOption sdk.SessionConfigId = "model"

	// automaticModel stands for the model that will be found at the first prompt, where no setting names one.
	automaticModel = "automatic"
)

// A session has an agent of its own, since each may have its own folder and MCP servers.
type session struct {
	*agent.Session
	id     sdk.SessionId // the client's name for it, which stays if the agent goes on in a copy
	folder string
	agent  *agent.Agent
	conn   *sdk.AgentSideConnection
	events *ui.Batcher
	chat   *chat
	shown  ui.Status // as the client last heard it; only the batcher's sends use it

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	models   []string
	commands []agent.Completion // as the client last heard them
}

// openSession needs server.mu.
func openSession(server *server, id sdk.SessionId, folder string, servers []sdk.McpServer) (*session, error) {
	s := &session{id: id, folder: folder, conn: server.conn}
	s.life, s.end = context.WithCancel(server.life)
	s.chat = &chat{send: s.update, clientPath: s.clientPath, output: map[string]string{}}
	s.events = ui.NewBatcher(s.show)
	files := workspace.New(folder)
	s.agent = agent.New(agent.Options{
		Workspace: files, Host: s, Applier: files.PullBuffersFrom(s.editor(server.files)), HidesSaves: true,
		Flags: server.options.Flags, Getenv: server.options.Getenv, Editor: serverSettings(servers),
	})
	var err error
	if s.Session, err = s.agent.Session(string(id)); err != nil {
		s.close()
		return nil, err
	}
	s.MakeCurrent()
	s.id, s.shown = cmp.Or(id, sdk.SessionId(s.ID)), s.Status()
	s.background.Go(func() { s.events.Run(s.life) })
	return s, nil
}

// serverSettings returns the client's MCP servers as settings, in the place of an editor's own.
func serverSettings(servers []sdk.McpServer) json.RawMessage {
	byName := map[string]config.MCPServer{}
	for _, server := range servers {
		if program := server.Stdio; program != nil {
			env := map[string]string{}
			for _, variable := range program.Env {
				env[variable.Name] = variable.Value
			}
			byName[program.Name] = config.MCPServer{Command: program.Command, Args: program.Args, Env: env}
		} else if remote := server.Http; remote != nil {
			headers := map[string]string{}
			for _, header := range remote.Headers {
				headers[header.Name] = header.Value
			}
			byName[remote.Name] = config.MCPServer{URL: remote.Url, Headers: headers}
		}
	}
	settings, _ := json.Marshal(map[string]any{"mcpServers": byName}) // they hold only strings
	return settings
}

func (s *session) close() {
	s.end()
	s.agent.Close()
	s.background.Wait()
}

func (s *session) update(update sdk.SessionUpdate) {
	// The send fails only once the client has gone, and the end of the input then ends the server.
	_ = s.conn.SessionUpdate(s.life, sdk.SessionNotification{SessionId: s.id, Update: update})
}

// Emit implements ui.Host.
func (s *session) Emit(e ui.Event) { s.events.Add(e) }

func (s *session) show(events []ui.Event) {
	for _, e := range events {
		if s.chat.show(e); e.Type == ui.StatusEvent {
			s.showStatus(*e.Status)
		}
	}
}

func (s *session) replay() error {
	s.chat.loading.Store(true)
	defer s.chat.loading.Store(false)
	defer s.events.Flush()
	return s.Replay()
}

func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	prompt, err := promptOf(blocks)
	if err != nil {
		return "", invalid(err.Error())
	}
	if word, _, _ := strings.Cut(strings.TrimSpace(prompt.Text), " "); strings.EqualFold(word, "/new") {
		return "", invalid("start a new conversation with the editor's own button")
	}
	turn, _ := s.Send(prompt)
	defer context.AfterFunc(ctx, turn.Cancel)() // the SDK also ends ctx when the next prompt comes
	defer s.events.Flush()                      // a turn's updates come before its reply
	outcome := turn.Wait()
	s.showCommands() // the turn may have added a skill, or the user trusted an MCP server that has prompts
	switch outcome.Stop {
	case agent.Done:
		return sdk.StopReasonEndTurn, nil
	case agent.Cancelled:
		return sdk.StopReasonCancelled, nil
	case agent.Limited:
		s.Emit(ui.Event{Type: ui.NoticeEvent, Text: outcome.Error})
		return sdk.StopReasonMaxTurnRequests, nil
	}
	return "", failure(outcome.Err())
}

// announce sends what is too slow to find for the reply that opens a session: the commands, and the models at hand.
func (s *session) announce() {
	s.showCommands()
	models := s.ModelChoices(s.life)
	s.mu.Lock()
	s.models = models
	s.mu.Unlock()
	s.showOptions()
	_, _ = s.agent.Complete(s.life, "/mcp") // this waits until the MCP servers have listed their prompts
	s.showCommands()
}

// showCommands sends the slash commands, if they have changed. Zed refuses one that it has not been sent.
func (s *session) showCommands() {
	s.mu.Lock()
	defer s.mu.Unlock()
	completions, _ := s.agent.Complete(s.life, "/") // only a search for files can fail
	if slices.Equal(completions, s.commands) {
		return
	}
	s.commands = completions
	// Zed sends a command without an input as soon as it is picked, before the user can type arguments.
	input := &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{}}
	var commands []sdk.AvailableCommand
	for _, c := range completions {
		if c.Label != "/new" {
			commands = append(commands, sdk.AvailableCommand{Name: c.Label[1:], Description: c.Detail, Input: input})
		}
	}
	s.update(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}

func (s *session) showOptions() {
	s.update(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.configOptions()}})
}

// showStatus sends the parts of the status that have changed.
func (s *session) showStatus(now ui.Status) {
	before := s.shown
	s.shown = now
	if now.Mode != before.Mode {
		s.update(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Mode)}})
	}
	if now.Mode != before.Mode || now.Model != before.Model {
		s.showOptions()
	}
	if usage := now.Usage; usage.Window > 0 && (usage.Requests != before.Usage.Requests || s.chat.loading.Load()) {
		update := &sdk.SessionUsageUpdate{Used: int64(usage.Context), Size: int64(usage.Window)}
		if usage.Cost != nil {
			update.Cost = &sdk.Cost{Amount: *usage.Cost, Currency: "USD"}
		}
		s.update(sdk.SessionUpdate{UsageUpdate: update})
	}
}

func (s *session) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.Status().Mode)}
	for _, mode := range policy.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: mode})
	}
	return state
}

func (s *session) configOptions() []sdk.SessionConfigOption {
	status := s.Status()
	s.mu.Lock()
	defer s.mu.Unlock()
	return []sdk.SessionConfigOption{
		selectOption(modeOption, "Mode", sdk.SessionConfigOptionCategoryMode, status.Mode, policy.Modes()),
		selectOption(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, cmp.Or(status.Model, automaticModel), s.models),
	}
}

func selectOption(id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, values []string) sdk.SessionConfigOption {
	if !slices.Contains(values, current) {
		values = append([]string{current}, values...)
	}
	var choices sdk.SessionConfigSelectOptionsUngrouped
	for _, value := range values {
		choices = append(choices, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(value), Name: value})
	}
	option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(current), sdk.SessionConfigSelectOptions{Ungrouped: &choices})
	option.Select.Id, option.Select.Name, option.Select.Category = id, name, &category
	return option
}
