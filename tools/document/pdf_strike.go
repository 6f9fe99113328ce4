package document

import (
	"math"
	"slices"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// These limits bound the work for one page. Strikes beyond them stay unmarked.
const (
	maxStrikePaths      = 2000   // paths that are measured
	maxStrikeSearches   = 500    // lines whose characters are searched for
	maxStrikeCharacters = 20_000 // characters that are measured
)

// A strikeLine is a horizontal line that may strike out text.
type strikeLine struct {
	left, right, y, thickness float64
	textsBefore               int  // how many text objects the page draws before it
	annotated                 bool // a StrikeOut annotation, as opposed to a line that is merely drawn
}

// A strikeFinder finds the struck-out characters of one page. A PDF has no such
// format: word processors draw a line, and viewers add a StrikeOut annotation.
type strikeFinder struct {
	*pdfReader
	lines                       []strikeLine
	textBoxes                   []structs.FPDF_FS_RECTF
	paths, searches, characters int
}

// addPath keeps a path that is thin and horizontal.
func (f *strikeFinder) addPath(path references.FPDF_PAGEOBJECT, at placement) {
	const maxThickness, maxGap = 6, 0.5 // in points; PDFium's bounds double the width of a stroke
	if f.paths++; f.paths > maxStrikePaths {
		return
	}
	box := at.onPage(orZero(f.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: path})))
	line := strikeLine{left: float64(box.Left), right: float64(box.Right), y: float64(box.Top+box.Bottom) / 2, thickness: float64(box.Top - box.Bottom), textsBefore: len(f.textBoxes)}
	if line.thickness > maxThickness || line.right-line.left <= 2*line.thickness {
		return
	}
	if len(f.lines) > 0 { // LaTeX draws a piece for each word and each space
		if last := &f.lines[len(f.lines)-1]; math.Abs(line.y-last.y) < 0.1 && line.left > last.left && line.left < last.right+maxGap {
			last.right = max(last.right, line.right)
			return
		}
	}
	f.lines = append(f.lines, line)
}

// addAnnotation keeps a line for each row of text that a StrikeOut annotation covers.
func (f *strikeFinder) addAnnotation(a references.FPDF_ANNOTATION) {
	if orZero(f.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype != enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT || f.isHidden(a) {
		return
	}
	for i := uint64(0); len(f.lines) < maxStrikePaths+maxStrikeSearches; i++ {
		row, err := f.engine.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: i})
		if err != nil {
			return // past the last row
		}
		q := row.QuadPoints // tools differ in the order of the corners
		f.lines = append(f.lines, strikeLine{
			left: float64(min(q.X1, q.X2, q.X3)), right: float64(max(q.X1, q.X2, q.X3)), y: float64(q.Y1+q.Y2+q.Y3+q.Y4) / 4, textsBefore: len(f.textBoxes), annotated: true,
		})
	}
}

// struckCharacters returns the indexes of the characters that the lines strike out.
func (f *strikeFinder) struckCharacters(page references.FPDF_TEXTPAGE) map[int]bool {
	struck := map[int]bool{}
	for _, line := range f.lines {
		if f.searches < maxStrikeSearches && slices.ContainsFunc(f.possibleTexts(line), line.crosses) {
			f.searches++
			for i, end := f.struckBy(line, page); i < end; i++ {
				struck[i] = true
			}
		}
	}
	return struck
}

// possibleTexts returns the text objects that a line may strike out, going by the order of drawing. A strike
// comes after its text or, in LaTeX, just before it, while a chart draws its lines first and its labels later.
func (f *strikeFinder) possibleTexts(line strikeLine) []structs.FPDF_FS_RECTF {
	const shortLine, recentTexts = 10, 8 // points, and text objects
	first := 0
	if !line.annotated && line.right-line.left < shortLine { // a stray dash fits one character too easily
		first = max(line.textsBefore-recentTexts, 0)
	}
	return f.textBoxes[first:min(line.textsBefore+1, len(f.textBoxes))]
}

func (l strikeLine) crosses(box structs.FPDF_FS_RECTF) bool {
	return float64(box.Bottom) < l.y && l.y < float64(box.Top) && float64(box.Left) < l.right && l.left < float64(box.Right)
}

// struckBy returns the range of characters that a line strikes out. A drawn line must run through
// the middle of its text, and start and end where that does, unlike a rule or a line of a diagram.
func (f *strikeFinder) struckBy(line strikeLine, page references.FPDF_TEXTPAGE) (start, end int) {
	const minRise, maxRise, maxThickness, slack, spaceSlack = 0.15, 0.45, 0.2, 0.1, 0.7 // as parts of the font's height
	found, err := f.engine.FPDFText_GetCharIndexAtPos(&requests.FPDFText_GetCharIndexAtPos{TextPage: page, X: (line.left + line.right) / 2, Y: line.y, XTolerance: line.right - line.left})
	if err != nil || found.CharIndex < 0 {
		return 0, 0
	}
	middle := pdfCharacter{f.pdfReader, page, found.CharIndex}
	height, rise := middle.height(), line.y-middle.baseline()
	if height <= 0 || !line.annotated && (rise < minRise*height || rise > maxRise*height || line.thickness > maxThickness*height) {
		return 0, 0
	}
	start = middle.index
	var meetsLeft, meetsRight, hasWord bool
	for _, step := range []int{-1, 1} {
		for i := middle.index; f.characters < maxStrikeCharacters; i += step {
			f.characters++
			char := rune(orZero(f.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: i})).Unicode)
			box := orZero(f.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: page, Index: i})).Rect
			if char == ' ' && box.Left == box.Right { // PDFium adds such spaces between words
				continue
			}
			if center := float64(box.Left+box.Right) / 2; center < line.left || center > line.right || !line.crosses(box) {
				break
			}
			start, end = min(start, i), max(end, i+1)
			meetsLeft = meetsLeft || math.Abs(float64(box.Left)-line.left) < slack*height
			beyond := (line.right - float64(box.Right)) / height
			// A space may be stretched, or be the first of two: PDFium drops the second.
			meetsRight = meetsRight || math.Abs(beyond) < slack || char == ' ' && beyond > 0 && beyond < spaceSlack
			hasWord = hasWord || unicode.IsLetter(char) || unicode.IsDigit(char)
		}
	}
	if line.annotated || meetsLeft && meetsRight && hasWord {
		return start, end
	}
	return 0, 0
}
