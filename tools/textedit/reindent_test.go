package textedit

import "testing"

func TestLinesThatComeBackFollowTheirReindentedBlock(t *testing.T) {
	for name, c := range map[string]struct{ base, mine, theirs, want string }{
		"wrapped in an if": {
			"f:\n  a\n  B\n  c\n  e\n  r\n", "f:\n  a\n  b\n  c\n  if d:\n    d\n  e\n  r\n",
			"f:\n  if x:\n    a\n    B\n    c\n    e\n  r\n", "f:\n  if x:\n    a\n    b\n    c\n    if d:\n      d\n    e\n  r\n",
		},
		"only that line wrapped":   {"f:\n  a\n  B\n  c\n", "f:\n  a\n  b\n  c\n", "f:\n  a\n  if x:\n    B\n  c\n", "f:\n  a\n  if x:\n    b\n  c\n"},
		"unwrapped":                {"if x:\n  a\n  B\n  c\n", "if x:\n  a\n  b\n  c\n", "a\nB\nc\n", "a\nb\nc\n"},
		"made a method":            {"a\nc\n", "a\nb\nc\n", "class K:\n  a\n  c\n", "class K:\n  a\n  b\n  c\n"},
		"tabs for spaces":          {"f:\n  a\n  B\n", "f:\n  a\n  if b:\n    b\n", "f:\n\ta\n\tB\n", "f:\n\ta\n\tif b:\n\t\tb\n"},
		"spaces for tabs, CRLF":    {"f:\r\n\ta\r\n\tB\r\n", "f:\r\n\ta\r\n\tif b:\r\n\t\tb\r\n", "f:\r\n  a\r\n  B\r\n", "f:\r\n  a\r\n  if b:\r\n    b\r\n"},
		"a wrong indent put right": {"f:\n    a\n  B\n    c\n", "f:\n    a\n    b\n    c\n", "f:\n    a\n    B\n    c\n", "f:\n    a\n    b\n    c\n"},
	} {
		if got, conflicts, err := MergeFavoring(c.base, c.mine, c.theirs); got != c.want || conflicts != nil || err != nil {
			t.Errorf("%s: got %q with conflicts %v and error %v, want %q", name, got, conflicts, err, c.want)
		}
	}
}
