// Package acp is a second front end on the agent: it speaks the Agent Client Protocol, which
// Zed, JetBrains IDEs and Emacs use for their chats. It only translates, and decides nothing.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/ui"
)

// Options configure a server.
type Options struct {
	Version string
	Flags   config.Flags
	Getenv  func(string) string // nil is the process's environment
}

// A server is one connection to one client.
type server struct {
	options Options
	conn    *sdk.AgentSideConnection
	life    context.Context // ends with the input

	mu       sync.Mutex
	files    sdk.FileSystemCapabilities
	sessions map[sdk.SessionId]*session // nil once the server has ended
}

// Serve speaks ACP until the input ends or ctx is cancelled. When it returns, every turn and child process has ended.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) {
	life, end := context.WithCancel(ctx)
	s := &server{options: options, life: life, sessions: map[sdk.SessionId]*session{}}
	output := &lockedWriter{w: out}
	input, feed := io.Pipe()
	s.conn = sdk.NewAgentSideConnection(s, output, input)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go func() { // a read of stdin cannot be interrupted, so nothing waits for this
		passValidMessages(in, feed, output)
		end()
	}()
	<-life.Done()
	s.mu.Lock()
	open := s.sessions
	s.sessions = nil
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, session := range open {
		closing.Go(session.close)
	}
	closing.Wait()
	feed.Close()
	<-s.conn.Done()
}

// failure makes an error's text the message that the client shows. The SDK would hide it behind "Internal error".
func failure(err error) error {
	if err == nil {
		return nil
	}
	return sdk.NewRequestError(sdk.NewInternalError(nil).Code, ui.Visible(err.Error()), nil)
}

func invalid(text string) error {
	return sdk.NewRequestError(sdk.NewInvalidParams(nil).Code, ui.Visible(text), nil)
}

