package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
)

// A View is a tool's read-only access to the workspace. Where a read is not
// permitted yet, its methods return the *need.Need, and read nothing.
type View struct {
	ws      *Workspace
	permit  func(*need.Need) bool
	overlay map[string]File

	scratch      *Scratch // stands for /tmp, unless it is nil
	newInScratch bool
}

// View returns a view that reads what permit accepts. Walks call permit for
// each file, from many goroutines.
func (w *Workspace) View(permit func(*need.Need) bool) *View {
	return &View{ws: w, permit: permit}
}

// With returns a view in which Read and ReadOrNew find these files, by path, in place of the real ones.
func (v *View) With(overlay map[string]File) *View {
	with := *v
	with.overlay = overlay
	return &with
}

// WithScratch returns a view in which a path in /tmp leads to the scratch folder, as it does
// in the sandbox. It does so for the files that are there and, if evenNew is set, for new ones.
func (v *View) WithScratch(scratch *Scratch, evenNew bool) *View {
	with := *v
	with.scratch, with.newInScratch = scratch, evenNew
	return &with
}

func (v *View) redirect(name string) string {
	if v.scratch == nil || WithinAny(v.Roots(), name) {
		return name
	}
	return v.scratch.fromTmp(name, v.newInScratch)
}

// Root returns the folder that relative paths start from.
func (v *View) Root() string { return v.ws.Root() }

// Roots returns all workspace folders. There may be none.
func (v *View) Roots() []string { return v.ws.Roots() }

// Resolve locates a path without asking whether it may be read.
func (v *View) Resolve(name string) (Location, error) { return v.ws.Resolve(v.redirect(name)) }

// ResolveExact is Resolve for a path that a program will open byte for byte.
func (v *View) ResolveExact(name string) (Location, error) {
	return v.ws.ResolveExact(v.redirect(name))
}

// Describe locates a canonical path, without I/O.
func (v *View) Describe(path string) Location { return v.ws.Describe(path) }

// IsScript is Workspace.IsScript.
func (v *View) IsScript(path string) bool { return v.ws.IsScript(path) }

// Locate resolves a file or folder that is about to be read. "" is the root.
func (v *View) Locate(name string) (Location, error) {
	at, err := v.ws.Resolve(v.redirect(name))
	if err != nil {
		return at, err
	}
	if wanted := at.Need(need.Read); !v.permit(wanted) {
		return at, wanted
	}
	return at, nil
}

// MayRead reports whether the content at a canonical path may be shown to the
// model without asking. Searches skip the files for which it is false.
func (v *View) MayRead(path string) bool {
	at, _ := v.ws.place(path)
	return v.permit(at.Need(need.Read))
}

// Read returns a file that exists. For one that does not, the error wraps fs.ErrNotExist.
func (v *View) Read(name string) (File, error) {
	file, err := v.ReadOrNew(name)
	if err == nil && !file.Exists {
		err = v.Missing(file.Name)
	}
	return file, err
}

// Missing returns the error for a path that does not exist, and names the file that it may stand for.
// A model that guesses at the folder sends /tmp/config.py or project/config.py for config.py.
func (v *View) Missing(name string) error {
	parts := strings.Split(filepath.ToSlash(name), "/")
	for i := 1; i < len(parts); i++ {
		at, err := v.ws.Resolve(path.Join(parts[i:]...))
		if err != nil || at.Outside || !v.permit(at.Need(need.Read)) {
			continue
		}
		if info, err := os.Stat(at.Path); err == nil && IsFile(info) {
			return fmt.Errorf("%s: %w; did you mean %s? Paths are relative to the workspace root", name, fs.ErrNotExist, at.Name)
		}
	}
	return missing(name)
}

// ReadOrNew is Read for a file that need not exist.
func (v *View) ReadOrNew(name string) (File, error) {
	if strings.TrimSpace(name) == "" {
		return File{}, errors.New("the path is empty; name a file")
	}
	at, err := v.Locate(name)
	if err != nil {
		return File{}, err
	}
	if file, replaced := v.overlay[at.Path]; replaced {
		return file.WithLF(), nil
	}
	file, err := v.ws.Load(at)
	return file.WithLF(), err
}

// Open streams a file of any size: an unsaved buffer's text, or else the
// disk's bytes, undecoded. It also returns the size.
func (v *View) Open(name string) (io.ReadCloser, int64, error) {
	at, err := v.Locate(name)
	if err != nil {
		return nil, 0, err
	}
	if _, open := v.ws.Buffer(at.Path); open || v.ws.ask != nil {
		if file, err := v.ws.Load(at); err == nil && file.Unsaved {
			return io.NopCloser(strings.NewReader(file.Text)), int64(len(file.Text)), nil
		}
	}
	f, info, err := openRegular(at)
	if err != nil {
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// Unsaved returns the text of each buffer that the disk lags behind, by path.
// Some have no file yet. Check MayRead before showing one.
func (v *View) Unsaved() map[string]string {
	texts := map[string]string{}
	for _, b := range v.ws.Unsaved() {
		texts[b.Path] = textedit.WithLF(b.Text)
	}
	return texts
}

// OpenPaths returns the paths of the editor's open buffers, sorted.
func (v *View) OpenPaths() []string { return v.ws.OpenPaths() }
