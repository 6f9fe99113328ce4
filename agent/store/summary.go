package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"
)

// titleLines is how far into a session its first prompt is looked for.
const titleLines = 500

// A Summary describes a stored session.
type Summary struct {
	ID, Title   string // Title is the one that the user gave, or else the first prompt, whole
	Updated     time.Time
	Interrupted bool // its last turn never ended, and no live process has it open
}

// Sessions lists the project's sessions, newest first. It reads only the ends of each.
func (p *Project) Sessions() ([]Summary, error) {
	paths, err := p.files(sessionFolder, sessionExtension)
	if err != nil {
		return nil, err
	}
	var summaries []Summary
	for _, path := range paths {
		summary, err := summarize(path)
		if err != nil {
			continue // pruned meanwhile, or no session of ours
		}
		if summary.Interrupted {
			summary.Interrupted = p.unheld(path, func() error { return nil }) == nil
		}
		summaries = append(summaries, summary)
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return b.Updated.Compare(a.Updated) })
	return summaries, nil
}

func summarize(path string) (Summary, error) {
	f, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{ID: sessionID(path), Updated: info.ModTime()}
	lines := bufio.NewReader(f)
	err = readHeader(lines, path, sessionFormat)
	if errors.Is(err, ErrNewer) {
		// Listed, so that continuing it is refused and does not fall on an older one.
		summary.Title = "(written by a newer patchpal-lsp)"
		return summary, nil
	}
	if err != nil {
		return Summary{}, err
	}
	if summary.Title = givenTitle(path); summary.Title == "" {
		summary.Title = firstPrompt(lines)
	}
	tail := make([]byte, min(info.Size(), int64(len(inTurnEnding))))
	_, err = f.ReadAt(tail, info.Size()-int64(len(tail)))
	summary.Interrupted = endsMidTurn(tail)
	return summary, err
}

func readHeader(lines *bufio.Reader, path, format string) error {
	first, _ := lines.ReadSlice('\n')
	_, err := afterHeader(first, path, format)
	return err
}

func firstPrompt(lines *bufio.Reader) string {
	for range titleLines {
		text, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var record struct{ Message struct{ Typed string } }
		if json.Unmarshal(text, &record) == nil && record.Message.Typed != "" {
			return record.Message.Typed
		}
	}
	return ""
}
