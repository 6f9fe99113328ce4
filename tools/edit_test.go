package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

type editCall map[string]any

// editRefused starts an expectation that is a part of an error message.
const editRefused = "refused: "

// checkEdit calls a tool on a closed file, and on a buffer with unsaved work.
// If the user types after the model has read the file, typed is their text.
func checkEdit(t *testing.T, tool string, args editCall, text, want string, typed ...string) {
	t.Helper()
	for _, open := range []bool{false, true} {
		p := tooltest.New(t, map[string]string{"f": "stale\n"})
		put := p.Write
		if open {
			put = p.Type
		}
		put("f", text)
		file, _ := p.Env.Files.Read("f")
		p.Env.Seen.Note(file, true)
		p.Env.Seen.Advance()
		present := text
		for _, present = range typed {
			put("f", present)
		}
		args["path"] = "f"
		plan, err := p.Plan(tool, args)
		got := present
		if err == nil {
			got, err = textedit.Merge(plan.Changes[0].Before.Text, plan.Changes[0].After.Text, present)
		}
		if reason, refused := strings.CutPrefix(want, editRefused); refused && (err == nil || !strings.Contains(err.Error(), reason)) || !refused && (err != nil || got != want) {
			t.Errorf("%s %q on %q (open: %v)\n got %q, %v\nwant %q", tool, args, text, open, got, err, want)
			return
		}
	}
}

// checkReplacement sends one change of whole lines through each tool that matches text.
func checkReplacement(t *testing.T, text, old, fresh, want string) {
	t.Helper()
	checkEdit(t, "edit_file", editCall{"old_string": old, "new_string": fresh}, text, want)
	checkEdit(t, "ast_edit", editCall{"old_string": old, "new_string": fresh}, text, want)
	hunk := "@@\n-" + strings.ReplaceAll(old, "\n", "\n-") + "\n+" + strings.ReplaceAll(fresh, "\n", "\n+") + "\n"
	checkEdit(t, "apply_patch", editCall{"patch_content": "--- a/f\n+++ b/f\n" + hunk}, text, want)
	checkEdit(t, "apply_patch", editCall{"patch_content": "*** Begin Patch\n*** Update File: f\n" + hunk + "*** End Patch"}, text, want)
}

func TestEditsOfWholeLines(t *testing.T) {
	for _, c := range [][4]string{
		{"a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"},
		{"a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"},
		{"a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\nd\n"},
		{"if k:\n\tf()\n\tg()\n", "    f()\n    g()", "    f()\n    h()\n    g()", "if k:\n\tf()\n\th()\n\tg()\n"},
		{"if k:\n\tf()\n", "if k:\n    f()", "if k:\n    if j:\n        f()", "if k:\n\tif j:\n\t\tf()\n"},
		{"if k:\n\tf()\n", "    f()", "    f()\n    g()", "if k:\n\tf()\n\tg()\n"},
		{"a:\n\t\tf()\n", "    f()", "    if j:\n      f()", "a:\n\t\tif j:\n\t\t\tf()\n"},
		{"a:\n  b:\n    c\n", "\tb:\n\t\tc", "\tb:\n\t\tc\n\t\td", "a:\n  b:\n    c\n    d\n"},
		{"def f():\n    a()\n    b()\n", "a()\nb()", "if c:\n    a()\n\nb()", "def f():\n    if c:\n        a()\n\n    b()\n"},
		{"{\n\ta()\n\tb()\n}\n", "a()\nb()", "if c {\n    a()\n}\nb()", "{\n\tif c {\n\t\ta()\n\t}\n\tb()\n}\n"},
		{"def f():\n    a()\n    b()\n", "a()", "a()\nc()", "def f():\n    a()\n    c()\n    b()\n"},
		{"x:\n        a()\n", "    a()", "    a()\n    c()", "x:\n        a()\n        c()\n"},
		{"a\nb\n", "  a\n  b", "  a\n    c", "a\n  c\n"},
		{"a\nb\n", "  a\n  b", "a\nc", editRefused + "not in the file"},
		{"if a:\n    b\nc\n", "if a:\n    b\n    c", "z", editRefused + "not in the file"},
		{"start\nreal\nend\n", "start\ninvented\nend", "x", editRefused + "lines 1 to 3:\nstart\nreal\nend"},
		{"a\ntimeout = 30\n", "timeout = 60", "x", editRefused + "timeout = 30"},
		{"n=1\nn=1\n", "n=1", "n=2", editRefused + "lines 1 and 2"},
		{"a \nb\na  \nb\n", "a\nb", "c", editRefused + "lines 1 and 3"},
		{"‘k’ \nsay(“hi”)  \nx \n“z”\t\n", "say(\"hi\")\nx", "say(\"yo\")\nx", "‘k’ \nsay(“yo”)  \nx \n“z”\t\n"},
		{"a\nb\n", "     1\ta\n     2\tb", "c", editRefused + "line numbers"},
		{"1\ta\n2\tb\n", "1\ta\n2\tb", "1\tc", "1\tc\n"},
		{"a\n", "a", `$1 $& ${x} \theta C:\new`, `$1 $& ${x} \theta C:\new` + "\n"},
		{"v=1\n#\xfc\n", "v=1", "v=2", "v=2\n#\xfc\n"},
		{"v=1 #\xfc \xe4\n", "v=1 #\uFFFD \uFFFD", "v=2 #\uFFFD \uFFFD", "v=2 #\xfc \xe4\n"},
		{"gr\xfcn\n", "gr\uFFFDn", "x\nis gr\uFFFDn", "x\nis gr\xfcn\n"},
		{"gr\xfcn\n", "gr\uFFFDn", "x\nbl\uFFFDd", editRefused + "not UTF-8"},
		{"a\ngr\xfcn\n", "a", "a\ngr\uFFFDn", editRefused + "not UTF-8"},
		{"a\nb\nc\nd\ne\n", "a\nb\nc\nd\ne", "A\n// ... existing code ...", editRefused + "write them out"},
		{"p\nq", "p", "P", "P\nq"},
		{"p\nq", "q", "q\nr", "p\nq\nr"},
		{"p\r\nq", "q", "q\nr", "p\r\nq\r\nr"},
		{"a\x00b\n", "a", "c", editRefused + "binary"},
	} {
		checkReplacement(t, c[0], c[1], c[2], c[3])
	}
}

