package pattern_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
)

func TestFragmentsMatchInEachLanguage(t *testing.T) {
	// Each text marks what must match with « and ».
	for _, c := range [][3]string{
		{"go", "fmt.Println($A)", "package p\nfunc f() { «fmt.Println(1)»; fmt.Println(1, 2) } // fmt.Println(3)\n"},
		{"go", "f($A)", "package p\nvar x = «f(«f(1)»)»\nvar s = `\nfunc f(2)\n`\n"},
		{"go", "if $E != nil { return $E }", "package p\r\nfunc f() {\r\n\t«if e != nil {\r\n\t\treturn e\r\n\t}»\r\n\tif e != nil { return x }\r\n}\r\n"},
		{"go", "case $A: $$$", "package p\nfunc f() { switch x { «case 1: g()» } }\n"},
		{"go", "import $P", "package p\n«import \"a\"»\n"},
		{"go", "Name: $V", "package p\nvar _ = T{«Name: 1», Age: 2}\n"},
		{"go", "g($A)", "package p\nfunc broken( {\n}\nfunc f() { «g(1)» }\n"},
		{"python", "print($$$)", "«print()»\ndef f():\n    '''\ndef print(1)'''\n    «print(1, 2)»\n"},
		{"python", `f("$HOME is $A")`, "«f(\"$HOME is $A\")»\nf(\"zHOME is zA\")\n"},
		{"python", "except $E: $$$", "try: f()\n«except A: pass»\n"},
		{"python", "@$D", "«@a»\ndef f(): pass\n"},
		{"python", "$A not in $B", "x = «a not  in b»\n"},
		{"javascript", "$A === $A", "«a.b === a . b»; a === b"},
		{"javascript", "f($$$A) + g($$$A)", "«f(1, 2) + g(1,2)»; f(1) + g(2)"},
		{"javascript", "$el.on($_, $_)", "«$el.on(a, b)»; other.on(a, b)"},
		{"javascript", "render($$$) { $$$ }", "class A { «render() { a() }» other() {} }"},
		{"javascript", "catch ($E) { $$$ }", "try { a() } «catch (e) { b() }»"},
		{"javascript", "key: $V", "a = { «key: 1», b: 2 }"},
		{"javascript", "switch ($A) { $$$ }", "«switch (a) { case 1: b() }»"},
		{"javascript", "$A = $B", "«a = 1»; class C { b = 2 }"},
		{"javascript", "import $A from $B", "«import a from 'a';» import 'b'"},
		{"typescript", "import { $$$ } from $MODULE", "«import { a, b } from \"a\"»\nimport c from 'c'"},
		{"javascript", "async function $F($$$)", "«async function f(a) { b() }» function g() {}"},
		{"python", "class $C(Exception)", "«class A(Exception):\n    pass»\nclass B(A): pass\n"},
		{"python", "def $F(self)", "«def f(self): pass»\ndef g(a): pass\n"},
		{"typescript", "$X as any", "f(«a as any», b as B)"},
		{"tsx", "<Button $$$ />", "const a = <p>«<Button x={1} />»<Other /></p>"},
		{"rust", "$A.unwrap()", "fn f() { «a().unwrap()»; }"},
		{"rust", "let $A = $B", "fn f() { «let a = 1;» }"},
		{"rust", "Some($X) => $Y", "fn f() { match a { «Some(x) => 1,» None => 2 } }"},
		{"rust", "impl $T for $U { $$$ }", "«impl A for B { fn f() {} }» impl B {}"},
		{"rust", "println!($$$)", "fn f() { «println!(\"{}\", 1)»; }"},
		{"java", "System.out.println($A)", "class A { void f() { «System.out.println(1)»; } }"},
		{"java", "return $X", "class A { int f() { «return 1;» } }"},
		{"java", "public void $M($$$) { $$$ }", "class A { «public void f(int a) { g(); }» void h() {} }"},
		{"java", "class $C { $$$ }", "«class A { int a; }»"},
		{"java", "if ($C) { $$$ }", "class A { void f() { «if (a) { b(); }» } }"},
		{"c", "free($P)", "void f() { «free(p)»; }"},
		{"c", "if ($C) { $$$ }", "void f() { «if (a) { b(); }» }"},
		{"c", "int $F($$$) { $$$ }", "«int f(int a) { return 1; }» void g() {}"},
		{"c", "#include $H", "«#include <a.h>\n»"},
		{"cpp", "std::move($X)", "void f() { g(«std::move(a)»); }"},
		{"cpp", "class $C { $$$ }", "«class A { int a; }»;"},
		{"csharp", "Console.WriteLine($$$)", "class A { void F() { «Console.WriteLine(1)»; } }"},
		{"csharp", "$A == null", "class A { bool F() { return «a == null»; } }"},
		{"csharp", "void $M($$$) { $$$ }", "class A { «void F() { G(); }» }"},
		{"ruby", "puts $A", "«puts 1»\n# puts 2\n"},
		{"ruby", "$A.each do |$X| $$$ end", "«a.each do |x|\n  p x\nend»\n"},
		{"ruby", "class $A < $B\n$$$\nend", "«class A < B\n  def f; end\nend»\n"},
		{"php", "strlen($A)", "<?php «strlen($s)»; «strlen('a')»;"},
		{"php", "echo $A", "<?php «ECHO 1;»"},
		{"php", "$this->$M($$$)", "<?php «$this->f(1)»; $that->f(1);"},
		{"php", "$A = $B", "<?php «$a = 1»;"},
		{"php", "function $F($$$) { $$$ }", "<?php «function f($a) { g(); }»"},
		{"bash", "echo $A", "«echo hi»\nls\n"},
		{"css", "color: $C", "a { «color: red;» top: 0; }"},
		{"kotlin", "println($A)", "fun f() { «println(1)» }"},
		{"swift", "print($A)", "func f() { «print(1)» }"},
		{"scala", "println($A)", "object A { «println(1)» }"},
		{"elixir", "IO.puts($A)", "«IO.puts(1)»\n"},
		{"lua", "print($A)", "«print(1)»\nf(2)\n«print(3)»\n"},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			text := strings.NewReplacer("«", "", "»", "").Replace(c[2])
			matches, err := compile(t, syntax.Named(c[0]), c[1]).Find(t.Context(), []byte(text))
			marks := make([]string, len(text)+1)
			for _, m := range matches {
				marks[m.Start] += "«"
				marks[m.End] = "»" + marks[m.End]
			}
			var got strings.Builder
			for i := range len(text) {
				got.WriteString(marks[i] + text[i:i+1])
			}
			if got.WriteString(marks[len(text)]); got.String() != c[2] || err != nil {
				t.Errorf("got %q, %v\nwant %q", &got, err, c[2])
			}
		})
	}
}

