package syntax

import (
	"sync"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/css"
	"github.com/smacker/go-tree-sitter/cue"
	"github.com/smacker/go-tree-sitter/dockerfile"
	"github.com/smacker/go-tree-sitter/elixir"
	"github.com/smacker/go-tree-sitter/elm"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/groovy"
	"github.com/smacker/go-tree-sitter/hcl"
	"github.com/smacker/go-tree-sitter/html"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/lua"
	"github.com/smacker/go-tree-sitter/ocaml"
	"github.com/smacker/go-tree-sitter/protobuf"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/scala"
	"github.com/smacker/go-tree-sitter/sql"
	"github.com/smacker/go-tree-sitter/svelte"
	"github.com/smacker/go-tree-sitter/swift"
	"github.com/smacker/go-tree-sitter/toml"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// fromModule loads a grammar from its own Go module, which must be of tree-sitter's ABI 13 or 14.
func fromModule(table func() unsafe.Pointer) func() *sitter.Language {
	return func() *sitter.Language { return sitter.NewLanguage(table()) }
}

var languages = [...]Language{
	{Name: "bash", grammar: bashGrammar, checks: []check{checkShell}, aliases: "sh shell shellscript", extensions: "sh bash ksh bats zsh", files: ".bashrc .bash_profile .bash_aliases .profile .zshrc pkgbuild", interpreters: "sh bash dash ash ksh zsh"},
	{Name: "c", family: "c", grammar: c.GetLanguage, checks: byBrackets, simplify: withoutMacros, extensions: "c h"},
	{Name: "cpp", family: "c", grammar: cpp.GetLanguage, checks: byBrackets, prepare: withoutExportMacros, simplify: withoutMacros, queries: "cpp c", aliases: "c++ cuda cuda-cpp", extensions: "cc cpp cxx c++ hh hpp hxx h++ ipp tpp cu cuh ino"},
	{Name: "csharp", grammar: csharp.GetLanguage, checks: byBrackets, aliases: "c# cs c_sharp c-sharp", extensions: "cs csx"},
	{Name: "css", Data: true, grammar: css.GetLanguage, checks: byBrackets, extensions: "css"},
	{Name: "cue", Data: true, grammar: cue.GetLanguage, checks: byBrackets, extensions: "cue"},
	{Name: "dockerfile", Data: true, grammar: dockerfile.GetLanguage, aliases: "docker", extensions: "dockerfile containerfile", files: "dockerfile containerfile"},
	{Name: "elixir", grammar: elixir.GetLanguage, checks: byGrammar, extensions: "ex exs", interpreters: "elixir"},
	{Name: "elm", grammar: elm.GetLanguage, checks: byGrammar, extensions: "elm"},
	{Name: "go", grammar: golang.GetLanguage, checks: []check{checkGo}, aliases: "golang", extensions: "go"},
	{Name: "groovy", family: "jvm", grammar: groovy.GetLanguage, checks: byBrackets, stalls: true, extensions: "groovy gradle gvy", files: "jenkinsfile", interpreters: "groovy"},
	{Name: "hcl", grammar: hcl.GetLanguage, checks: byGrammar, aliases: "terraform terraform-vars", extensions: "hcl tf tfvars nomad"},
	{Name: "html", Data: true, grammar: html.GetLanguage, embeds: true, extensions: "html htm xhtml"},
	{Name: "java", family: "jvm", grammar: java.GetLanguage, checks: byGrammarExcept(javaGaps), extensions: "java"},
	{Name: "javascript", family: "js", grammar: javascript.GetLanguage, simplify: withoutAmpersands, checks: byGrammarExcept(scriptGaps), queries: "javascript ecmascript", aliases: "js jsx javascriptreact", extensions: "js jsx mjs cjs", interpreters: "node nodejs"},
	{Name: "kotlin", family: "jvm", grammar: kotlinGrammar, simplify: simplifyKotlin, checks: byBrackets, extensions: "kt kts", interpreters: "kotlin"},
	{Name: "lua", grammar: lua.GetLanguage, checks: byBrackets, prepare: plainLuaComments, solitary: new(sync.Mutex), extensions: "lua rockspec", files: ".luacheckrc", interpreters: "lua luajit"},
	{Name: "markdown", Data: true, grammar: markdownGrammar, loose: true, extensions: "md markdown mdx"},
	{Name: "ocaml", grammar: ocaml.GetLanguage, checks: byBrackets, extensions: "ml mli", interpreters: "ocaml"},
	{Name: "php", grammar: fromModule(php.LanguagePHP), checks: byGrammarExcept(phpGaps), extensions: "php phtml", interpreters: "php"},
	{Name: "protobuf", grammar: protobuf.GetLanguage, checks: byBrackets, aliases: "proto proto3", extensions: "proto"},
	{Name: "python", grammar: python.GetLanguage, checks: append([]check{checkPythonIndentation}, byGrammarExcept(pythonGaps)...), aliases: "starlark", extensions: "py pyi pyw bzl star", files: "sconstruct sconscript", interpreters: "python pypy uv"},
	{Name: "ruby", grammar: rubyGrammar, checks: byGrammar, extensions: "rb rake gemspec ru", files: "rakefile gemfile vagrantfile podfile", interpreters: "ruby"},
	{Name: "rust", grammar: rust.GetLanguage, checks: byBrackets, extensions: "rs"},
	{Name: "scala", family: "jvm", grammar: scala.GetLanguage, checks: byBrackets, extensions: "scala sc sbt", interpreters: "scala"},
	{Name: "sql", grammar: sql.GetLanguage, extensions: "sql"},
	{Name: "svelte", family: "js", grammar: svelte.GetLanguage, embeds: true, extensions: "svelte"},
	{Name: "swift", grammar: swift.GetLanguage, checks: byBrackets, extensions: "swift", interpreters: "swift"},
	{Name: "toml", Data: true, grammar: toml.GetLanguage, checks: byBrackets, extensions: "toml", files: "pipfile cargo.lock"},
	{Name: "typescript", family: "js", grammar: fromModule(typescript.LanguageTypescript), checks: byGrammarExcept(typescriptGaps), queries: "typescript ecmascript", aliases: "ts", extensions: "ts mts cts", interpreters: "deno bun ts-node tsx"},
	{Name: "tsx", family: "js", grammar: fromModule(typescript.LanguageTSX), simplify: withoutAmpersands, checks: byGrammarExcept(typescriptGaps), queries: "typescript ecmascript", aliases: "typescriptreact", extensions: "tsx"},
	{Name: "yaml", Data: true, grammar: yamlGrammar, checks: []check{checkYAML}, aliases: "dockercompose", extensions: "yaml yml", files: ".clang-format"},

	// These borrow a neighbour's grammar.
	{Name: "json", Data: true, grammar: javascript.GetLanguage, checks: []check{checkJSON}, loose: true, aliases: "jsonc", extensions: "json jsonc webmanifest code-workspace", files: ".babelrc"},
	{Name: "vue", family: "js", grammar: html.GetLanguage, queries: "html", loose: true, embeds: true, extensions: "vue"},

	// These are read by line patterns.
	{Name: "clojure", extensions: "clj cljs cljc bb", interpreters: "bb"},
	{Name: "dart", extensions: "dart"},
	{Name: "erlang", extensions: "erl hrl escript", interpreters: "escript"},
	{Name: "haskell", extensions: "hs", interpreters: "runghc runhaskell stack"},
	{Name: "julia", extensions: "jl", interpreters: "julia"},
	{Name: "make", aliases: "makefile", extensions: "mk mak", files: "makefile gnumakefile", interpreters: "make"},
	{Name: "nix", extensions: "nix"},
	{Name: "objc", family: "c", aliases: "objective-c objective-cpp objectivec objcpp", extensions: "m mm"},
	{Name: "perl", extensions: "pl pm t", interpreters: "perl"},
	{Name: "powershell", aliases: "ps1 pwsh", extensions: "ps1 psm1", interpreters: "pwsh"},
	{Name: "r", extensions: "r", files: ".rprofile", interpreters: "rscript"},
	{Name: "zig", extensions: "zig"},
}
