package search

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

// checkLines compares the prefilter, the filter and the automaton with package regexp.
func checkLines(t failer, source, text string) {
	re, err := regexp.Compile(withUnicodeWords(source))
	p, ours := compilePattern(Query{Pattern: source})
	if err != nil || ours != nil {
		return
	}
	text = withASCIIWords(source, text)
	var got, want []int
	at := 0
	for line := range strings.Lines(text) {
		content, ended := strings.CutSuffix(line, "\n")
		if ended && !p.namesCR {
			content = strings.TrimSuffix(content, "\r")
		}
		if re.MatchString(content) {
			want = append(want, at)
		}
		at += len(line)
	}
	if f := (filter{bits: filterBits([]byte(text), &testScratch)}); p.required.metBy(f.mayContain) {
		m := p.newMatcher()
		m.reset([]byte(text))
		for at := m.next(0); at >= 0; at = m.next(lineEnd(m.text, at)) {
			got = append(got, lineStart(m.text, at))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %.300q: lines at %.50v, want %.50v", source, text, got, want)
	}
}

// checkSpans compares the lines that matches across lines touch with those of package regexp.
func checkSpans(t failer, source, text string) {
	re, err := regexp.Compile("(?ms)" + withUnicodeWords(source))
	p, ours := compilePattern(Query{Pattern: source, Multiline: true})
	if err != nil || ours != nil {
		return
	}
	m := p.newFinder()
	seen := m.reset([]byte(withASCIIWords(source, text)))
	var got, want []int
	for at := m.next(0); at >= 0; at = m.next(lineEnd(seen, at)) {
		got = append(got, lineStart(seen, at))
	}
	for _, span := range re.FindAllIndex(seen, -1) {
		for at := lineStart(seen, span[0]); at < len(seen) && at <= max(span[0], span[1]-1); at = lineEnd(seen, at) {
			want = append(want, at)
		}
	}
	if want = slices.Compact(want); !slices.Equal(got, want) {
		t.Fatalf("%q across lines in %.300q: lines at %.50v, want %.50v", source, seen, got, want)
	}
}

// withASCIIWords replaces the other letters if the pattern has a word boundary, since package regexp knows only those of ASCII words.
func withASCIIWords(source, text string) string {
	if !strings.Contains(strings.ToLower(source), `\b`) {
		return text
	}
	return regexp.MustCompile(`[^\x00-\x7f\x{fffd}]`).ReplaceAllString(text, "→")
}

var testScratch [maxFilterWords]uint64

func TestRandomPatternsFindTheLinesThatRegexpFinds(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", "b", "ab", "abab", "Q", "qz_q", "é", "É", "qks_", "\u017f", " ", ".", `\w`, `\s`, `\b`, `\B`, "^", "$", "[ab]", "[Qq]", "[^a]", `\r`, `\x{fffd}`})
	var expression func(t *rapid.T, depth int) string
	expression = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return atom.Draw(t, "atom")
		}
		form := rapid.SampledFrom([]string{"XX", "XX", "XXX", "(X|X)", "(?:X)+X", "X(?:X)*", "(?:X)?X", "(?:X){2,3}", "(?:X){2,}", "(?:X){2,}?", "X(?:X)*?", "(?i:X)", "X"}).Draw(t, "form")
		for range strings.Count(form, "X") {
			form = strings.Replace(form, "X", expression(t, depth-1), 1)
		}
		return form
	}
	word := rapid.SampledFrom([]string{"a", "b", "ab", "abab", "AB", "q", "Q", "qz_q", "QZ_Q", "qKs_", "q\u212as_", "qk\u017f_", "é", "É", " ", "\n", "\r\n", "\r", "\xff", strings.Repeat("-", 40)})
	proptest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(word, 0, 400).Draw(t, "text"), "")
		for range 20 {
			source := expression(t, rapid.IntRange(0, 3).Draw(t, "depth"))
			checkLines(t, source, text)
			checkSpans(t, source, text)
		}
	})
}

