package search

import (
	"cmp"
	"fmt"
	"strings"
)

// An omission is the reason why a file is not part of a result.
type omission uint8

const (
	included   omission = iota
	irrelevant          // it is gone, or known to lack the text
	denied
	unreadable
	tooLarge
	special
	linked
	notText
)

// Skipped counts what a search left out, other than by ignore rules and globs.
type Skipped struct {
	Denied     int // secret, or under a deny rule
	Unreadable int // files and folders
	TooLarge   int
	Special    int // FIFOs, sockets and devices
	Links      int
	Binary     int
	// UnreadRules names an ignore file, or git's index, that was not read, and says why.
	UnreadRules string
}

func (s *Skipped) count(why omission) {
	switch why {
	case denied:
		s.Denied++
	case unreadable:
		s.Unreadable++
	case tooLarge:
		s.TooLarge++
	case special:
		s.Special++
	case linked:
		s.Links++
	case notText:
		s.Binary++
	}
}

// String returns one line for the model, or "" if nothing was left out.
func (s Skipped) String() string {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprint(n, " ", many))
		}
	}
	size := fmt.Sprintf(" over %d MB", maxHeld>>20)
	add(s.Denied, "secret or denied file", "secret or denied files")
	add(s.Unreadable, "unreadable file or folder", "unreadable files or folders")
	add(s.TooLarge, "file"+size, "files"+size)
	add(s.Special, "special file", "special files")
	add(s.Links, "symlink (give it as the path to follow it)", "symlinks (give one as the path to follow it)")
	add(s.Binary, "binary file", "binary files")
	line := ""
	if parts != nil {
		line = "Left out: " + strings.Join(parts, ", ") + "."
	}
	if s.UnreadRules != "" {
		line += " " + s.UnreadRules + ", so these are not quite the files that git would choose; check with git ls-files or git grep."
	}
	return strings.TrimSpace(line)
}

// Add adds the counts of another search.
func (s *Skipped) Add(other Skipped) {
	s.Denied += other.Denied
	s.Unreadable += other.Unreadable
	s.TooLarge += other.TooLarge
	s.Special += other.Special
	s.Links += other.Links
	s.Binary += other.Binary
	s.UnreadRules = cmp.Or(s.UnreadRules, other.UnreadRules)
}
