package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The marks of what the user has kept or reverted are a header line, and then one mark a line.
const (
	reviewedFormat = "patchpal-reviewed"
	reviewedFile   = "reviewed"
)

// A Mark names a hunk, or all changes to a file, by the time of the step that made it and a digest.
type Mark struct {
	Time   int64
	Digest string // in hexadecimal
}

func (m Mark) String() string { return fmt.Sprintf("%d-%s", m.Time, m.Digest) }

// Reviewed returns the marks of the changes that the user has kept or reverted.
func (p *Project) Reviewed() (map[Mark]bool, error) {
	marks, path := map[Mark]bool{}, filepath.Join(p.dir, reviewedFile)
	if p.dir == "" {
		return marks, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = afterHeader(data, path, reviewedFormat)
	}
	for line := range bytes.Lines(data) {
		number, digest, _ := strings.Cut(strings.TrimSpace(string(line)), "-")
		if time, err := strconv.ParseInt(number, 10, 64); err == nil {
			marks[Mark{time, digest}] = true
		}
	}
	return marks, unlessMissing(err)
}

// MarkReviewed adds marks, and drops those of steps that are older than every checkpoint.
func (p *Project) MarkReviewed(added []Mark) error {
	return p.locked(func() error {
		marks, err := p.Reviewed()
		if err != nil {
			return err
		}
		var oldest int64
		if paths, _ := p.files(checkpointFolder, checkpointExtension); len(paths) > 0 {
			oldest, _ = splitTurnName(paths[0])
		}
		data := headerLine(reviewedFormat)
		for mark := range marks {
			if mark.Time > oldest-int64(day) { // a step's time is taken a moment before its checkpoint is named
				data = fmt.Appendln(data, mark)
			}
		}
		for _, mark := range added {
			data = fmt.Appendln(data, mark)
		}
		return replace(filepath.Join(p.dir, reviewedFile), data)
	})
}
