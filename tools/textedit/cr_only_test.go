package textedit

import "testing"

func TestLinesThatEndInCRMerge(t *testing.T) {
	for _, c := range []struct{ name, base, mine, theirs, want string }{
		{"all in CR", "a\rb\rc\r", "A\rb\rc\r", "a\rb\rC\r", "A\rb\rC\r"},
		{"an editor converted it", "a\rb\rc\r", "A\rb\rc\r", "a\r\nb\r\nC\r\n", "A\r\nb\r\nC\r\n"},
		{"the converted buffer was dropped", "a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\rb\rC\r", "A\rb\rC\r"},
		{"only mine has line ends", "a", "new\ra", "A", "new\rA"},
		{"beside an LF, a CR is a character", "a\rb\n\nc\n", "a\rb\n\nC\n", "A\rb\n\nc\n", "A\rb\n\nC\n"},
	} {
		if got, err := Merge(c.base, c.mine, c.theirs); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
