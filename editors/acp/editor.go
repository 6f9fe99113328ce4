package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/tools/workspace"
)

const (
	// replyWait bounds the wait for a client to read or write a file.
	replyWait = 30 * time.Second
	// maxText is the largest file that goes through the client. With JSON's escapes it must fit in one message.
	maxText = 4 << 20
)

// editor returns the reads and writes that the client offers.
func (s *session) editor(offers sdk.FileSystemCapabilities) workspace.WholeTextEditor {
	editor := workspace.WholeTextEditor{MaxText: maxText, Backup: func(path string) (string, error) { return s.agent.Project.Store().Backup(path) }}
	if offers.ReadTextFile {
		editor.Read = s.readFile
	}
	if offers.WriteTextFile {
		editor.Write = s.writeFile
	}
	return editor
}

func (s *session) readFile(path string) (string, error) {
	ctx, cancel := context.WithTimeout(s.life, replyWait)
	defer cancel()
	reply, err := s.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: s.id, Path: s.clientPath(path)})
	return reply.Content, err
}

// writeFile waits for the reply even if the turn is cancelled, since the write may land.
func (s *session) writeFile(path, text string) error {
	s.events.Flush() // so that the call which writes is in the chat
	ctx, cancel := context.WithTimeout(s.life, replyWait)
	defer cancel()
	_, err := s.conn.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: s.id, Path: s.clientPath(path), Content: text})
	if ctx.Err() != nil {
		return fmt.Errorf("the editor did not answer, so the edit may or may not be there; %w", workspace.ErrUnsure)
	}
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return errors.New("the editor refused the edit: " + refusal.Message)
	}
	return nil // reading the file back tells whether it was written
}

// clientPath returns a path as the client knows it. Ours have no symlinks, and the session's folder may have.
func (s *session) clientPath(path string) string {
	if name, inside := workspace.Within(s.agent.Project.Files.Root(), path); inside {
		return filepath.Join(s.folder, name)
	}
	return path
}
