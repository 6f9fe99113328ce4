package tools_test

import (
	"errors"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/documenttest"
	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// checkRead compares a result's text and footer, or the part of an error that follows "error: ".
func checkRead(t *testing.T, p *tooltest.Project, tool, args, want string) {
	t.Helper()
	result, err := p.Run(tool, args)
	if cause, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s %s: got %.100q, %v; want an error with %q", tool, args, result.Text, err, cause)
		}
	} else if got := result.Text + result.Footer; err != nil || got != want {
		t.Errorf("%s %s: got %.300q, %v; want %q", tool, args, got, err, want)
	}
}

func readTestPNG() string {
	var data strings.Builder
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2)))
	return data.String()
}

func TestReadText(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"abc": "a\nb\nc", "crlf": "\ufeffa\r\nb\r\n", "wide": workspace.UTF16LE.Encode("é\nz\n"), "empty": "", "typed": "old\n",
		"big": strings.Repeat("line\n", 120_000), "dir/a.svg": "<svg/>", "a.gz": "\x1f\x8b\x08\x00",
		"spec.docx": documenttest.DOCX(documenttest.Paragraph("One")+documenttest.Paragraph("Two"), nil), "bad.pptx": "PK\x03\x04\x00",
	})
	p.Type("typed", "new\nunsaved\n")
	page := ""
	for line := 20; line <= 2010; line += 10 {
		page += fmt.Sprint(strings.Repeat("line\n", 9), line, "│line\n")
	}
	for _, c := range [][3]string{
		{"read_file", `{"path":"abc"}`, "a\nb\nc"},
		{"read_file", `{"path":"abc","offset":2,"limit":1}`, "b\n1 more line follows; read on with offset 3 and limit 1."},
		{"read_file", `{"path":"abc","limit":1}`, "a\n2 more lines follow; read on with offset 2 and limit 2."},
		{"read_file", `{"path":"big","limit":1}`, "line\n119999 more lines follow; read on with offset 2 and limit 200."},
		{"read_file", `{"path":"abc","offset":2,"limit":2}`, "b\nc"},
		{"read_file", `{"path":"abc","offset":4}`, "error: abc ends at line 3"},
		{"read_file", `{"path":"abc","offset":-1}`, "error: negative"},
		{"read_file", `{"path":"abc","skip_bytes":5}`, "error: ends before skip_bytes 5"},
		{"read_file", `{"path":"crlf"}`, "a\r\nb\r\n"},
		{"read_file", `{"path":"empty"}`, "empty is empty."},
		{"read_file", `{"path":"typed"}`, "new\nunsaved\n"},
		{"read_file", `{"path":"big"}`, "error: offset and limit"},
		{"read_file", `{"path":"big","offset":120000}`, "120000│line\n"},
		{"read_file", `{"path":"big","offset":11}`, page + "[Output truncated after line 2010 of 120000. Read on with offset 2011.]"},
		{"read_file", `{"path":"dir/a.svg"}`, "<svg/>"},
		{"read_file", `{"path":"dir"}`, "a.svg\n"},
		{"read_lines", `{"path":"dir","start_line":1}`, "error: is a directory"},
		{"read_file", `{"path":"none"}`, "error: does not exist"},
		{"read_file", `{"path":"project/dir/a.svg"}`, "error: did you mean dir/a.svg?"},
		{"edit_file", `{"path":"src/abc","old_string":"a","new_string":"b"}`, "error: did you mean abc?"},
		{"grep", `{"pattern":"a","path":"src/abc"}`, "error: did you mean abc?"},
		{"read_file", `{"path":"src/none"}`, "error: does not exist; check the path"},
		{"read_file", `{"path":"a.gz"}`, "error: binary file (application/x-gzip, 4 bytes)"},
		{"read_file", `{"path":"spec.docx"}`, "One\n\nTwo\n"},
		{"read_file", `{"path":"spec.docx","offset":3}`, "Two\n"},
		{"read_file", `{"path":"bad.pptx"}`, "error: bad.pptx is damaged"},
		{"read_lines", `{"path":"abc","start_line":1,"end_line":2}`, "1\ta\n2\tb\n1 more line follows; read on with start_line 3 and end_line 3."},
		{"read_lines", `{"path":"abc","start_line":3,"end_line":99}`, "3\tc"},
		{"read_lines", `{"path":"abc","start_line":3,"end_line":2}`, "error: comes before"},
		{"read_lines", `{"path":"wide","start_line":1,"end_line":-1}`, "1\té\n2\tz\n"},
		{"read_lines", `{"path":"typed","start_line":2}`, "2\tunsaved\n"},
		{"read_lines", `{"path":"spec.docx","start_line":3}`, "3\tTwo\n"},
	} {
		checkRead(t, p, c[0], c[1], c[2])
	}
}

