package shell

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A sandbox hides the secrets that are there when it starts. One that the user
// makes or replaces during the run is readable, so its text is looked for in the output.

const (
	// quickRun is too short for someone to save a file and for a test to print it.
	quickRun = 250 * time.Millisecond
	// minSecretText keeps values such as "true" from counting.
	minSecretText = 8
	maxLateSecret = 1 << 20
)

// lateSecrets returns the withheld files in sight that have changed since a time.
func (f *fence) lateSecrets(since time.Time) (files []string) {
	for top, how := range f.swept {
		found, _ := f.sweep(context.Background(), top, how) // it was within the limits a moment ago
		for _, path := range found.withheld {
			if changed, _ := changeTime(path); slices.Contains(f.withheld, path) && changed.Before(since) {
				continue
			}
			_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
				if entry != nil && entry.Type().IsRegular() {
					files = append(files, path)
				}
				return nil
			})
		}
	}
	return files
}

// quotes reports whether text holds a line of a file, or a value that it assigns.
func quotes(text, file string) bool {
	if info, err := os.Stat(file); err != nil || info.Size() > maxLateSecret {
		return false
	}
	content, _ := os.ReadFile(file)
	var removals []string
	for line := range strings.Lines(string(content)) {
		for _, part := range []string{line, line[strings.IndexAny(line, "=:")+1:]} {
			if part = strings.Trim(part, " \t\r\n\"',"); len(part) >= minSecretText {
				removals = append(removals, part, "")
			}
		}
	}
	return len(strings.NewReplacer(removals...).Replace(text)) < len(text)
}

// exposed names the secrets that came after the start, and that the output quotes.
func (l *launch) exposed(o *output) string {
	if !l.confined() || time.Since(l.started) < quickRun {
		return ""
	}
	files := l.fence.lateSecrets(l.started)
	if len(files) == 0 {
		return ""
	}
	text := o.kept()
	return l.summary(slices.DeleteFunc(files, func(file string) bool { return !quotes(text, file) }))
}
