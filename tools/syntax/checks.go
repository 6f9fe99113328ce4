package syntax

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"
	shell "mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools/syntax/skim"
)

// A check finds syntax errors. It must pass all valid code, since the model will
// mend whatever it is told is wrong. The grammars are older than the code that
// they meet, so their errors are reported only where they were measured to be
// right: docs/languages.md has the figures and the method.
type check func(source) []fault

var (
	byBrackets = []check{checkBrackets}
	byGrammar  = []check{grammarFaults}
)

// These match the valid syntax that a grammar is known to reject. errors_test.go has an example of each.
const (
	javaGaps       = `import module |@\w+ +(?:\.\.\.|\[)|\w\.[A-Z]\w*\(.*\) (?:->|when)|instanceof \w+\.[\w.]+\(|[;}]\s*(?:super|this)\(|\bcase .* _, |[(,]\s*(?:module|record) ?=`
	phpGaps        = `\|>|<<<|(?s:\benum \w.*\bconst )|\(set\)|\(void\)|\bclone\(|[(,]\s*final |\bnew [\w\\$]+\(.*\)\s*(?:\??->|::|\[)`
	pythonGaps     = `[\s(\[{=,](?i:r?t|tr)["']|\blazy (?:import|from) |\b(?:def|class|type) \w+\[[^(]*=|[\[({]\*+\w.* for |(?:\[|: )\*\w|except [\w.]+,|@.*\n#`
	scriptGaps     = `\busing \w+ (?:=|of)|\bimport (?:defer|source) |["'] (?:with|assert) \{|\baccessor |(?m:^\s*(?:static )?#\w+\r?$)`
	typescriptGaps = scriptGaps + `|export type \*|\n\s*in(?:stanceof)?[_\d]|[\[,] ?(?:type|readonly|string|number|symbol|object|any)\??: .*\]|import\(["'].*\)[.>\[]|[<,] ?(?:in|out) \w|(?m:^\s*<\w.*>\(|^\s*<$)|\b(?:satisfies|abstract|accessor|unique|override) ?[,:;}?=]|export default function ?\(.*\): [^{]*\n`
)

// byGrammarExcept trusts the grammar, but checks only the brackets of a text in which gaps matches.
func byGrammarExcept(gaps string) []check {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(gaps) })
	return []check{checkBrackets, func(s source) []fault {
		if found := grammarFaults(s); len(found) > 0 && !compiled().MatchString(s.text) {
			return found
		}
		return nil
	}}
}

// checkBrackets finds a bracket, string or comment that lacks its other end,
// which no version of a language allows. The grammar must find an error too.
func checkBrackets(s source) []fault {
	if _, mismatch := skim.Scan(s.language.Name, asBytes(s.text)); mismatch != nil && len(grammarFaults(s)) > 0 {
		return []fault{{mismatch.Offset, mismatch.Message}}
	}
	return nil
}

// checkInlays checks the scripts and styles of a page, and not its markup.
func checkInlays(s source) []fault {
	var found []fault
	page, _ := s.language.find(context.Background(), s.text)
	for _, part := range page.inlays {
		inner := source{language: part.language, text: part.of(s.text)}
		// The grammar of HTML also ends a script at "</script" with no ">".
		if rest := s.text[part.end:]; isTemplate(inner.text) || !strings.HasPrefix(rest, "</script>") && !strings.HasPrefix(rest, "</style>") {
			continue
		}
		for _, c := range part.language.checks {
			faults := inner.faults(c)
			for _, f := range faults {
				found = append(found, fault{part.start + f.offset, f.message})
			}
			if len(faults) > 0 {
				break
			}
		}
	}
	return found
}

// isTemplate reports whether a text has the tags of Helm, Jinja, ERB or PHP, and so is valid only once they are filled in.
func isTemplate(text string) bool {
	text = strings.ReplaceAll(text, "${{", "") // an expression of GitHub Actions, which is a plain string
	return slices.ContainsFunc([]string{"{{", "{%", "<%", "<?"}, func(tag string) bool { return strings.Contains(text, tag) })
}

// checkGo uses Go's own parser, which is ten times as fast as the grammar.
func checkGo(s source) []fault {
	text := s.text
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	var list scanner.ErrorList
	errors.As(err, &list)
	var found []fault
	for _, e := range list {
		if e.Msg != "method must have no type parameters" { // Go 1.27 allows them
			found = append(found, fault{min(e.Pos.Offset, len(text)), oneLine(e.Msg, maxSignature)})
		}
	}
	return found
}

// checkJSON is strict, except where a file's name or its comments show that its reader is not.
func checkJSON(s source) []fault {
	text := s.text
	data := []byte(text)
	if json.Valid(data) {
		return nil
	}
	var syntaxError *json.SyntaxError
	if !errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntaxError) {
		return nil
	}
	offset := max(int(syntaxError.Offset)-1, 0)
	if text[offset] != '/' && !allowsComments(s.path, s.languageID) {
		return []fault{{offset, syntaxError.Error()}}
	}
	_, err := hujson.Parse(append(data, '\n'))
	if err == nil {
		return nil
	}
	return []fault{hujsonFault(err, text)}
}

func allowsComments(path, languageID string) bool {
	name, folder := strings.ToLower(filepath.Base(path)), filepath.Base(filepath.Dir(path))
	return languageID == "jsonc" || filepath.Ext(name) == ".jsonc" || filepath.Ext(name) == ".code-workspace" ||
		strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig") ||
		slices.Contains([]string{"devcontainer.json", "renovate.json", "deno.json", "turbo.json", ".babelrc"}, name) ||
		folder == ".vscode" || folder == ".patchpal"
}

// hujsonFault reads the position out of the message, the only place that has it.
func hujsonFault(err error, text string) fault {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	starts := lineStarts(text)
	offset := min(starts[min(line, len(starts))-1]+column-1, len(text))
	return fault{offset, oneLine(cmp.Or(errors.Unwrap(err), err).Error(), maxSignature)}
}

// checkShell uses shfmt's parser, and the grammar must find an error too. Neither knows all of zsh.
func checkShell(s source) []fault {
	const maxSize = 128 << 10 // the parser recurses without a limit of its own
	name := strings.ToLower(filepath.Base(s.path))
	if len(s.text) > maxSize || strings.Contains(name, ".zsh") || interpreter(s.text) == "zsh" || isTemplate(s.text) {
		return nil
	}
	dialect := shell.LangBash
	if strings.HasSuffix(name, ".bats") || strings.Contains(s.text, "\n@test ") {
		dialect = shell.LangBats
	}
	_, err := shell.NewParser(shell.Variant(dialect)).Parse(strings.NewReader(s.text), "")
	if e, ok := errors.AsType[shell.ParseError](err); ok && len(grammarFaults(s)) > 0 {
		return []fault{{int(e.Pos.Offset()), oneLine(e.Text, maxSignature)}}
	}
	return nil
}

// checkYAML reports the grammar's errors, if the YAML library rejects the text too.
func checkYAML(s source) []fault {
	if isTemplate(s.text) {
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(s.text))
	for {
		if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return grammarFaults(s)
		}
	}
}