func TestWordsHaveLettersOfEveryScript(t *testing.T) {
	for _, c := range []struct {
		pattern, line string
		want          bool
	}{
		{`def \w+\(`, "def größe(x):", true}, {`^[\w.]+$`, "größe.名", true}, {`^\W+$`, "öß", false}, {`^[^\w]+$`, "öß", false},
		{`\bélan\b`, "un élan", true}, {`\bété\b`, "été", true}, {`\bété\b`, "çétéç", false}, {`\bfoo\b`, "看foo的", true},
		{`\bcaf\b`, "café", false}, {`\bélan\b`, "rélan", false}, {`\Blan`, "élan", true}, {`\b名前\b`, "名前 = 1", true}, {`\b名\b`, "名前", false},
		{`\\w`, `\w`, true}, {`[\\w]`, "ö", false}, {`\Q\w\E`, `\w`, true},
	} {
		for _, multiline := range []bool{false, true} {
			p, err := compilePattern(Query{Pattern: c.pattern, Multiline: multiline})
			must(t, err)
			m := p.newFinder()
			if m.reset([]byte(c.line)); m.next(0) >= 0 != c.want {
				t.Errorf("%s matches %q: %v (multiline: %v)", c.pattern, c.line, !c.want, multiline)
			}
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)foo\d+|bar$`, "FOO1\nbar\r\nbarn")
	f.Add(`\bx[yz]{2}`, "axyz xzz")
	f.Add(`(?i)kelvins`, "\u212aelvins\nkelvin\u017f\nKELVINS")
	f.Fuzz(func(t *testing.T, source, text string) {
		checkLines(t, source, text)
		checkSpans(t, source, text)
	})
}

func TestAnAutomatonThatOutgrowsItsMemoryStaysRight(t *testing.T) {
	random := proptest.Rand(t)
	text := make([]byte, 60_000)
	for i := range text {
		if text[i] = "ab"[random.IntN(2)]; i%100 == 99 {
			text[i] = '\n'
		}
	}
	checkLines(t, `a\w{18}$`, string(text))
}

func TestLinesOfGoSourceAgreeWithRipgrep(t *testing.T) {
	require(t, "rg")
	p := open(t, goSource)
	place := regexp.MustCompile(`(?m)^[^:\n]+:\d+:`)
	for _, pattern := range []string{"ErrNoProgress", `(?i)deadline ?exceeded`, `TODO|FIXME|XXX`, `^func \(\w+ \*?Reader\) [A-Z]`, `[A-Z]{14,}[0-9]$`, `(?i)привет|世界`} {
		got := place.FindAllString(p.grep(t, pattern), -1)
		want := place.FindAllString(filepath.ToSlash(output(t, p.root, "rg", "--no-config", "-n", "--hidden", "--crlf", "--sort=path", pattern)), -1)
		slices.Sort(got)
		slices.Sort(want)
		equal(t, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestContextAcrossThePiecesOfALargeFileIsRipgreps(t *testing.T) {
	require(t, "rg")
	random := proptest.Rand(t)
	var text strings.Builder
	for text.Len() < 12*pieceSize {
		word := "hay"
		if random.IntN(9) == 0 {
			word = "needle"
		}
		fmt.Fprintln(&text, word, strings.Repeat("x", random.IntN(400)))
	}
	p := create(t, files{"a": text.String(), "b": "\nneedle"})
	found, err := p.Grep(t.Context(), p.view, Scope{}, Query{Pattern: "needle", Context: 3, Limit: 1 << 30})
	must(t, err)
	equal(t, found.Text, output(t, p.root, "rg", "--no-config", "-n", "-C3", "--sort=path", "needle"))
}

func TestALimitAlwaysCutsAtTheSamePlace(t *testing.T) {
	tree := files{"f000": strings.Repeat("hay\n", 200_000) + "hit\n"}
	for i := 1; i < 200; i++ {
		tree[fmt.Sprintf("f%03d", i)] = []string{"hit\nhit\n", "\x00"}[i%2]
	}
	p := create(t, tree)
	for range 20 {
		found, err := p.Grep(t.Context(), p.view, Scope{}, Query{Pattern: "hit", Limit: 4})
		must(t, err)
		equal(t, found, Matches{Text: "f000:200001:hit\nf002:1:hit\nf002:2:hit\nf004:1:hit\n", Count: 4, More: true, Files: 200, Skipped: Skipped{Binary: 2}})
	}
}

func TestAFileOfAnySizeIsSearchedButNotALineOfAnySize(t *testing.T) {
	line := strings.Repeat("x", 1<<20-1) + "\n"
	p := create(t, files{"log": strings.Repeat(line, maxHeld>>20+1) + "needle\n", "line": strings.Repeat("x", maxHeld+1)})
	found, err := p.Grep(t.Context(), p.view, Scope{}, Query{Pattern: "needle", Limit: 1})
	must(t, err)
	equal(t, found, Matches{Text: "log:66:needle\n", Count: 1, Files: 2, Skipped: Skipped{TooLarge: 1}})
	skipped, err := p.Scan(t.Context(), p.view, Scope{}, nil, func(e Entry, _ []byte) { t.Error("visited", e.Name) })
	must(t, err)
	equal(t, skipped, Skipped{TooLarge: 2})
}
