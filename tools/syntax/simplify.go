package syntax

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// terminated adds the final newline that some grammars insist on.
func terminated(text string) string {
	if strings.HasSuffix(text, "\n") || len(text) == MaxParseSize {
		return text
	}
	return text + "\n"
}

// plainLuaComments hides annotations from the grammar, which parses them as code and knows too few.
func plainLuaComments(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("---"), []byte("-- "))
}

var exportedClass = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`class +([A-Z][A-Z0-9]*_[A-Z0-9_]*) +\w+(?: +final)?\s*[{:]`)
})

// withoutExportMacros blanks the macro in "class SHOP_API Cart {", which the grammar takes for a function.
func withoutExportMacros(text []byte) []byte {
	text = bytes.Clone(text)
	for _, at := range exportedClass().FindAllSubmatchIndex(text, -1) {
		blank(text[at[2]:at[3]])
	}
	return text
}

// withoutAmpersands puts "|" for each "&". Both are operators, but the grammar rejects "Terms & Conditions" as the text of JSX.
func withoutAmpersands(text []byte) []byte { return bytes.ReplaceAll(text, []byte("&"), []byte("|")) }

var kotlinMisreadings = sync.OnceValue(func() *regexp.Regexp {
	const plain = `"(?:\\.|[^"\\\n])*"|[^()"]`
	return regexp.MustCompile(`\b(fun) +interface\b|(?m:^)((?:@[\w.:]+(?:\((?:` + plain + `|\((?:` + plain + `)*\))*\))? *)+)`)
})

// simplifyKotlin blanks the "fun" of "fun interface", and top-level annotations:
// the grammar often reads "@Composable private fun A() {}" as an expression.
func simplifyKotlin(text []byte) []byte {
	text = bytes.Clone(text)
	for _, at := range kotlinMisreadings().FindAllSubmatchIndex(text, -1) {
		blank(text[max(at[2], at[4]):max(at[3], at[5])])
	}
	return text
}

// startWithAnnotations moves a declaration's start back over the annotations that are blank in code, but not in text.
func startWithAnnotations(start int, text string, code []byte) int {
	blanked := trimmed(span{len(bytes.TrimRight(code[:start], " \t\r\n")), start}, text)
	if strings.HasPrefix(blanked.of(text), "@") || blanked.of(text) == "fun" {
		return blanked.start
	}
	return start
}

// blank puts spaces for all but the line breaks, so that offsets and lines stay.
func blank(part []byte) {
	for i, b := range part {
		if b != '\n' {
			part[i] = ' '
		}
	}
}
