package store

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/workspace"
)

func file(name, text string) workspace.File {
	return workspace.File{Location: workspace.Location{Path: "/p/" + name, Name: name}, Text: text, Exists: true, Mode: 0o644}
}

func edit(name string) workspace.Change { return file(name, "old\n").Rewrite("new\n") }

func step(changes ...workspace.Change) Step { return Step{Time: 1, Changes: changes} }

func editTurn(t failer, p *Project, session string, changes ...workspace.Change) string {
	c := p.NewCheckpoint(session, Label{})
	defer c.Close()
	ok(t, c.Add(step(changes...)))
	return c.journal.path
}

func changesOf(e *Entry) (changes []workspace.Change) {
	for _, step := range e.Steps {
		changes = append(changes, step.Changes...)
	}
	return changes
}

func lastEntry(p *Project, session string) (*Entry, error) {
	files, err := p.Entries()
	for _, file := range slices.Backward(files) {
		if session == "" || file.Session == session {
			return p.ReadEntry(file, Everything)
		}
	}
	return &Entry{}, err
}

func lastTurn(t failer, p *Project, session string, want ...workspace.Change) *Entry {
	t.Helper()
	entry, err := lastEntry(p, session)
	ok(t, err)
	if !slices.Equal(changesOf(entry), want) {
		t.Fatalf("last entry = %+v, want %+v", entry, want)
	}
	return entry
}

func remove(t failer, p *Project, e *Entry) { ok(t, p.ReplaceEntry(&Entry{EntryFile: e.EntryFile})) }

func TestEntriesAreListedInOrderAndAnEmptyOneIsNotKept(t *testing.T) {
	p := newProject(t)
	editTurn(t, p, "mine", edit("a"))
	editTurn(t, p, "mine", edit("b"))
	editTurn(t, p, "../other", edit("c"))
	refused := p.NewCheckpoint("mine", Label{})
	ok(t, refused.Add(step(edit("d"))))
	ok(t, refused.Amend(nil))
	refused.Close()

	remove(t, p, lastTurn(t, p, "mine", edit("b")))
	other := lastTurn(t, p, "", edit("c"))
	equal(t, other.Session, "../other")
	remove(t, p, other)
	remove(t, p, lastTurn(t, p, "", edit("a")))
	lastTurn(t, p, "")
}

func TestAnEntryIsReadInParts(t *testing.T) {
	p, label := newProject(t), Label{Kind: Undone, Turn: 7, Prompt: "fix it", Batch: 9}
	c := p.NewCheckpoint("s", label)
	steps := []Step{
		{Time: 1, Heads: map[string]string{"/p": "abc"}, Changes: []workspace.Change{edit("a")}},
		{Time: 2, Command: true, Ignored: true, Changes: []workspace.Change{edit("a").Reverse()}},
		{Time: 3, Command: true, Unsure: true, Branch: "rewrote", Lost: []string{"big"}, Changes: []workspace.Change{edit("a").Reverse()}},
	}
	for _, s := range steps {
		ok(t, c.Add(s))
	}
	c.Close()
	for part, want := range map[Part][]Step{Everything: steps, WithoutIgnored: {steps[0], steps[2]}, LabelOnly: nil} {
		entry, err := p.ReadEntry(c.File(), part)
		ok(t, err)
		equal(t, entry.Label, label)
		equal(t, entry.Steps, want)
	}
}

func TestALateStepJoinsItsEntryUnlessThatIsGone(t *testing.T) {
	p := newProject(t)
	c := p.NewCheckpoint("s", Label{Turn: 1})
	for _, name := range []string{"a", "a", "b"} {
		ok(t, c.Add(step(edit(name))))
		c.Close()
	}
	remove(t, p, lastTurn(t, p, "s", edit("a"), edit("a"), edit("b")))
	ok(t, c.Add(step(edit("c"))))
	c.Close()
	lastTurn(t, p, "s", edit("c"))
}

