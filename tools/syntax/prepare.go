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

// blank puts spaces for all but the line breaks, so that offsets and lines stay.
func blank(part []byte) {
	for i, b := range part {
		if b != '\n' {
			part[i] = ' '
		}
	}
}
