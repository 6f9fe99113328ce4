package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
	"github.com/klippa-app/go-pdfium/structs"
)

// pageText returns the text of a page, with each annotation below the line that is nearest to it.
func (r *pdfReader) pageText(index int) (string, error) {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.document, Index: index}}
	strikes := &strikeFinder{pdfReader: r}
	if err := r.revealPage(page, strikes); err != nil {
		return "", err
	}
	loaded, err := r.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	count, err := r.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	notes, err := r.annotations(page, strikes)
	if err != nil {
		return "", err
	}
	struck := strikes.struckCharacters(loaded.TextPage)
	for i := range notes {
		if notes[i].after, err = r.nearestCharacter(loaded.TextPage, notes[i].box); err != nil {
			return "", err
		}
		for struck[notes[i].after] { // the text is cut here, which would make "~~3~~~~0~~"
			notes[i].after++
		}
	}
	slices.SortStableFunc(notes, func(a, b annotation) int { return cmp.Compare(a.after, b.after) })

	var out, waiting strings.Builder // waiting holds annotations until the line ends
	from := 0
	for _, note := range append(notes, annotation{after: count.Count}) {
		if to := min(note.after, count.Count); to > from {
			piece, err := r.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, StartIndex: from, Count: to - from})
			if err != nil {
				return "", err
			}
			rest, next, ends := strings.Cut(r.markText(loaded.TextPage, from, piece.Text, struck), "\r\n")
			if out.WriteString(rest); ends {
				out.WriteString(waiting.String() + "\n" + next)
				waiting.Reset()
			}
			from = to
		}
		waiting.WriteString("\n" + note.text)
	}
	_, err = r.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return out.String() + waiting.String(), err
}

// nearestCharacter finds a character in the row of a box, or else one near it. It returns -1 on a page without text.
func (r *pdfReader) nearestCharacter(text references.FPDF_TEXTPAGE, box structs.FPDF_FS_RECTF) (int, error) {
	const wholePage, rowHeight = 30_000, 14 // in points
	top, bottom := max(box.Top, box.Bottom), min(box.Top, box.Bottom)
	request := requests.FPDFText_GetCharIndexAtPos{
		TextPage: text, X: float64(box.Left), Y: float64(max(top-rowHeight/2, (top+bottom)/2)), XTolerance: wholePage, YTolerance: rowHeight / 2,
	}
	found, err := r.engine.FPDFText_GetCharIndexAtPos(&request)
	if err == nil && found.CharIndex < 0 {
		request.YTolerance = wholePage
		found, err = r.engine.FPDFText_GetCharIndexAtPos(&request)
	}
	if err != nil {
		return 0, err
	}
	return found.CharIndex, nil
}

// revealPage keeps PDFium from dropping text. It leaves out each text object that
// draws nothing, and a character draws nothing if its font is not embedded and the
// built-in Latin fonts lack it. That loses CJK text that is set one character at a time.
// It also hands the paths and the bounds of the text to strikes, which saves a second walk.
func (r *pdfReader) revealPage(page requests.Page, strikes *strikeFinder) error {
	count, err := r.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	for i := 0; err == nil && i < count.Count; i++ {
		object, err := r.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err == nil {
			err = r.reveal(object.PageObject, placement{A: 1, D: 1}, strikes)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (r *pdfReader) reveal(object references.FPDF_PAGEOBJECT, at placement, strikes *strikeFinder) error {
	r.handles++
	kind, err := r.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	switch {
	case err != nil:
		return err
	case kind.Type == enums.FPDF_PAGEOBJ_TEXT:
		bounds, err := r.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
		if err != nil {
			return err
		}
		strikes.textBoxes = append(strikes.textBoxes, at.onPage(*bounds))
		return r.revealText(object, bounds.Right-bounds.Left)
	case kind.Type == enums.FPDF_PAGEOBJ_PATH:
		strikes.addPath(object, at)
		return nil
	case kind.Type != enums.FPDF_PAGEOBJ_FORM: // a group of objects
		return nil
	}
	at = at.nested(orZero(r.engine.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})).Matrix)
	count, err := r.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
	for i := 0; err == nil && i < count.Count; i++ {
		inner, err := r.engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
		if err == nil {
			err = r.reveal(inner.PageObject, at, strikes)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// A placement scales and moves the objects of a group onto the page. It is zero for a group that is turned.
type placement structs.FPDF_FS_MATRIX

func (p placement) nested(m structs.FPDF_FS_MATRIX) placement {
	if m.B != 0 || m.C != 0 {
		return placement{}
	}
	return placement{A: p.A * m.A, D: p.D * m.D, E: p.A*m.E + p.E, F: p.D*m.F + p.F}
}

func (p placement) onPage(b responses.FPDFPageObj_GetBounds) structs.FPDF_FS_RECTF {
	x1, x2, y1, y2 := p.A*b.Left+p.E, p.A*b.Right+p.E, p.D*b.Bottom+p.F, p.D*b.Top+p.F
	return structs.FPDF_FS_RECTF{Left: min(x1, x2), Right: max(x1, x2), Bottom: min(y1, y2), Top: max(y1, y2)}
}

// revealText gives a text object without width an outline, which counts towards its bounds.
func (r *pdfReader) revealText(object references.FPDF_PAGEOBJECT, width float32) error {
	const minWidth = 0.01 // PDFium's own threshold, in points
	if width >= minWidth {
		return nil
	}
	if _, err := r.engine.FPDFTextObj_SetTextRenderMode(&requests.FPDFTextObj_SetTextRenderMode{PageObject: object, TextRenderMode: enums.FPDF_TEXTRENDERMODE_STROKE}); err != nil {
		return err
	}
	if _, err := r.engine.FPDFPageObj_SetStrokeWidth(&requests.FPDFPageObj_SetStrokeWidth{PageObject: object, StrokeWidth: 1}); err != nil {
		return err
	}
	// A transform, even one that moves nothing, has the bounds computed again.
	_, err := r.engine.FPDFPageObj_Transform(&requests.FPDFPageObj_Transform{PageObject: object, Transform: structs.FPDF_FS_MATRIX{A: 1, D: 1}})
	return err
}