func TestALargeFileIsStoredOnceATurn(t *testing.T) {
	p := newProject(t)
	c := p.NewCheckpoint("s", Label{})
	now := file("big", strings.Repeat("0123456789abcde\n", 4<<16))
	var changes []workspace.Change
	for i := range 10 {
		change := now.Rewrite(now.Text[:i*400_000] + "edit" + now.Text[i*400_000+2:])
		ok(t, c.Add(step(change)))
		changes, now = append(changes, change), change.After
	}
	c.Close()
	if size := c.File().Size; size > 4<<20+2000 {
		t.Errorf("the checkpoint has %d bytes", size)
	}
	lastTurn(t, p, "s", changes...)
}

func TestADamagedCheckpointIsNeverApplied(t *testing.T) {
	p := newProject(t)
	path := editTurn(t, p, "s", edit("a"))
	put(t, path, strings.Replace(string(contents(t, path)), "old", "odd", 1))
	_, err := lastEntry(p, "s")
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
		c := p.NewCheckpoint("s", Label{})
		settled, latest := []workspace.Change{edit("first")}, []workspace.Change(nil)
		ok(t, c.Add(step(settled...)))
		atSize := map[int64][]workspace.Change{0: nil, c.journal.size: settled}
		ok(t, c.Add(step()))
		for _, batch := range rapid.SliceOfN(batches, 0, 6).Draw(t, "batches") {
			if rapid.Bool().Draw(t, "amend") {
				ok(t, c.Amend(batch))
			} else {
				ok(t, c.Add(step(batch...)))
				settled = slices.Concat(settled, latest)
			}
			latest = batch
			atSize[c.journal.size] = slices.Concat(settled, latest)
		}
		c.Close()
		lastTurn(t, p, "s", slices.Concat(settled, latest)...)

		cut := int64(rapid.Uint64().Draw(t, "cut") * 2654435761 % uint64(c.File().Size))
		ok(t, os.Truncate(p.entryPath(c.File().ID), cut))
		for cut > 0 && atSize[cut] == nil {
			cut--
		}
		lastTurn(t, p, "s", atSize[cut]...)
	})
}

// The input is tried as frames, and as one payload under a right checksum. What reads must survive being written again.
func TestLargeTextsAreStoredWholeAndChecked(t *testing.T) {
	large := strings.Repeat("line\n", maxCopiedText)
	changes := []workspace.Change{file("a", large).Rewrite(large + "more\n"), edit("b"), file("c", "").Rewrite("first\n" + large)}
	frame := slices.Concat(lastTexts{}.appendStep(nil, step(changes...))...)
	entry, sound := fromFrames(frame)
	equal(t, sound && slices.Equal(changesOf(entry), changes), true)

	frame[len(frame)/2]++
	_, sound = fromFrames(frame)
	equal(t, sound, false)
}

func FuzzCheckpoint(f *testing.F) {
	frame := slices.Concat(lastTexts{}.appendStep(nil, step(edit("a"), edit("a")))...)
	f.Add(frame)
	f.Add(frame[frameHead:])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, frames := range [][]byte{data, sealed(data)} {
			if entry, sound := fromFrames(frames); sound {
				again, sound := fromFrames(slices.Concat(lastTexts{}.appendStep(nil, step(changesOf(entry)...))...))
				equal(t, sound && slices.Equal(changesOf(again), changesOf(entry)), true)
			}
		}
	})
}

func fromFrames(frames []byte) (*Entry, bool) {
	entry := &Entry{}
	_, sound := entry.readFrames(io.NewSectionReader(bytes.NewReader(frames), 0, int64(len(frames))), Everything)
	return entry, sound
}

func sealed(payload []byte) []byte {
	frame := append(make([]byte, frameHead), payload...)
	seal(pieces{frame})
	return frame
}

func BenchmarkRecord(b *testing.B) {
	c := newProject(b).NewCheckpoint("s", Label{})
	defer c.Close()
	text := strings.Repeat("some text\n", 1000)
	edited := text[:5000] + "edit" + text[5000:]
	for i := 0; b.Loop(); i++ {
		ok(b, c.Add(step(file(fmt.Sprint(i), text).Rewrite(edited))))
	}
}
