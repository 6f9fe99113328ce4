package textedit

import "testing"

func TestCutsKeepWholeLinesOrElseWholeCharacters(t *testing.T) {
	for _, c := range []struct {
		text         string
		lines, bytes int
		head, tail   string
	}{
		{"", 2, 9, "", ""},
		{"a\nb\nc\n", 9, 99, "a\nb\nc\n", "a\nb\nc\n"},
		{"a\nb\nc\n", 2, 99, "a\nb\n", "b\nc\n"},
		{"a\r\nb\r\nc", 9, 5, "a\r\n", "b\r\nc"},
		{"减减减", 9, 7, "减减", "减减"},
	} {
		if head, tail := Head(c.text, c.lines, c.bytes), Tail(c.text, c.lines, c.bytes); head != c.head || tail != c.tail {
			t.Errorf("%+v: got %q and %q", c, head, tail)
		}
	}
	if got := Abridge("减一二三加", 8); got != "减 […] 加" {
		t.Errorf("Abridge = %q", got)
	}
}
