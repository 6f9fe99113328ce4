// Package project joins a project's files, stored state and settings, and lays
// each session's own choices over those settings. It knows nothing of turns or models.
package project

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// A Project is what all sessions in one workspace share. It is safe for concurrent use.
type Project struct {
	Files  *workspace.Workspace
	Dirs   config.Dirs
	Getenv func(string) string
	// Defaults are the user's latest choices in any session. A new session starts from them.
	Defaults *Choices

	flags config.Flags // as given to the process

	mu       sync.Mutex
	editor   json.RawMessage
	store    *store.Project
	version  int                     // counts reloads, so that each session notices when its settings are out of date
	declined []string                // digests of the settings files that the user chose not to trust
	answers  map[config.Input]string // replaced whole, never changed
}

// New returns the project of a workspace. editor holds the settings that an editor sent, if any.
func New(files *workspace.Workspace, getenv func(string) string, flags config.Flags, editor json.RawMessage) *Project {
	p := &Project{Files: files, Dirs: config.Locate(getenv), Getenv: getenv, flags: flags, editor: editor}
	p.Defaults = &Choices{project: p, flags: flags}
	p.Reload()
	return p
}

// Reload makes every session read its settings again, the next time that it uses them.
func (p *Project) Reload() {
	state := store.Open(p.Dirs.State, p.Files.Root())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.store = state
	p.version++
}

// SetEditorSettings replaces the settings that the editor sent.
func (p *Project) SetEditorSettings(settings json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.editor = settings
	p.version++
}

func (p *Project) sources() (editor json.RawMessage, version int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.editor, p.version
}

// Store returns the state that is kept for the first workspace folder.
func (p *Project) Store() *store.Project {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.store
}

// Stores returns Store, and then the state of each folder above it in its repository, where
// the user may have run the agent too.
func (p *Project) Stores() (stores []*store.Project) {
	for _, folder := range slices.Backward(foldersDownTo(p.Files.Root())) {
		stores = append(stores, store.Open(p.Dirs.State, folder))
	}
	return stores
}

// foldersDownTo returns the folders from the top of dir's repository down to dir.
// Outside a repository it returns dir alone.
func foldersDownTo(dir string) []string {
	folders := []string{dir}
	for top := workspace.RepositoryOf(dir); top != "" && dir != top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		folders = slices.Insert(folders, 0, dir)
	}
	return folders
}
