package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxFileSize is the largest file, in bytes, that is held whole or edited.
const MaxFileSize = 256 << 20

// A File is a snapshot of what the user sees at one path.
type File struct {
	Location
	Text     string // without a byte order mark; UTF-16 is decoded
	Exists   bool
	Encoding Encoding
	Mode     fs.FileMode // permission bits; zero when there is no file on disk
	Unsaved  bool        // Text comes from a buffer that the disk lags behind
	Language string      // the editor's language id, if the file is open
	// CRAsLF marks a text whose lines really end in CR alone. See WithLF.
	CRAsLF bool
}

// Load returns a buffer's text if it has unsaved work, and the disk's if not.
// A missing file is no error. Load asks no permission: tools use a View.
func (w *Workspace) Load(at Location) (File, error) {
	file, err := readDisk(at)
	if err == nil {
		w.pull(file)
	}
	b, open := w.Buffer(at.Path)
	file.Language = b.Language
	if open && (w.dirty(b, file) || IsUntitled(at.Path)) {
		file.Text, file.Exists, file.Unsaved = b.Text, true, true
		return file, nil
	}
	if err == nil && !file.Exists {
		err = w.checkRoot(at.Path)
	}
	return file, err
}

// checkRoot reports that the workspace folder of a path is gone. Creating a file would bring it back.
func (w *Workspace) checkRoot(path string) error {
	for _, root := range w.Roots() {
		if _, within := Within(root, path); within && !isFolder(root) {
			return fmt.Errorf("the project folder %s was renamed or removed; ask the user to open the project where it is now", root)
		}
	}
	return nil
}

// LoadSaved returns a file as it is on disk, whatever its buffer holds.
func LoadSaved(at Location) (File, error) { return readDisk(at) }

func readDisk(at Location) (File, error) {
	file := File{Location: at}
	if IsUntitled(at.Path) {
		return file, nil
	}
	f, info, err := openRegular(at)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	defer f.Close()
	if info.Size() > MaxFileSize {
		return file, fmt.Errorf("%s is over %d MB, too large to edit; it can be read in parts", at.Name, MaxFileSize>>20)
	}
	data, err := ReadText(at.Path, int(info.Size()), io.LimitReader(f, 2*MaxFileSize)) // it may be growing
	if err != nil {
		return file, fmt.Errorf("%s: %w", at.Name, err)
	}
	file.Text, file.Encoding = Decode(data)
	file.Exists, file.Mode = true, info.Mode().Perm()
	return file, nil
}

// IsFile reports whether info is that of an ordinary file, which on Windows
// counts as irregular when it lies in a cloud folder.
func IsFile(info fs.FileInfo) bool { return info.Mode().Type()&^fs.ModeIrregular == 0 }

// openRegular refuses what a read could block on for ever, such as a FIFO.
func openRegular(at Location) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(at.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil, missing(at.Name)
	case err != nil:
		return nil, nil, fmt.Errorf("%s: %w", at.Name, errors.Unwrap(err))
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a directory; name a file in it", at.Name)
	case !IsFile(info):
		return nil, nil, fmt.Errorf("%s is not a regular file", at.Name)
	}
	f, err := os.Open(at.Path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", at.Name, errors.Unwrap(err))
	}
	return f, info, nil
}

// missing returns the error for a file or folder that does not exist. It wraps fs.ErrNotExist.
func missing(name string) error {
	return fmt.Errorf("%s: %w; check the path, which is relative to the workspace root", name, fs.ErrNotExist)
}