func (s *server) Initialize(_ context.Context, params sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = params.ClientCapabilities.Fs
	return sdk.InitializeResponse{
		ProtocolVersion: 1,
		AgentInfo:       &sdk.Implementation{Name: "patchpal-lsp", Title: new("PatchPal"), Version: s.options.Version},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

const noSignIn = "patchpal-lsp has no sign-in. It takes the model's key from the environment; run `patchpal-lsp doctor` to check it"

func (s *server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, invalid(noSignIn)
}

func (s *server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, invalid(noSignIn)
}

// open starts a session in a folder or, given an id, takes up a stored one.
func (s *server) open(request context.Context, id sdk.SessionId, folder string, servers []sdk.McpServer) (*session, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || !filepath.IsAbs(folder) {
		return nil, invalid("cwd must be the absolute path of a folder, and " + folder + " is not")
	}
	s.closeSession(id) // or its stored conversation would be in use, and open only as a copy
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions == nil {
		return nil, failure(errors.New("the server is ending"))
	}
	opened, err := openSession(s, id, folder, servers)
	if err != nil {
		return nil, invalid(err.Error())
	}
	s.sessions[opened.id] = opened
	// A client drops updates for a session that it has not heard of. The request's context ends once it has the reply.
	opened.background.Go(func() {
		select {
		case <-request.Done():
			opened.announce()
		case <-opened.life.Done():
		}
	})
	return opened, nil
}

func (s *server) session(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.sessions[id]; open != nil {
		return open, nil
	}
	return nil, invalid("the session " + string(id) + " is not open; start or load one first")
}

func (s *server) closeSession(id sdk.SessionId) {
	s.mu.Lock()
	open := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if open != nil {
		open.close()
	}
}

func (s *server) NewSession(ctx context.Context, params sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	opened, err := s.open(ctx, "", params.Cwd, params.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	return sdk.NewSessionResponse{SessionId: opened.id, Modes: opened.modes(), ConfigOptions: opened.configOptions()}, nil
}

func (s *server) LoadSession(ctx context.Context, params sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	opened, err := s.open(ctx, params.SessionId, params.Cwd, params.McpServers)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	return sdk.LoadSessionResponse{Modes: opened.modes(), ConfigOptions: opened.configOptions()}, failure(opened.replay())
}

func (s *server) ResumeSession(ctx context.Context, params sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	opened, err := s.open(ctx, params.SessionId, params.Cwd, params.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	return sdk.ResumeSessionResponse{Modes: opened.modes(), ConfigOptions: opened.configOptions()}, nil
}

func (s *server) CloseSession(_ context.Context, params sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.closeSession(params.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

// knownFolders returns where to look for stored sessions when the client names no folder.
func (s *server) knownFolders() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	here, _ := os.Getwd()
	folders := map[string]bool{here: true}
	for _, open := range s.sessions {
		folders[open.folder] = true
	}
	return slices.Sorted(maps.Keys(folders))
}

// eachStored calls visit with each stored session of some folders, and an agent of its folder.
func (s *server) eachStored(folders []string, visit func(*agent.Agent, sdk.SessionInfo) error) (err error) {
	for _, folder := range folders {
		a := agent.New(agent.Options{Root: folder, Getenv: s.options.Getenv})
		summaries, failed := a.Sessions()
		for _, summary := range summaries {
			title, _ := ui.OneLine(summary.Title, ui.MaxTitle)
			updated := summary.Updated.UTC().Format(time.RFC3339)
			failed = errors.Join(failed, visit(a, sdk.SessionInfo{SessionId: sdk.SessionId(summary.ID), Cwd: folder, Title: &title, UpdatedAt: &updated}))
		}
		a.Close()
		err = errors.Join(err, failed)
	}
	return failure(err)
}

func (s *server) ListSessions(_ context.Context, params sdk.ListSessionsRequest) (reply sdk.ListSessionsResponse, err error) {
	folders := s.knownFolders()
	if params.Cwd != nil {
		folders = []string{*params.Cwd}
	}
	err = s.eachStored(folders, func(_ *agent.Agent, info sdk.SessionInfo) error {
		reply.Sessions = append(reply.Sessions, info)
		return nil
	})
	return reply, err
}

func (s *server) DeleteSession(_ context.Context, params sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	folders := s.knownFolders() // while the session is open, its folder is among them
	s.closeSession(params.SessionId)
	return sdk.DeleteSessionResponse{}, s.eachStored(folders, func(a *agent.Agent, info sdk.SessionInfo) error {
		if info.SessionId != params.SessionId {
			return nil
		}
		return a.DeleteSession(string(info.SessionId))
	})
}

func (s *server) Prompt(ctx context.Context, params sdk.PromptRequest) (sdk.PromptResponse, error) {
	open, err := s.session(params.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	stop, err := open.prompt(ctx, params.Prompt)
	return sdk.PromptResponse{StopReason: stop}, err
}

// Cancel also ends the session's background commands. The SDK has cancelled the prompt's context already.
func (s *server) Cancel(_ context.Context, params sdk.CancelNotification) error {
	if open, err := s.session(params.SessionId); err == nil {
		// This handler must not wait. The turn may ask the client for a file as it ends, and the SDK holds replies back until the handler returns.
		open.background.Go(open.Cancel())
	}
	return nil
}

func (s *server) SetSessionMode(_ context.Context, params sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := s.setOption(params.SessionId, modeOption, string(params.ModeId))
	return sdk.SetSessionModeResponse{}, err
}

func (s *server) SetSessionConfigOption(_ context.Context, params sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	if params.ValueId == nil {
		return sdk.SetSessionConfigOptionResponse{}, invalid("no option is a switch; they are mode and model")
	}
	options, err := s.setOption(params.ValueId.SessionId, params.ValueId.ConfigId, string(params.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: options}, err
}

func (s *server) setOption(id sdk.SessionId, option sdk.SessionConfigId, value string) ([]sdk.SessionConfigOption, error) {
	open, err := s.session(id)
	switch {
	case err != nil:
		return nil, err
	case value == "":
		err = errors.New("the value is empty")
	case option == modeOption:
		err = open.SetMode(value)
	case option != modelOption:
		err = errors.New("there is no such option; they are mode and model")
	case value != automaticModel:
		err = open.SetModel(value)
	}
	if err != nil {
		return nil, invalid(err.Error())
	}
	return open.configOptions(), nil
}