func TestEditFileWithinLines(t *testing.T) {
	for _, c := range [][4]string{
		{"aaa", "aa", "b", editRefused + "2 times, at line 1"},
		{"a\n", "", "b", editRefused + "empty"},
		{"", "", "b", "b"},
		{"a\n", "a", "a", editRefused + "the same"},
		{"port=80\n", "port=81", "port=80", editRefused + "at line 1 already"},
		{"ab\n", "a ", "c", editRefused + "not in the file"},
		{"a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"a\r\nb\r\n", "\nb", "\nc\nd", "a\r\nc\r\nd\r\n"},
		{"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"a\r\nb\r\nc\r\n", "a\nb\n", "", "c\r\n"},
		{"p\r\nq", "q\n", "q\nr\n", "p\r\nq\r\nr"},
		{"a  \nb\n", "a  \n", "a\n", "a\nb\n"},
		{"x = “a” + y\n", `"a" +`, `"b" -`, "x = “b” - y\n"},
		{"\tf()\n\tg()\n", "f()\n    g()", "e()\n    f()\n    g()", "\te()\n\tf()\n\tg()\n"},
		{"  a\n  b\n", "a", "a\n  c", "  a\n  c\n  b\n"},
		{"def f():\n    a\n", "a", "a\n\nf()", "def f():\n    a\n\nf()\n"},
		{"if x:\n    a\n    b\n", "a", "a\nelse:", "if x:\n    a\nelse:\n    b\n"},
	} {
		checkEdit(t, "edit_file", editCall{"old_string": c[1], "new_string": c[2]}, c[0], c[3])
	}
}

func TestEditFileSeveralTimes(t *testing.T) {
	times := func(n int) editCall {
		return editCall{"old_string": "a\nb", "new_string": "c\nd", "expected_replacements": n}
	}
	checkEdit(t, "edit_file", times(2), "a\nb\na\r\nb\r\n", "c\nd\nc\r\nd\r\n")
	checkEdit(t, "edit_file", times(3), "a\nb\na\nb\n", editRefused+"2 times, not 3")
	checkEdit(t, "edit_file", times(0), "a\nb\n", editRefused+"1 or more")
	list := func(a, b string) editCall {
		return editCall{"edits": []editCall{{"oldText": a, "newText": "a"}, {"oldText": b, "newText": "b"}}}
	}
	checkEdit(t, "edit_file", list("b", "a"), "a b\n", "b a\n")
	checkEdit(t, "edit_file", list("a b", "b\n"), "a b\n", editRefused+"overlap")
	checkEdit(t, "edit_file", list("b", "z"), "a b\n", editRefused+"edit 2")
}

func TestEditFileSaysHowLooselyItMatched(t *testing.T) {
	p := tooltest.New(t, map[string]string{"f": "a\r\nb \n‘c’\n\td\n"})
	for old, want := range map[string]string{"a": "", "a\nb": "line endings", "b\n": "trailing space", "'c'": "quotes", "  d": "indentation"} {
		plan, err := p.Plan("edit_file", editCall{"path": "f", "old_string": old, "new_string": "  x"})
		if err != nil || !strings.Contains(plan.Note, want) || want == "" && plan.Note != "" {
			t.Errorf("%q: note %q, %v; want %q", old, plan.Note, err, want)
		}
	}
}

func TestAstEditRefusesANewSyntaxError(t *testing.T) {
	p := tooltest.New(t, map[string]string{"m.go": "package m\n\nfunc f() { g(1) }\n"})
	args := editCall{"path": "m.go", "old_string": "g(1)", "new_string": "g(1"}
	if _, err := p.Plan("ast_edit", args); err == nil || !strings.Contains(err.Error(), "m.go:3:") {
		t.Errorf("a broken call gave %v", err)
	}
	args["force"] = true
	if _, err := p.Plan("ast_edit", args); err != nil {
		t.Errorf("force gave %v", err)
	}
	if _, err := p.Plan("ast_edit", editCall{"path": "m.go", "old_string": "g(1)", "new_string": "g(2)"}); err != nil {
		t.Errorf("a sound edit gave %v", err)
	}
}

func TestWriteFile(t *testing.T) {
	long := strings.Repeat("some code\n", 200)
	for _, c := range [][3]string{
		{"a\r\nb\r\n", "a\nx\ny\n", "a\r\nx\r\ny\r\n"},
		{"a\nb\n", "a\r\nx\r\n", "a\nx\n"},
		{"a\r\nb\nc\r\n", "a\nb\nC\nd\n", "a\r\nb\nC\r\nd\r\n"},
		{"a", "a\r\nb\r\n", "a\r\nb\r\n"},
		{"v=1\n#\xfc\n", "v=2\n#\uFFFD\n", "v=2\n#\xfc\n"},
		{"#\xfc\na\nb\n", "a\nb\n#\uFFFD\n", "a\nb\n#\xfc\n"},
		{"#\xfc\n#\xe4\n", "x \uFFFD\ny\nz\n", editRefused + "not UTF-8"},
		{"#\xfc\n#\xe4\n", "#\uFFFD\n", editRefused + "not UTF-8"},
		{"a\n", "\uFFFD\n", "\uFFFD\n"},
		{long, "a\n// the rest of the line is a comment\n", "a\n// the rest of the line is a comment\n"},
		{long, "def f():\n    ...\n", "def f():\n    ...\n"},
		{long + "// ... rest unchanged\n", "// ... rest unchanged\n", "// ... rest unchanged\n"},
		{"a\n", "a\n// ... rest unchanged\n", "a\n// ... rest unchanged\n"},
		{"\x00", "a", editRefused + "binary"},
	} {
		checkEdit(t, "write_file", editCall{"content": c[1]}, c[0], c[2])
	}
	for _, comment := range []string{
		"// ... rest unchanged", "  # ... existing code ...", "/* rest of the file */", "<!-- remaining items omitted -->",
		"-- other functions stay the same", "{/* … previous markup … */}", "... (unchanged)", "// rest of code...",
	} {
		checkEdit(t, "write_file", editCall{"content": "a\nb\nc\nd\n" + comment + "\n"}, long, editRefused+"edit_file")
	}
}

func TestLineTools(t *testing.T) {
	insert := func(line int, content string) editCall { return editCall{"line_number": line, "content": content} }
	checkEdit(t, "insert_at_line", insert(2, "x\ny"), "a\r\nb\r\n", "a\r\nx\r\ny\r\nb\r\n")
	checkEdit(t, "insert_at_line", insert(3, "r\n"), "p\nq", "p\nq\nr")
	checkEdit(t, "insert_at_line", insert(1, "$1"), "#\xfc\n", "$1\n#\xfc\n")
	checkEdit(t, "insert_at_line", insert(1, "x"), "", "x\n")
	checkEdit(t, "insert_at_line", insert(2, ""), "a\nb\n", "a\n\nb\n")
	checkEdit(t, "insert_at_line", insert(4, "x"), "a\nb\n", editRefused+"1 to 3")
	checkEdit(t, "insert_at_line", insert(0, "x"), "a\nb\n", editRefused+"1 to 3")

	remove := func(first, last int) editCall { return editCall{"start_line": first, "end_line": last} }
	checkEdit(t, "delete_line_range", remove(2, 3), "a\r\nb\nc\r\n\xfc\n", "a\r\n\xfc\n")
	checkEdit(t, "delete_line_range", remove(2, 2), "p\nq", "p")
	checkEdit(t, "delete_line_range", remove(1, 2), "p\nq\n", "")
	checkEdit(t, "delete_line_range", remove(2, 3), "p\nq\n", editRefused+"2 lines")
	checkEdit(t, "delete_line_range", remove(2, 1), "p\nq\n", editRefused+"no range")
}

func TestEditFromAStaleViewKeepsWhatTheUserTyped(t *testing.T) {
	const read, typed = "a\nb\nc\n", "mine\na\nb\nc\n"
	checkEdit(t, "write_file", editCall{"content": "a\nB\nc\n"}, read, "mine\na\nB\nc\n", typed)
	checkEdit(t, "insert_at_line", editCall{"line_number": 3, "content": "x"}, read, "mine\na\nb\nx\nc\n", typed)
	checkEdit(t, "delete_line_range", editCall{"start_line": 1, "end_line": 2}, read, "mine\nc\n", typed)
	checkEdit(t, "edit_file", editCall{"old_string": "b", "new_string": "B"}, read, "mine\na\nB\nc\n", typed)
	checkEdit(t, "delete_line_range", editCall{"start_line": 2, "end_line": 2}, read, editRefused+"line 2", "a\nbb\nc\n")
	checkEdit(t, "apply_patch", editCall{"patch_content": "*** Begin Patch\n*** Delete File: f\n*** End Patch"}, read, editRefused+"changed since", typed)
}

func TestEditsKeepEncodingModeAndLink(t *testing.T) {
	for _, encoding := range []workspace.Encoding{workspace.Plain, workspace.UTF8BOM, workspace.UTF16LE, workspace.UTF16BE} {
		p := tooltest.New(t, map[string]string{"real": encoding.Encode("é\r\nb\r\n")})
		target := filepath.Join(p.Root, "real")
		if err := os.Chmod(target, 0o755); err != nil {
			t.Fatal(err)
		}
		tooltest.Symlink(t, "real", filepath.Join(p.Root, "link"))
		for tool, args := range map[string]editCall{
			"edit_file":      {"old_string": "b", "new_string": "x\nb"},
			"write_file":     {"content": "é\nx\nb\n"},
			"insert_at_line": {"line_number": 2, "content": "x"},
			"apply_patch":    {"patch_content": "@@\n é\n+x\n b\n"},
		} {
			args["path"] = "link"
			plan, err := p.Plan(tool, args)
			if err != nil {
				t.Fatal(tool, err)
			}
			c := plan.Changes[0]
			if c.After.Encoding.Encode(c.After.Text) != encoding.Encode("é\r\nx\r\nb\r\n") || c.After.Mode != c.Before.Mode || c.After.Path != target {
				t.Errorf("%s on %q gives %+v", tool, encoding, c.After)
			}
		}
	}
}

func TestEditToolsFitTheirShareOfThePrompt(t *testing.T) {
	for _, tool := range tools.Builtin() {
		most := 480
		if slices.Contains([]string{"write_file", "edit_file"}, tool.Name) {
			most = 340
		}
		if size := len(tool.Name) + len(tool.Description) + len(tool.Schema()); tool.Effect == tools.Edits && size > most {
			t.Errorf("%s takes %d bytes, over %d", tool.Name, size, most)
		}
	}
}

func editBenchText(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "\tline %d of the text, as long as most\n", i)
	}
	return text.String()
}

func BenchmarkEditFile(b *testing.B) {
	for _, lines := range []int{270, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			p := tooltest.New(b, map[string]string{"f": editBenchText(lines)})
			for b.Loop() {
				if _, err := p.Plan("edit_file", `{"path":"f","old_string":"line 135 of","new_string":"row"}`); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