func TestReadAsksBeforeASecret(t *testing.T) {
	p := tooltest.New(t, map[string]string{".env": "KEY=1\n"})
	_, err := p.Run("read_lines", `{"path":".env","start_line":9}`)
	if wanted, ok := errors.AsType[*need.Need](err); !ok || !wanted.Secret {
		t.Errorf("got %v, want a need", err)
	}
}

func TestReadStreamsALargeFile(t *testing.T) {
	text := strings.Repeat(strings.Repeat("x", 9999)+"\n", 1700) + "é last"
	p := tooltest.New(t, map[string]string{"log": text, "wide": workspace.UTF16BE.Encode(text[len(text)/2:]), "blob": "\x00" + text, "a.png": readTestPNG() + text})
	checkRead(t, p, "read_lines", `{"path":"log","start_line":1701}`, "1701\té last")
	checkRead(t, p, "read_lines", `{"path":"wide","start_line":851}`, "851\té last")
	checkRead(t, p, "read_file", `{"path":"log"}`, "error: offset and limit")
	checkRead(t, p, "read_file", `{"path":"blob","limit":1}`, "error: binary")
	checkRead(t, p, "read_file", `{"path":"a.png"}`, "error: PATCHPAL_MAX_IMAGE_SIZE")
	p.Type("log", "typed over")
	checkRead(t, p, "read_file", `{"path":"log"}`, "typed over")
}

func TestReadImage(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a.png": readTestPNG()})
	result, err := p.Run("read_file", `{"path":"a.png"}`)
	if err != nil || result.Text != "a.png: PNG image, 3×2" || len(result.Images) != 1 || string(result.Images[0].Data) != readTestPNG() {
		t.Errorf("got %+v, %v", result, err)
	}
	p.Env.Options.MaxImageSize = 10
	checkRead(t, p, "read_file", `{"path":"a.png"}`, "error: over the limit of 10")
	p.Env.Options.BlockImages = true
	if result, err = p.Run("read_file", `{"path":"a.png"}`); err != nil || len(result.Images) > 0 || !strings.Contains(result.Text, "block images") {
		t.Errorf("blocked: got %+v, %v", result, err)
	}
}

func TestOnlyAWholeReadRenewsWhatTheModelHasSeen(t *testing.T) {
	p := tooltest.New(t, nil)
	for _, step := range []struct {
		text, args string
		renews     bool
	}{
		{"first\n", `{"path":"f"}`, true},
		{"second\n", `{"path":"f","limit":1}`, false},
		{strings.Repeat("\n", tools.MaxResultLines+1), `{"path":"f"}`, false},
		{strings.Repeat("a\xff", tools.MaxResultBytes/3), `{"path":"f"}`, false},
		{strings.Repeat("\n", tools.MaxResultLines), `{"path":"f"}`, true},
		{"", `{"path":"f"}`, true},
	} {
		p.Write("f", step.text)
		if _, err := p.Run("read_file", step.args); err != nil {
			t.Fatal(err)
		}
		file, _ := p.Env.Files.Read("f")
		if seen, _ := p.Env.Seen.Whole(file); (seen.Text == step.text) != step.renews {
			t.Errorf("after %s of %.10q the model has seen %.10q", step.args, step.text, seen.Text)
		}
	}
}

// A model that reads on where it is told to gets every byte once.
func TestReadingOnGivesTheWholeFile(t *testing.T) {
	p := tooltest.New(t, nil)
	goesOn := regexp.MustCompile(`offset (\d+)(?: and skip_bytes (\d+))?`)
	proptest.Check(t, func(t *rapid.T) {
		text := "start"
		for range rapid.IntRange(0, 4).Draw(t, "pieces") {
			text += strings.Repeat(rapid.SampledFrom([]string{"a", "😀", "\xfc"}).Draw(t, "unit"), rapid.SampledFrom([]int{0, 1, 4096, 20_000, 51_195}).Draw(t, "count"))
			text += rapid.SampledFrom([]string{"", "\n", "\r\n"}).Draw(t, "end")
		}
		p.Write("f", text)
		got, limit := "", rapid.IntRange(0, 2).Draw(t, "limit")
		for at := []string{"", "1", ""}; at != nil; {
			skip, _ := strconv.Atoi(at[2])
			result, err := p.Run("read_file", fmt.Sprintf(`{"path":"f","offset":%s,"limit":%d,"skip_bytes":%d}`, at[1], limit, skip))
			if size := len(string([]rune(result.Text))); err != nil || size > tools.MaxResultBytes {
				t.Fatalf("at %v: %d bytes, %v", at, size, err)
			}
			got, at = got+result.Text, goesOn.FindStringSubmatch(result.Footer)
		}
		if got != text {
			t.Fatalf("read %d bytes of %d", len(got), len(text))
		}
	})
}

func BenchmarkRead10KB(b *testing.B) {
	p := tooltest.New(b, map[string]string{"src/a.go": strings.Repeat("\tx := compute(y) // a line of code here\n", 256)})
	for b.Loop() {
		if _, err := p.Run("read_file", `{"path":"src/a.go"}`); err != nil {
			b.Fatal(err)
		}
	}
}
