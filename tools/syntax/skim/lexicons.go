package skim

import (
	"regexp"
	"sync"
)

// A lexicon is how one language writes its strings and comments.
type lexicon struct {
	byFirstByte [256][]*literal   // of two that fit, the first counts
	preamble    *literal          // the text starts inside it
	blockWords  map[string]string // keywords that pair up like brackets
}

// A literal is a kind of string or comment: text in which brackets do not count.
type literal struct {
	open    string
	after   *regexp.Regexp // if set, the text before open must match it
	pattern *regexp.Regexp // if set, it matches the whole opening
	close   string         // may name groups of pattern; empty if the opening is all there is
	code    string         // starts code within it, such as "${"

	comment       bool
	directive     bool // of the preprocessor; the pattern's first group is its name
	raw           bool // a backslash escapes nothing
	doubles       bool // a doubled closer stands for itself
	oneLine       bool
	nests         bool
	heredoc       bool // the closer must start a line
	optionalClose bool
}

var brackets = map[string]string{"(": ")", "[": "]", "{": "}", ")": "", "]": "", "}": ""}

func lexiconOf(literals ...literal) *lexicon {
	rules := new(lexicon)
	for _, l := range literals {
		rules.byFirstByte[l.open[0]] = append(rules.byFirstByte[l.open[0]], &l)
	}
	return rules
}

