package syntax_test

import (
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
)

var decorated = []struct{ files, text, want string }{
	{"a.c a.cpp", "extern int f(const char *s) __THROW __nonnull ((1));", "function f"},
	{"a.c a.cpp", "API(int) f(void);\nPyAPI_FUNC(PyObject *) g(void);", "function f, function g"},
	{"a.c a.cpp", "EXTERN int EXPORT f(int a);\nBOOL WINAPI G(HANDLE h) { return (int) MAX; }", "function f, function G"},
	{"a.c a.cpp", "static my_t __always_inline __f(void) { if (a) CALL(b); }", "function __f"},
	{"a.c a.cpp", "BEGIN_DECLS\ntypedef struct tag HANDLE;\nEND_DECLS\nint a;", "class HANDLE, variable a"},
	{"a.c a.cpp", "struct PACKED s { struct NODE *next; void __user *p; };", "struct s, field next, field p"},
	{"a.c a.cpp", "static int a UNUSED = 3;\nDWORD COUNT;\nunsigned int MAX = 4;", "variable a, variable COUNT, variable MAX"},
	{"a.c a.cpp", "/* { */\n#define OPEN \\\n {\nAPI int CALL f(void); // \"\nAPI int CALL MD5(char c);", "constant OPEN, function f, function MD5"},
	{"a.cpp", "namespace n VISIBLE(default) {\nclass API FINAL_CLASS Cart : public B {\npublic:\n  API ~Cart() NOTHROW;\n  API std::vector<int> items() const NOTHROW { return {}; }\n};\n}",
		"namespace n, class Cart, method ~Cart, method items"},
}

func TestMacrosAroundADeclarationDoNotHideItsName(t *testing.T) {
	for _, c := range decorated {
		for file := range strings.FieldsSeq(c.files) {
			if errors := syntax.Errors(file, "", c.text); len(errors) > 0 {
				t.Errorf("%s of %q: %v", file, c.text, errors)
			}
			var got []string
			for s := range syntax.Walk(survey(t, file, c.text).Symbols) {
				got = append(got, s.Kind+" "+s.Name)
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("%s of %q: got %q, want %s", file, c.text, got, c.want)
			}
		}
	}
}

func FuzzMacros(f *testing.F) {
	for _, c := range decorated {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { survey(t, "a.c", text) })
}
