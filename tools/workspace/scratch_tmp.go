package workspace

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// On Linux the sandbox has the writable part of the scratch folder as its /tmp. A model
// writes /tmp/x.py with one tool and runs it with another, so all of them must find that file.

// HasOwnTmp is whether the sandbox of this system can replace /tmp.
const HasOwnTmp = runtime.GOOS == "linux"

// IsWritable reports whether a canonical path lies in Dir.
func (s *Scratch) IsWritable(path string) bool {
	dir := s.existingDir()
	return dir != "" && WithinAny([]string{dir}, path)
}

// existingDir is Dir, but makes no folder. It is "" if there is none yet.
func (s *Scratch) existingDir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		return ""
	}
	return filepath.Join(s.dir, writablePart)
}

var nameInTmp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w./~])/tmp/([\w.+-]*\w)`) })

// NotePrompt makes the paths in /tmp that the user has typed mean the real /tmp. After
// "write the report to /tmp/report.md", the user looks for it there, and expects it to last.
func (s *Scratch) NotePrompt(text string) {
	if !strings.Contains(text, "/tmp/") {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, match := range nameInTmp().FindAllStringSubmatch(text, -1) {
		s.asked = append(s.asked, match[1])
	}
}

func (s *Scratch) wasAskedFor(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.asked, name)
}

// fromTmp returns the path in the scratch folder that a path in /tmp stands for, or else the path
// itself. What only the real /tmp has stays there. A name that neither has moves if evenNew is set.
func (s *Scratch) fromTmp(path string, evenNew bool) string {
	rest, inTmp := strings.CutPrefix(path, "/tmp/")
	top, _, _ := strings.Cut(rest, "/")
	if !HasOwnTmp || !inTmp || strings.Contains(rest, "..") || !evenNew && s.existingDir() == "" || s.wasAskedFor(top) {
		return path
	}
	dir, err := s.Dir()
	if err != nil {
		return path
	}
	_, notReal := os.Lstat("/tmp/" + top)
	_, notOurs := os.Lstat(filepath.Join(dir, top))
	// An empty file or a folder may be just the mount point for a part of the real /tmp.
	if info, err := os.Lstat(filepath.Join(dir, rest)); err == nil && info.Mode().IsRegular() && info.Size() > 0 || notReal != nil && (evenNew || notOurs == nil) {
		return filepath.Join(dir, rest)
	}
	return path
}

// LinkIntoTmp is for a line that runs outside the sandbox. It links each scratch file that
// the line mentions into the real /tmp, if the name is free, until unlink is called.
func (s *Scratch) LinkIntoTmp(line string) (unlink func()) {
	links := map[string]string{}
	if dir := s.existingDir(); HasOwnTmp && dir != "" && strings.Contains(line, "/tmp") {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			link, target := "/tmp/"+entry.Name(), filepath.Join(dir, entry.Name())
			if strings.Contains(line, entry.Name()) && os.Symlink(target, link) == nil {
				links[link] = target
			}
		}
	}
	return func() {
		for link, target := range links {
			if now, _ := os.Readlink(link); now == target {
				os.Remove(link)
			}
		}
	}
}
