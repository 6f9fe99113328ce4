package instructions

import (
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// However a skill quotes its placeholder, what the user typed reaches the command as one word of plain text.
func FuzzArgumentsStayText(f *testing.F) {
	for _, seed := range []string{"plain", "two words", "$(touch x)", "it's", "a;b `c`", `back\slash`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if strings.ContainsAny(word, "\"\x00") || !utf8.ValidString(word) {
			return
		}
		for _, body := range []string{"!`echo x$1`", "!`echo \"x$1\"`", "!`echo 'x$1'`"} {
			var command string
			(&Definition{Body: body}).Prompt(Invocation{Arguments: `"` + word + `"`, Run: func(c string) string { command = c; return "" }})
			script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
			if err != nil || len(script.Stmts) != 1 {
				t.Fatalf("%s became %s: %v", body, command, err)
			}
			words, err := expand.Fields(nil, script.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
			if err != nil || len(words) != 2 || words[1] != "x"+word {
				t.Fatalf("%s became %s, whose words are %q: %v", body, command, words, err)
			}
		}
	})
}

func FuzzDefinition(f *testing.F) {
	f.Add("---\nname: ship\ndescription: Release: carefully\nallowed-tools: Bash(git *), Read\narguments: [a]\n---\nShip $a $ARGUMENTS[1] !`echo $0`", "one 'two three'")
	f.Fuzz(func(t *testing.T, text, arguments string) {
		d, err := parseDefinition("name", "", text, strings.ToLower)
		if err != nil {
			return
		}
		if prompt := d.Prompt(Invocation{Arguments: arguments}); d.Body == "" || strings.Contains(d.Description, "\n") || prompt == "" {
			t.Fatalf("definition %+v", d)
		}
	})
}
