//go:build unix

package workspace

import "path/filepath"

// locate returns a name as an absolute path, and that path in its one spelling.
func (w *Workspace) locate(name string) (absolute, canonical string, err error) {
	if !filepath.IsAbs(name) {
		// Not filepath.Join: "link/.." means the parent of the link's target.
		name = w.Root() + "/" + name
	}
	return name, Canonical(name), nil
}

func evalLinks(path string) (string, error) { return filepath.EvalSymlinks(path) }
