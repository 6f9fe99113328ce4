package store

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/workspace"
)

func file(name, text string) workspace.File {
	return workspace.File{Location: workspace.Location{Path: "/p/" + name, Name: name}, Text: text, Exists: true, Mode: 0o644}
}

func edit(name string) workspace.Change { return file(name, "old\n").Rewrite("new\n") }

func editTurn(t failer, p *Project, session string, changes ...workspace.Change) string {
	c := p.NewCheckpoint(session)
	defer c.Close()
	ok(t, c.Record(changes...))
	return c.journal.path
}

func lastTurn(t failer, p *Project, session string, want ...workspace.Change) *Turn {
	t.Helper()
	turn, err := p.LastTurn(session)
	ok(t, err)
	if (turn == nil) != (len(want) == 0) || turn != nil && !slices.Equal(turn.Changes, want) {
		t.Fatalf("last turn = %+v, want %+v", turn, want)
	}
	return turn
}

func TestUndoWalksBackThroughTurns(t *testing.T) {
	p := newProject(t)
	editTurn(t, p, "mine", edit("a"))
	editTurn(t, p, "mine", edit("b"))
	editTurn(t, p, "../other", edit("c"))
	refused := p.NewCheckpoint("mine")
	ok(t, refused.Record(edit("d")))
	ok(t, refused.Amend())
	refused.Close()

	ok(t, lastTurn(t, p, "mine", edit("b")).Done())
	other := lastTurn(t, p, "", edit("c"))
	equal(t, other.Session, "../other")
	ok(t, other.Done())
	ok(t, other.Keep(other.Changes)) // too late: it must not come back
	ok(t, lastTurn(t, p, "", edit("a")).Done())
	lastTurn(t, p, "")
}

func TestWhatCouldNotBeUndoneStays(t *testing.T) {
	for _, commandFirst := range []bool{true, false} {
		p := newProject(t)
		c := p.NewCheckpoint("s")
		if commandFirst {
			c.NoteCommand()
		}
		ok(t, c.Record(edit("a"), edit("b")))
		if !commandFirst {
			c.NoteCommand()
		}
		ok(t, c.Amend(edit("a"), edit("c")))
		c.Close()
		ok(t, lastTurn(t, p, "s", edit("a"), edit("c")).Keep([]workspace.Change{edit("c")}))
		equal(t, lastTurn(t, p, "s", edit("c")).RanCommands, true)
	}
}

func TestALargeFileIsStoredOnceATurn(t *testing.T) {
	p := newProject(t)
	c := p.NewCheckpoint("s")
	now := file("big", strings.Repeat("0123456789abcde\n", 4<<16))
	var changes []workspace.Change
	for i := range 10 {
		change := now.Rewrite(now.Text[:i*400_000] + "edit" + now.Text[i*400_000+2:])
		ok(t, c.Record(change))
		changes, now = append(changes, change), change.After
	}
	c.Close()
	if size := len(contents(t, c.journal.path)); size > 4<<20+2000 {
		t.Errorf("the checkpoint has %d bytes", size)
	}
	turn, err := p.LastTurn("s")
	ok(t, err)
	equal(t, slices.Equal(turn.Changes, changes), true)
}

func TestConcurrentRecordsAreAllKept(t *testing.T) {
	p := newProject(t)
	c := p.NewCheckpoint("s")
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			c.NoteCommand()
			if err := c.Record(edit(fmt.Sprint(i % 3))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	c.Close()
	turn, err := p.LastTurn("s")
	ok(t, err)
	equal(t, len(turn.Changes), 20)
}

func TestADamagedCheckpointIsNeverApplied(t *testing.T) {
	p := newProject(t)
	path := editTurn(t, p, "s", edit("a"))
	put(t, path, strings.Replace(string(contents(t, path)), "old", "odd", 1))
	_, err := p.LastTurn("s")
	equal(t, err, damaged(path))
}

// Any bytes come back as they were, and a cut file gives the turn as it was after some whole write.
func TestCheckpointsAreExactWhereverTheyAreCut(t *testing.T) {
	files := rapid.Custom(func(t *rapid.T) workspace.File {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "\xfc", "\r\n", "\x00", strings.Repeat("a", 70), strings.Repeat("é", 2100)}), 0, 5)
		f := file(rapid.SampledFrom([]string{"a", "b\xff\n"}).Draw(t, "name"), strings.Join(pieces.Draw(t, "text"), ""))
		f.Exists, f.Secret, f.Unsaved = rapid.Bool().Draw(t, "exists"), rapid.Bool().Draw(t, "secret"), rapid.Bool().Draw(t, "unsaved")
		f.Mode = fs.FileMode(rapid.IntRange(0, 0o777).Draw(t, "mode"))
		f.Encoding = rapid.SampledFrom([]workspace.Encoding{workspace.Plain, workspace.UTF16LE}).Draw(t, "encoding")
		return f
	})
	batches := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) workspace.Change {
		return workspace.Change{Before: files.Draw(t, "before"), After: files.Draw(t, "after")}
	}), 0, 3)
	base := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		ok(t, err)
		p := Open(dir, "/p")
		c := p.NewCheckpoint("s")
		settled, latest := []workspace.Change{edit("first")}, []workspace.Change(nil)
		ok(t, c.Record(settled...))
		atSize := map[int64][]workspace.Change{0: nil, c.journal.size: settled}
		ok(t, c.Record())
		for _, batch := range rapid.SliceOfN(batches, 0, 6).Draw(t, "batches") {
			if rapid.Bool().Draw(t, "amend") {
				ok(t, c.Amend(batch...))
			} else {
				ok(t, c.Record(batch...))
				settled = slices.Concat(settled, latest)
			}
			latest = batch
			atSize[c.journal.size] = slices.Concat(settled, latest)
		}
		c.Close()
		lastTurn(t, p, "s", slices.Concat(settled, latest)...)

		cut := int64(rapid.Uint64().Draw(t, "cut") * 2654435761 % uint64(c.journal.size))
		ok(t, os.Truncate(c.journal.path, cut))
		for cut > 0 && atSize[cut] == nil {
			cut--
		}
		lastTurn(t, p, "s", atSize[cut]...)
	})
}

// The input is tried as frames, and as one payload under a right checksum. What reads must survive being written again.
func FuzzCheckpoint(f *testing.F) {
	frame := lastTexts{}.appendFrame(nil, recordFrame, []workspace.Change{edit("a"), edit("a")})
	f.Add(frame)
	f.Add(frame[frameHead:])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, frames := range [][]byte{data, sealed(data)} {
			var turn, again Turn
			if turn.readFrames(frames) {
				equal(t, again.readFrames(lastTexts{}.appendFrame(nil, recordFrame, turn.Changes)), true)
				equal(t, slices.Equal(again.Changes, turn.Changes), true)
			}
		}
	})
}

func sealed(payload []byte) []byte {
	frame := append(make([]byte, frameHead), payload...)
	seal(frame)
	return frame
}

func BenchmarkRecord(b *testing.B) {
	c := newProject(b).NewCheckpoint("s")
	defer c.Close()
	text := strings.Repeat("some text\n", 1000)
	edited := text[:5000] + "edit" + text[5000:]
	for i := 0; b.Loop(); i++ {
		ok(b, c.Record(file(fmt.Sprint(i), text).Rewrite(edited)))
	}
}
