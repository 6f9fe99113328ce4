package tools_test

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools/need"
)

func TestOneRewriteChangesEachFileThatMatches(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"a.js":       "log(1, 2); // log(3)\nlog(log(4));\n",
		"windows.js": "\ufeffif (a) {\r\n  log(a)\r\n}\r\n",
		"other.js":   "warn(1)\n",
		"skipped.js": "log(1)\n",
		"secret.js":  "log(1)\n",
		"typed.js":   "",
		"a.py":       "log(1)\n",
	})
	p.Type("typed.js", "log('unsaved')\n")
	p.Env.Permits = func(n *need.Need) bool { return n.Name != "secret.js" }
	plan, err := p.Plan("ast_rewrite", `{"pattern":"log($$$A)","rewrite":"logger\n  .info($$$A)","language":"js","globs":["!skipped.js"]}`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"a.js":       "logger\n  .info(1, 2); // log(3)\nlogger\n  .info(log(4));\n",
		"typed.js":   "logger\n  .info('unsaved')\n",
		"windows.js": "if (a) {\r\n  logger\r\n    .info(a)\r\n}\r\n",
	}
	for _, c := range plan.Changes {
		if c.After.Text != want[c.After.Name] || c.After.Encoding != c.Before.Encoding {
			t.Errorf("%s = %q, want %q", c.After.Name, c.After.Text, want[c.After.Name])
		}
	}
	if len(plan.Changes) != len(want) || !strings.Contains(plan.Note, "4 places in 3 files. 1 more lay inside") {
		t.Errorf("%d changes, note %q", len(plan.Changes), plan.Note)
	}
}

func TestARewriteThatWouldLoseCodeOrBeHalfDoneIsRefused(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a.js": "log(1)\nsay('a $X')\n", "deep/b.js": strings.Repeat("[", 6000) + "log(1)" + strings.Repeat("]", 6000)})
	for args, want := range map[string]string{
		`{"pattern":"log($$$)","rewrite":"info($$$)"}`:              "such as $$$ARGS",
		`{"pattern":"log($$$A)","rewrite":"info($A)"}`:              "$A, which is not in the pattern",
		`{"pattern":"say('a $X')","rewrite":"$X"}`:                  "captures nothing",
		`{"pattern":"log($A)","rewrite":"info($A)"}`:                "deep/b.js (nested over",
		`{"pattern":"log($A)","rewrite":"log($A)","path":"a.js"}`:   "the text that it has",
		`{"pattern":"warn($A)","rewrite":"info($A)"}`:               "No matches in javascript",
		`{"pattern":"log($A","rewrite":"info($A)","language":"js"}`: "not valid javascript",
	} {
		if _, err := p.Plan("ast_rewrite", args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", args, err, want)
		}
	}
}
