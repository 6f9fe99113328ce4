package store

import (
	"fmt"
	"os"
	"path/filepath"

	"patchpal-lsp/tools/workspace"
)

const backupFolder = "backups"

// Backup stores a plain copy of a file, and returns the copy's path. Files of the same name and content share one copy.
func (p *Project) Backup(path string) (backup string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	// The name is cut from the left, so that it keeps its extension and fits the file system's limit.
	name := []rune(filepath.Base(path))
	backup = filepath.Join(p.dir, backupFolder, fmt.Sprintf("%.12s-%s", workspace.Digest(string(data)), string(name[max(len(name)-50, 0):])))
	return backup, p.locked(func() error {
		if err := os.MkdirAll(filepath.Dir(backup), 0o700); err != nil {
			return err
		}
		return replace(backup, data)
	})
}
