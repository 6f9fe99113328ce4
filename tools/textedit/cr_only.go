package textedit

import "strings"

// OnlyCR reports whether the lines of text end in CR alone, as on the classic
// Mac. In a text that has an LF, a lone CR is a character, as it is to git.
func OnlyCR(text string) bool { return !strings.Contains(text, "\n") && strings.Contains(text, "\r") }

// WithLF puts LF for each CR of a text that is OnlyCR. Offsets stay as they are.
func WithLF(text string) string {
	if OnlyCR(text) {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

// WithCR ends each line in CR alone.
func WithCR(text string) string { return withEndings(text, "\r") }

// BothWithLF is WithLF for two texts to compare, unless that would hide a difference.
func BothWithLF(a, b string) (string, string) {
	if strings.Contains(a, "\n") || strings.Contains(b, "\n") {
		return a, b
	}
	return WithLF(a), WithLF(b)
}

func hasLoneCR(text string) bool { return strings.Count(text, "\r") > strings.Count(text, "\r\n") }

// mergeWithLF is Merge where a text is OnlyCR, and none has a CR as a character.
// An editor may have converted the others.
func mergeWithLF(base, mine, theirs string) (merged string, applies bool, err error) {
	b, m, t := WithLF(base), WithLF(mine), WithLF(theirs)
	if !OnlyCR(base) && !OnlyCR(mine) && !OnlyCR(theirs) || hasLoneCR(b) || hasLoneCR(m) || hasLoneCR(t) {
		return "", false, nil
	}
	if merged, err = Merge(b, m, t); OnlyCR(theirs) || OnlyCR(mine) && !strings.Contains(theirs, "\n") {
		merged = WithCR(merged)
	}
	return merged, true, err
}
