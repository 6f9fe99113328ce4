package document

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/documenttest"
)

// interpreted is true where the PDF engine is not compiled, and so not cached.
var interpreted bool

// checkText converts data. A want that starts with "error: " is part of the error.
func checkText(t *testing.T, name, data, cacheDir, want string) {
	t.Helper()
	got, err := Text(t.Context(), KindOf(name, data), data, cacheDir)
	if cause, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %.200q, %v; want an error with %q", name, got, err, cause)
		}
	} else if err != nil || got != want {
		t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, got, want)
	}
}

func TestPDF(t *testing.T) {
	cache := t.TempDir()
	manual := documenttest.PDF("", "Install it\nwith the command-\nline tool", "", "The end")
	want := "--- Page 1 of 3 ---\nInstall it\nwith the command-\nline tool\n" +
		"--- Page 2 of 3 ---\n[no text: a blank or scanned page]\n--- Page 3 of 3 ---\nThe end\n"
	recent = conversions{}
	checkText(t, "manual.pdf", manual, cache, want)
	if kept, _ := filepath.Glob(filepath.Join(cache, "pdfium/*/*")); len(kept) == 0 && !interpreted {
		t.Error("the compiled engine was not kept")
	}

	checkScripts(t, cache)
	checkStrikes(t, cache)

	digest := "<" + strings.Repeat("ab", 32) + ">"
	locked := "/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O" + digest + "/U" + digest + ">>"
	checkText(t, "locked.pdf", documenttest.PDF(locked, "secret"), cache, "error: needs a password")
	checkText(t, "scan.pdf", documenttest.PDF("", "", ""), cache, "error: scanned")
	checkText(t, "long.pdf", strings.Replace(manual, "/Count 3", "/Count 20001", 1), cache, "error: 20001 pages")
	checkText(t, "cut.pdf", manual[:60], cache, "error: damaged")

	unused := t.TempDir()
	checkText(t, "again.pdf", manual, unused, want)
	if entries, _ := os.ReadDir(unused); len(entries) > 0 {
		t.Error("the engine was started for a document that was converted already")
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Text(cancelled, PDF, documenttest.PDF("", "late"), cache); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled conversion gave %v", err)
	}
}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		name, head string
		want       Kind
	}{
		{"download", "%PDF-1.7\n", PDF},
		{"A.PDF", "junk\n%PDF-1.7\n", PDF},
		{"notes.md", "A file starts with %PDF-1.7", Other},
		{"pointer.pdf", "version git-lfs\noid sha256:00\n", Other},
		{"cars.txt", "BMW and others", Other},
		{"formats.txt", "GIF89a is the mark", Other},
		{"logo.svg", "<svg/>", Other},
		{"shot", "\x89PNG\r\n\x1a\n\x00", Image},
		{"broken.JPG", "\x00\x01", Image},
		{"download", documenttest.DOCX("", nil), Office},
		{"code.zip", documenttest.Zip(map[string]string{"main.go": ""}), Other},
	} {
		if got := KindOf(c.name, c.head); got != c.want {
			t.Errorf("KindOf(%q, %.20q) = %d, want %d", c.name, c.head, got, c.want)
		}
	}
}
