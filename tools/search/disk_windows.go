package search

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A folder is a directory that is being walked.
type folder struct {
	path   string
	listed map[string]fs.DirEntry // a listing carries each entry's times
}

func openFolder(path string) (folder, error) { return folder{path: path}, nil }

func (d *folder) close() {}

func (d *folder) entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(d.path)
	d.listed = make(map[string]fs.DirEntry, len(entries))
	for _, entry := range entries {
		d.listed[entry.Name()] = entry
	}
	return entries, err
}

// kindOf tells apart what Go calls irregular: a junction is a link, and what
// lies in a cloud folder is an ordinary file or folder.
func (d *folder) kindOf(entry fs.DirEntry) fs.FileMode {
	if entry.Type()&fs.ModeIrregular != 0 {
		if _, err := os.Readlink(filepath.Join(d.path, entry.Name())); err == nil {
			return fs.ModeSymlink
		}
	}
	return entry.Type() &^ fs.ModeIrregular
}

func (d *folder) stamp() (stamp, error) { return stamp{}, nil }

func (d *folder) stampOf(n *node) (stamp, error) {
	if entry, ok := d.listed[n.name]; ok {
		return stampOf(entry.Info())
	}
	return stampOf(os.Lstat(n.path))
}

func stampOf(info fs.FileInfo, err error) (stamp, error) {
	if err != nil {
		return stamp{}, err
	}
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano(), perm: info.Mode().Perm()}, nil
}

type diskFile = *os.File

func openFile(path string) (diskFile, stamp, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, stamp{}, err
	}
	current, err := stampOf(f.Stat())
	if err != nil {
		f.Close()
	}
	return f, current, err
}

// hasStamp is false, since a stamp can be had here only by opening the folder.
func hasStamp(string, stamp) bool { return false }
