package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/host"
)

type initializeParams struct {
	ProcessID             int
	ClientInfo            struct{ Name string }
	RootURI               string
	RootPath              string
	WorkspaceFolders      []documents.Folder
	InitializationOptions json.RawMessage
	Capabilities          capabilities
}

func (s *server) initialize(data []byte) (any, error) {
	var params initializeParams
	// A value of the wrong type, such as Lua's [] for {}, only leaves its field unset.
	if err := json.Unmarshal(data, &params); err != nil {
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); !mistyped {
			return nil, invalid("bad parameters: %v", err)
		}
	}
	s.client = describeClient(params.ClientInfo.Name, s.options.Getenv("NVIM") != "", params.Capabilities)
	s.documents = documents.New(s.files, s.client.positions, s.didChangeText)
	switch {
	case len(params.WorkspaceFolders) > 0:
	case params.RootURI != "":
		params.WorkspaceFolders = []documents.Folder{{URI: params.RootURI}}
	case params.RootPath != "":
		params.WorkspaceFolders = []documents.Folder{{URI: uri.File(params.RootPath).String()}}
	}
	s.files.SetRoots(s.documents.ChangeFolders(params.WorkspaceFolders, nil))
	s.host = host.New(host.Client{
		Call: s.call, Notify: s.notify, Documents: s.documents,
		Extended: s.client.extended, Progress: s.client.progress, TakesFocus: s.client.editing.TakesFocus,
	}, s.publishReview)
	s.agent = agent.New(agent.Options{
		Workspace: s.files, Host: s.host, Applier: s.newApplier(), OnReview: s.reviewChanged, Flags: s.options.Flags, Getenv: s.options.Getenv,
		Editor: s.client.mergeSettings(params.InitializationOptions, false), LanguageServers: s.languageServers(),
	})
	s.workers.Go(func() { s.host.Events.Run(s.life) })
	// A process that cannot be seen now is on another machine, or outside a container.
	if params.ProcessID > 0 && isRunning(params.ProcessID) {
		s.workers.Go(func() { s.endWith(params.ProcessID) })
	}

	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "patchpal-lsp", Version: protocol.NewOptional(s.options.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: s.client.positions.Encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
			},
			CodeActionProvider:      protocol.Boolean(true),
			DocumentSymbolProvider:  protocol.Boolean(true),
			WorkspaceSymbolProvider: protocol.Boolean(true),
			ExecuteCommandProvider:  protocol.ExecuteCommandOptions{Commands: slices.Sorted(maps.Keys(s.commands()))},
			Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
				Supported: new(true), ChangeNotifications: protocol.Boolean(true),
			}},
			Experimental: protocol.LSPAny(`{"patchpal":{"version":1}}`),
		},
	}, nil
}

// endWith ends the server once the editor is gone, whoever else holds its input open.
func (s *server) endWith(editor int) {
	for isRunning(editor) {
		select {
		case <-time.After(time.Second):
		case <-s.life.Done():
			return
		}
	}
	s.end(nil)
}

func (s *server) initialized(struct{}) {
	s.agent.Current().EmitStatus()
	s.workers.Go(s.followReview)
}

// didSave tells the record too, so that the user's save is not taken for the work of a running command.
func (s *server) didSave(params struct{ TextDocument documents.ID }) {
	s.documents.DidSave(params)
	s.agent.Changes.Saved(s.documents.Path(params.TextDocument.URI))
}

func (s *server) shutdown(ctx context.Context, _ []byte) (any, error) {
	s.shutDown = true
	detach(ctx)
	s.agent.Close()
	return nil, nil
}

func (s *server) didChangeConfiguration(params struct{ Settings json.RawMessage }) {
	s.agent.Project.SetEditorSettings(s.client.mergeSettings(params.Settings, true))
	s.agent.Current().EmitStatus()
}

func (s *server) didChangeFolders(params struct {
	Event struct{ Added, Removed []documents.Folder }
}) {
	s.files.SetRoots(s.documents.ChangeFolders(params.Event.Added, params.Event.Removed))
	s.agent.Project.Reload()
}
