package tools_test

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
)

func TestGrepShowsFilesCountsAndMatchesAcrossLines(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"a": "open(\n  name\n) open(\n  other\n)\nrest", "crlf": "open(\r\n  name\r\n)\r\n", "long": strings.Repeat("hit hit\n", 50_000) + "hit", "typed": "",
	})
	p.Type("typed", "OPEN(\n  name\n")
	for args, want := range map[string]string{
		`{"pattern":"name","output_mode":"files_with_matches"}`:                               "a\ncrlf\ntyped\n",
		`{"pattern":"name","output_mode":"files_with_matches","limit":1}`:                     "a\nThese are the first 1 files; narrow the search or raise limit.",
		`{"pattern":"hit|open","output_mode":"count","context":2}`:                            "a:2\ncrlf:1\nlong:50001\n",
		`{"pattern":"open\\(.*?\\)","multiline":true,"path":"a"}`:                             "a:1:open(\na:2:  name\na:3:) open(\na:4:  other\na:5:)\n",
		`{"pattern":"^open\\($\\n  name","path":"crlf","context":1}`:                          "crlf:1:open(\ncrlf:2:  name\ncrlf-3-)\n",
		`{"pattern":"open(\n  name","literal":true,"ignore_case":true,"output_mode":"count"}`: "a:2\ncrlf:2\ntyped:2\n",
		`{"pattern":"x*$","multiline":true,"path":"a","output_mode":"count"}`:                 "a:6\n",
		`{"pattern":"name","output_mode":"lines"}`:                                            "error: content, files_with_matches or count",
	} {
		checkRead(t, p, "grep", args, want)
	}
}

func TestReplaceAllTakesEveryLineEnding(t *testing.T) {
	all := editCall{"old_string": "a\nb", "new_string": "a\nc", "replace_all": true}
	checkEdit(t, "edit_file", all, "a\nb\na\r\nb\r\n", "a\nc\na\r\nc\r\n")
	checkEdit(t, "edit_file", all, "z\n", editRefused+"not in the file")
}