var lexicons = sync.OnceValue(func() map[string]*lexicon {
	re := regexp.MustCompile
	lineComment := func(open string) literal { return literal{open: open, close: "\n", comment: true, raw: true} }
	short := func(quote, code string) literal { return literal{open: quote, close: quote, code: code, oneLine: true} }
	long := func(quote, code string) literal { return literal{open: quote, close: quote, code: code} }
	raw := func(quote, code string) literal { return literal{open: quote, close: quote, code: code, raw: true} }
	// token is a literal that one pattern matches from end to end.
	token := func(open, pattern string) literal { return literal{open: open, pattern: re(`^(?:` + pattern + `)`)} }
	fenced := func(open, pattern, closer string) literal {
		return literal{open: open, pattern: re(`^` + pattern), close: closer, raw: true}
	}
	after := func(before string, l literal) literal {
		l.after = re(`(?:` + before + `)$`)
		return l
	}

	slashes, hash, shebang := lineComment("//"), lineComment("#"), after(`^`, lineComment("#!"))
	block := literal{open: "/*", close: "*/", comment: true, raw: true}
	nested := literal{open: "/*", close: "*/", comment: true, raw: true, nests: true}
	quoted, apostrophes := short(`"`, ""), short(`'`, "")
	// A lone apostrophe is no literal: it also marks lifetimes, type variables and groups of digits.
	character := token(`'`, `'(?:\\.\w*|[^\\\n])'`)
	backticks := token("`", "`[^`\n]*`")
	directive := after(`(?:^|\n|\x{FEFF})[ \t]*`, token("#", `#[ \t]*(\w*)(?:\\\r?\n|//.*|"(?:\\.|[^"\n])*"|/\*(?s:.*?)(?:\*/|$)|.)*`))
	directive.directive = true
	// A slash starts a regular expression where a value is expected, and elsewhere divides.
	regex := after(`(?:[(,=:[!&|?{;~]|=>|\breturn|\bcase)\s*`, token("/", `/(?:\\.|\[(?:\\.|[^\]\n])*\]?|[^/\n])*/?`))

	c := lexiconOf(slashes, block, directive, character, after(`\b(?:u8|[uUL])?R`, fenced(`"`, `"([^\s()\\]{0,16})\(`, `)$1"`)), quoted)
	// In the text of JSX, "don't" starts no string and "https://" no comment.
	script := lexiconOf(after(`https?:`, token("//", "//")), slashes, block, shebang, regex, quoted, after(`^|\W`, apostrophes), long("`", "${"))
	const formatted = `(?i)\b(?:r?[ft]|[ft]r)`
	verbatim := literal{open: `"`, close: `"`, raw: true, doubles: true}
	verbatimWithCode := literal{open: `"`, close: `"`, raw: true, doubles: true, code: "{"}
	longComment := fenced("--[", `--\[(=*)\[`, "]$1]")
	longComment.comment = true
	heredoc := fenced("<<<", `<<<[ \t]*['"]?(\w+)['"]?`, "$1")
	heredoc.heredoc = true
	markup := literal{open: "?>", close: "<?", raw: true, optionalClose: true}

	all := map[string]*lexicon{
		"c": c, "cpp": c, "javascript": script, "typescript": script, "tsx": script,
		"csharp": lexiconOf(slashes, block, directive, character, after(`\$@|@\$`, verbatimWithCode), after(`@`, verbatim),
			fenced(`"""`, `("{3,})`, "$1"), after(`\$`, short(`"`, "{")), quoted),
		"css": lexiconOf(block, token(`\`, `\\.`), after(`(?i)url`, token("(", `\([^"')\n]*\)`)), quoted, apostrophes),
		"cue": lexiconOf(slashes, fenced("#", `(#+)("""|'''|"|')`, "$2$1"), long(`"""`, `\(`), long(`'''`, `\(`), short(`"`, `\(`), short(`'`, `\(`)),
		"go":  lexiconOf(slashes, block, character, quoted, raw("`", "")),
		"groovy": lexiconOf(slashes, block, shebang, regex, literal{open: "$/", close: "/$", raw: true},
			long(`"""`, "${"), long(`'''`, ""), short(`"`, "${"), apostrophes),
		"java":   lexiconOf(slashes, block, shebang, character, long(`"""`, ""), quoted),
		"kotlin": lexiconOf(slashes, nested, shebang, character, backticks, after(`\$\$`, raw(`"""`, "$${")), raw(`"""`, "${"), after(`\$\$`, short(`"`, "$${")), short(`"`, "${")),
		"lua":    lexiconOf(longComment, lineComment("--"), shebang, fenced("[", `\[(=*)\[`, "]$1]"), long(`"`, ""), long(`'`, "")),
		"ocaml":  lexiconOf(literal{open: "(*", close: "*)", comment: true, raw: true, nests: true}, character, long(`"`, ""), fenced("{", `\{(?:%%?[\w.]+ *)?([a-z_]*)\|`, "|$1}")),
		"php": lexiconOf(token("#[", "#"), token("//", `//.*?\?>(?s:.*?)(?:<\?|$)`), slashes, hash, block, markup, heredoc,
			long(`"`, ""), long(`'`, ""), long("`", "")),
		"protobuf": lexiconOf(slashes, block, quoted, apostrophes),
		"python": lexiconOf(hash, literal{open: `\`, pattern: re(`^\\\r?\n`), comment: true},
			after(formatted, long(`"""`, "{")), after(formatted, long(`'''`, "{")), long(`"""`, ""), long(`'''`, ""),
			after(formatted, short(`"`, "{")), after(formatted, short(`'`, "{")), quoted, apostrophes),
		"rust":  lexiconOf(slashes, nested, character, after(`\b[bc]?r`, fenced("#", `(#+)"`, `"$1`)), after(`\b[bc]?r`, raw(`"`, "")), long(`"`, "")),
		"scala": lexiconOf(slashes, nested, shebang, character, backticks, raw(`"""`, ""), after(`\w`, short(`"`, "${")), quoted),
		"swift": lexiconOf(slashes, nested, shebang, backticks, token("#", `#+"""#+`), fenced("#", `(#+)("""|"|/)`, "$2$1"),
			after(`(?:[(,=:]|\breturn|\bcase|\btry[?!]?)\s*`, token("/", `/[^\s/),](?:\\.|[^/\n])*/`)), long(`"""`, `\(`), short(`"`, `\(`)),
		"toml": lexiconOf(hash, token(`"""`, `(?s)"""(?:\\.|.)*?"{3,5}`), token(`'''`, `(?s)'''.*?'{3,5}`), quoted, literal{open: `'`, close: `'`, raw: true, oneLine: true}),
	}
	all["php"].preamble = &markup
	all["lua"].blockWords = map[string]string{"function": "end", "if": "end", "do": "end", "repeat": "until", "end": "", "until": ""}
	return all
})