func TestBadSearchesGiveTheirCause(t *testing.T) {
	for _, c := range [][3]string{
		{"go", " ", "empty"},
		{"go", "f($A", "not valid go"},
		{"javascript", "f($A", "not valid javascript"},
		{"python", "def (", "syntax error"},
		{"javascript", "a(); b()", "several statements"},
		{"go", "a()\nb()", "several statements"},
		{"c", "a(); b();", "several statements"},
		{"go", "} func g() {", "not valid go"},
		{"go", strings.Repeat("a+", 10_000) + "a", "bytes long"},
		{"go", `{"kind": "function_definition"}`, "function_declaration"},
		{"go", `{"kind": "block", "has": {"regex": "("}}`, "has: regex: error parsing regexp"},
		{"go", `{"kind": "block", "has": {"kind": "block", "field": "bodies"}}`, "body"},
		{"go", `{"kind": "block", "has": {"kind": "block", "stopBy": "never"}}`, "stopBy is neighbor, end or a rule"},
		{"go", `{"kinds": "block"}`, "kinds: no such key"},
		{"go", `{"any": []}`, "list of rules"},
		{"go", `{"pattern": {"context": "f()", "selector": "block"}}`, "holds no block"},
		{"go", `{"rule": {"kind": "block"}, "constraints": {}}`, "not supported"},
		{"go", `{"any": [` + strings.Repeat(`{"regex":"a"},`, 600) + `{"regex":"a"}]}`, "over 500 parts"},
		{"go", strings.Repeat(`{"has":`, 600) + `{"regex":"a"}` + strings.Repeat("}", 600), "over 500 parts"},
		{"go", strings.Repeat(`{"has":{"stopBy":`, 200) + `{"regex":"("}` + strings.Repeat("}}", 200), "has: stopBy: has: …: has: stopBy: regex: error"},
	} {
		spec, err := specOf(c[1])
		if err == nil {
			_, err = spec.Compile(syntax.Named(c[0]))
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) || len(err.Error()) > 1000 {
			t.Errorf("%s %.60q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestCostlySearchesAreBounded(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	for _, c := range [][3]string{
		{"[" + strings.Repeat("$$$, 1, ", 40) + "$$$, 2, 3]", "[" + strings.Repeat("1, ", 5000) + "2, 4, 3]", ""},
		{"[1]", nested(20_000), "levels deep"},
		{`{"kind":"array","not":{"has":{"stopBy":"end","has":{"stopBy":"end","has":{"stopBy":"end","kind":"string"}}}}}`, nested(2000), "too many comparisons"},
	} {
		matches, err := compile(t, syntax.Named("javascript"), c[0]).Find(t.Context(), []byte(c[1]))
		if len(matches) > 0 || (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40s: %d matches, %v; want none, %q", c[0], len(matches), err, c[2])
		}
	}
}

func FuzzCompile(f *testing.F) {
	names := []string{"go", "python", "javascript", "c", "php", "ruby", "rust", "java"}
	for i, o := range oracles[:3] {
		for _, search := range o.searches {
			f.Add(uint8(i), search)
		}
	}
	f.Add(uint8(3), "$$$$ $ $$A $1 \x00\xff")
	f.Fuzz(func(t *testing.T, language uint8, search string) {
		spec, err := specOf(search)
		if err != nil {
			return
		}
		matcher, err := spec.Compile(syntax.Named(names[int(language)%len(names)]))
		if err != nil {
			return
		}
		text := []byte(strings.ReplaceAll(search, "$", "x"))
		matches, _ := matcher.Find(context.Background(), text)
		for _, m := range matches {
			if m.Start > m.End || m.End > len(text) || m.Line != 1+strings.Count(string(text[:m.Start]), "\n") {
				t.Errorf("%+v is no place in %q", m, text)
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	text, err := os.ReadFile(filepath.Join(oracles[0].root(b), "net", "http", "server.go"))
	if err != nil {
		b.Fatal(err)
	}
	for _, search := range slices.Concat(oracles[0].searches[:2], []string{`{"kind": "block"}`}) {
		b.Run(search, func(b *testing.B) {
			matcher := compile(b, syntax.Named("go"), search)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := matcher.Find(b.Context(), text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
