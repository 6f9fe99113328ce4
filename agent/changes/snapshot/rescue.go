package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"
	"io/fs"
	"os"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/tools/workspace"
)

// While a command runs, the spool ends with a catalog, the catalog's offset (8 bytes), and this, which has the format's version.
const catalogEnd = "patchpal-copies-1"

// A catalog says whose copies a spool holds, so that another process can use them if this one is killed.
type catalog struct {
	Note  []byte
	Files []catalogFile
}

type catalogFile struct {
	Path, ID     string
	Mode         fs.FileMode
	Offset, Size int64
}

// Protect lets Rescue find the copies and a note, until Unprotect or the next update. A full disk is an error.
func (s *Snapshot) Protect(note []byte) error {
	var out bytes.Buffer
	if err := gob.NewEncoder(&out).Encode(catalog{note, s.copied}); err != nil {
		return err
	}
	return s.copies.setEnding(append(binary.LittleEndian.AppendUint64(out.Bytes(), uint64(s.copies.size)), catalogEnd...))
}

// Unprotect says that no command is running.
func (s *Snapshot) Unprotect() error { return s.copies.setEnding(nil) }

// Rescue reads the file of copies that a killed process has left. It returns the note of Protect, or nil if no command
// was running, and calls visit with each copy. What git could give back was not copied, and is still in git.
func Rescue(file *os.File, visit func(workspace.File)) (note []byte) {
	ending := make([]byte, 8+len(catalogEnd))
	end, err := file.Seek(-int64(len(ending)), io.SeekEnd)
	if err == nil {
		_, err = io.ReadFull(file, ending)
	}
	var found catalog
	start := int64(binary.LittleEndian.Uint64(ending))
	if err != nil || string(ending[8:]) != catalogEnd || gob.NewDecoder(io.NewSectionReader(file, start, end-start)).Decode(&found) != nil {
		return nil
	}
	copies := spool{file: file}
	for _, f := range found.Files {
		if f.Size < 0 || f.Size > start {
			continue
		}
		// After a power cut, the disk may have the catalog and not the copy.
		if data, err := copies.read(content{offset: f.Offset, size: f.Size}); err == nil && git.BlobID(data, f.ID) == f.ID {
			copied := workspace.File{Location: workspace.Location{Path: f.Path}, Exists: true, Mode: f.Mode}
			copied.Text, copied.Encoding = workspace.Decode(string(data))
			visit(copied)
		}
	}
	return found.Note
}
