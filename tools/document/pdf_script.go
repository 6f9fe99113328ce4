package document

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// markText marks the struck characters and the raised and lowered digits and signs in text, which starts at the
// character from of a page. A PDF has no format for scripts, so they are told by being smaller than the character
// that they follow, and off its baseline. Letters are not looked at: each character costs a call to the engine.
func (r *pdfReader) markText(page references.FPDF_TEXTPAGE, from int, text string, struck map[int]bool) string {
	start, err := r.engine.FPDFText_GetTextIndexFromCharIndex(&requests.FPDFText_GetTextIndexFromCharIndex{TextPage: page, NCharIndex: from})
	if err != nil {
		return text
	}
	var out markedLine
	textIndex := start.TextIndex // of the next character to write, in UTF-16 units
	write := func(char rune, look marks) {
		if len(struck) > 0 {
			found, err := r.engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: textIndex})
			look.struck = err == nil && struck[found.CharIndex]
		}
		out.write(string(char), look)
		textIndex += utf16.RuneLen(char)
	}
	runes := []rune(text)
	for i := 0; i < len(runes); {
		write(runes[i], marks{})
		end := i + 1
		for !unicode.IsSpace(runes[i]) && end < len(runes) && (unicode.IsDigit(runes[end]) || strings.ContainsRune("+-−–", runes[end])) {
			end++
		}
		if end > i+1 {
			for k, script := range r.scriptsAfter(page, textIndex-1, runes[i:end]) {
				write(runes[i+1+k], marks{script: script})
			}
		}
		i = end
	}
	return out.String()
}

// scriptsAfter returns "sup", "sub" or "" for each character of a word but the first, which is at this index of the page's text.
func (r *pdfReader) scriptsAfter(page references.FPDF_TEXTPAGE, textIndex int, word []rune) []string {
	scripts := make([]string, len(word)-1)
	first, err := r.engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: textIndex})
	if err != nil {
		return scripts
	}
	base := pdfCharacter{r, page, first.CharIndex}
	baseline := base.baseline()
	for k := range scripts {
		next := pdfCharacter{r, page, first.CharIndex + 1 + k}
		if rise := next.baseline() - baseline; rise != 0 && next.isUpright(word[k+1]) {
			scripts[k] = scriptOf(rise, next.height(), base.height())
		}
	}
	return scripts
}

func scriptOf(rise, height, baseHeight float64) string {
	const maxHeight, minRise, minDrop, maxShift = 0.88, 0.15, 0.05, 0.7 // as parts of the base's height
	switch rise /= baseHeight; {
	case height >= maxHeight*baseHeight:
	case rise > minRise && rise < maxShift:
		return "sup"
	case -rise > minDrop && -rise < maxShift:
		return "sub"
	}
	return ""
}

// A pdfCharacter is one character of a page. A measure that the engine cannot give is zero.
type pdfCharacter struct {
	*pdfReader
	page  references.FPDF_TEXTPAGE
	index int
}

func (c pdfCharacter) baseline() float64 {
	origin, err := c.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: c.page, Index: c.index})
	if err != nil {
		return 0
	}
	return origin.Y
}

// height is the size of the character's font on the page.
func (c pdfCharacter) height() float64 {
	font, err := c.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: c.page, Index: c.index})
	if err != nil {
		return 0
	}
	return font.FontSize * c.verticalScale()
}

// verticalScale is zero for text that is turned, whose characters all lie at different heights.
func (c pdfCharacter) verticalScale() float64 {
	got, err := c.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: c.page, Index: c.index})
	if err != nil || got.Matrix.B != 0 {
		return 0
	}
	return float64(got.Matrix.D)
}

// isUpright also checks that the character is the expected one, since the text leaves some characters of a page out.
func (c pdfCharacter) isUpright(expected rune) bool {
	got, err := c.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: c.page, Index: c.index})
	return err == nil && rune(got.Unicode) == expected && c.verticalScale() > 0
}
