package mountplan

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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

// LeakedSecrets returns the secret files that came after the command's start, and that its output quotes.
func (p *Plan) LeakedSecrets(started time.Time, output func() string) []string {
	if time.Since(started) < quickRun {
		return nil
	}
	output = sync.OnceValue(output)
	return slices.DeleteFunc(p.lateSecrets(started), func(file string) bool { return !quotes(output(), file) })
}

// lateSecrets returns the secret files, in the folders that are mounted directly, that have changed since a time.
func (p *Plan) lateSecrets(since time.Time) (files []string) {
	for top, how := range p.scanned {
		for _, path := range p.rescan(top, how).hidden {
			if slices.Contains(p.hidden, path) && changeTime(path).Before(since) {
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
