//go:build unix

package tests

import (
	"bytes"
	bin "encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

type rewound struct{ Text, Prompt, Branch string }

func (ed *editor) rewind(args object) (reply rewound) {
	ed.t.Helper()
	ed.Must(ed.Command("patchpal.rewind", args, &reply))
	return reply
}

var threeTurns = []llmtest.Step{edit("f", "1", "one"), done, shell("echo 6 >>f; echo n >new"), done, edit("f", "6", "six"), done, done, done}

func afterThreeTurns(t *testing.T) *editor {
	ed := startIn(t, "yolo", files{"f": five}, threeTurns...)
	for _, prompt := range []string{"first prompt", "second prompt", "/permissions", "third prompt"} {
		ed.Prompt(prompt).Done()
	}
	return ed
}

func TestRewindGoesBackInFilesAndConversationAndKeepsTheBranch(t *testing.T) {
	ed := afterThreeTurns(t)
	after, second := ed.tree(), ed.Events("user")[1]
	ed.Forget()
	reply := ed.rewind(object{"turn": second.Turn})
	equal(t, "the prompt", reply.Prompt+"|"+ed.Events("draft")[0].Text, "second prompt|second prompt")
	equal(t, "prompts in the chat", len(ed.Events("user")), 1)
	ed.wantTree(files{"f": "one\n2\n3\n4\n5\n"})

	ed = ed.restart(yolo)
	ed.Run(object{"prompt": "second try", "session": second.Session}).Done()
	equal(t, "its number", ed.Events("user")[1].Turn, 2)
	contains(t, ed.told(), "first prompt")
	lacks(t, ed.told(), "second prompt", "third prompt")
	ed.Run(object{"prompt": "back again", "session": reply.Branch}).Done()
	contains(t, ed.told(), "first prompt", "second prompt", "third prompt")
	ed.redo()
	ed.wantTree(after)
}

func TestRewindOfOnlyOnePart(t *testing.T) {
	ed := afterThreeTurns(t)
	after := ed.tree()
	ed.rewind(object{"turns": 1, "only": "conversation"})
	ed.wantTree(after)
	ed.rewind(object{"turns": 1, "only": "files"}) // the second turn, and so also the third that stood on it
	ed.wantTree(files{"f": "one\n2\n3\n4\n5\n"})
	ed.Prompt("and now?").Done()
	contains(t, ed.told(), "second prompt", "asked for a rewind")
	lacks(t, ed.told(), "third prompt")
}

func TestARewindThatWouldLoseWorkChangesNothing(t *testing.T) {
	ed := afterThreeTurns(t)
	ed.Replace("f", "one", "mine")
	fails(t, ed.Command("patchpal.rewind", object{"turns": 4}, nil), "has 3 turns")
	fails(t, ed.Command("patchpal.rewind", object{"turns": 0}, nil), "has 3 turns")
	fails(t, ed.Command("patchpal.rewind", object{"only": "both"}, nil), `not "both"`)
	equal(t, "force is offered", canForce(ed.Command("patchpal.rewind", object{"turns": 3}, nil)), true)
	ed.wantText("f", "mine\n2\n3\n4\n5\nsix\n")
	equal(t, "conversations", len(ed.sessions(object{}).Sessions), 1)
	ed.rewind(object{"turns": 3, "force": true})
	ed.wantText("f", five)
	ed.redo()
	ed.wantText("f", "mine\n2\n3\n4\n5\nsix\n")
}

func TestRewindInTheTerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done, done)
	p.succeeds("run", "--yolo", "first prompt")
	p.succeeds("run", "--yolo", "--continue", "second prompt")
	contains(t, p.succeeds("run", "--continue", "/rewind 1").stdout, "Went back 1 turn", "second prompt")
	p.wantTree(files{"f": "one\n2\n3\n4\n5\n"})
	p.succeeds("run", "--continue", "and now?")
	lacks(t, p.told(), "second prompt")
	equal(t, "conversations", strings.Count(p.succeeds("sessions").stdout, "first prompt"), 2)
}

// Version 0.1.0 wrote testdata/format1 in two turns, in a folder whose path was "/tmp/ppp…", 200 bytes long. Never write it anew.
func TestWhatTheFirstVersionStoredIsUndoneRedoneAndRewound(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, done)
	recordedRoot := "/tmp/" + strings.Repeat("p", 195)
	p.root = filepath.Join(p.root, strings.Repeat("p", len(recordedRoot)-len(p.root)-1))
	after := files{"f": "one\n2\n3\n4\nfive\n", "sub/new": "new\n", "made": ""}
	for name, text := range after {
		p.write(name, text)
	}
	p.succeeds("run", "so that the project has a state folder")
	state, _ := filepath.Glob(filepath.Join(p.home, "state", "patchpal", "projects", "p*-*"))
	stored, _ := filepath.Glob("testdata/format1/*/*")
	for _, path := range stored {
		data, err := os.ReadFile(path)
		must(t, err)
		data = bytes.ReplaceAll(data, []byte(recordedRoot), []byte(p.root))
		for _, frames, _ := bytes.Cut(data, []byte("\n")); strings.HasSuffix(path, ".turn") && len(frames) > 0; {
			end := 12 + bin.LittleEndian.Uint64(frames)
			bin.LittleEndian.PutUint32(frames[8:], crc32.ChecksumIEEE(frames[12:end]))
			frames = frames[end:]
		}
		p.write(filepath.Join(state[0], strings.TrimPrefix(path, "testdata/format1/")), string(data))
	}

	contains(t, p.succeeds("undo").stdout, "what its commands changed stays")
	p.wantTree(files{"f": "one\n2\n3\n4\n5\n", "gone": "old\r\n", "made": ""})
	p.succeeds("undo")
	p.wantTree(files{"f": five, "gone": "old\r\n", "made": ""})
	p.succeeds("redo")
	p.succeeds("redo")
	p.wantTree(after)

	ed := p.open(fake.Ours, nil)
	session := strings.TrimSuffix(filepath.Base(stored[len(stored)-1]), ".jsonl")
	fails(t, ed.Command("patchpal.rewind", object{"session": session}, nil), "an earlier version")
	equal(t, "the prompt", ed.rewind(object{"session": session, "only": "conversation"}).Prompt, "second")
	ed.Prompt("go on").Done()
	contains(t, p.told(), "first")
}
