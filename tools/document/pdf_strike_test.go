package document

import (
	"fmt"
	"strings"
	"testing"

	"patchpal-lsp/tests/documenttest"
)

// checkStrikes is a part of TestPDF, whose compiled engine it shares.
func checkStrikes(t *testing.T, cache string) {
	// Each character is 6 points wide, so "30" reaches from x = 118 to 130. The baseline is at y = 700.
	const text, plain, struck = "BT /F 10 Tf 100 700 Td (is 30 60 s) Tj ET ", "is 30 60 s", "is ~~30~~ 60 s"
	const strike = "118 702.5 12 0.6 re f "
	const strikeOut = "/Subtype/StrikeOut/Rect[118 697 130 709]/QuadPoints[118 709 130 709 118 697 130 697]"
	pages := []struct{ name, content, annotations, want string }{
		{"rectangle", text + strike, "", struck},
		{"line", text + "0.5 w 118 703 m 130 703 l S", "", struck},
		{"line just before its text", strike + text, "", struck},
		{"with the space after it", text + "118 702.5 18 0.6 re f", "", struck},
		{"with two spaces after it", "BT /F 10 Tf 100 700 Td (is 30  60 s) Tj ET 118 702.5 24 0.6 re f", "", struck},
		{"part of a word", text + "118 702.5 6 0.6 re f", "", "is ~~3~~0 60 s"},
		{"in pieces", text + strike + "130 702.5 6 0.6 re f 136 702.5 12 0.6 re f", "", "is ~~30 60~~ s"},
		{"in a scaled group", "0.5 0 0 0.5 20 30 cm /Group Do", "", struck},
		{"after an emoji", "BT /F 10 Tf 100 700 Td (@s 30 60 s) Tj ET " + strike, "", "😀s ~~30~~ 60 s"},
		{"annotation", text, "<<" + strikeOut + ">>", struck},
		{"annotation over two rows", text + "BT /F 10 Tf 100 680 Td (or so) Tj ET",
			"<</Subtype/StrikeOut/Rect[100 677 160 709]/QuadPoints[136 709 160 709 136 697 160 697 100 677 112 677 112 689 100 689]>>", "is 30 ~~60 s~~\n~~or~~ so"},
		{"comment within a strike", text + strike, "<</Subtype/Text/Rect[127 697 140 709]/Contents(why?)>>", struck + "\n[comment: why?]"},

		{"hidden annotation", text, "<<" + strikeOut + "/F 2>>", plain},
		{"highlight", text, "<<" + strings.Replace(strikeOut, "StrikeOut", "Highlight", 1) + ">>", plain},
		{"underline", text + "118 698.5 12 0.6 re f", "", plain},
		{"overline", text + "118 705.5 12 0.6 re f", "", plain},
		{"band", text + "118 701 12 4 re f", "", plain},
		{"rule", text + "50 702.5 300 0.6 re f", "", plain},
		{"line that starts before a label", text + "96 702.5 64 0.6 re f", "", plain},
		{"line that ends within a character", text + "100 702.5 28 0.6 re f", "", plain},
		{"line of a chart that is labelled later", strike + "BT /F 10 Tf 100 720 Td (title) Tj ET " + text, "", "title\n" + plain},
		{"dash that is drawn much later", text + "BT /F 10 Tf 100 680 Td " + strings.Repeat("(a) Tj (b) Tj ", 4) + "ET 118 702.5 6 0.6 re f", "", plain + "\nabababab"},
		{"fraction bar", "BT /F 10 Tf 118 706 Td (30) Tj 0 -13 Td (60) Tj ET " + strike, "", "30\n60"},
		{"too many paths", text + strings.Repeat("0 0 9 9 re f ", maxStrikePaths) + strike, "", plain},
	}
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 4 0 R>>",
		documenttest.Stream("", "1 beginbfchar <40> <D83DDE00> endbfchar"),
		documenttest.Stream("/Subtype/Form/BBox[0 0 612 792]/Matrix[1 0 0 1 5 7]", text+strike)}
	var kids string
	for _, page := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Annots[%s]/Contents %d 0 R>>", page.annotations, len(objects)+2), documenttest.Stream("", page.content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>/XObject<</Group 5 0 R>>>>>>", len(pages), kids)
	got, err := Text(t.Context(), PDF, documenttest.PDFOf("", objects...), cache)
	if err != nil {
		t.Fatal(err)
	}
	for i, page := range strings.Split(got, "--- Page ")[1:] {
		if _, body, _ := strings.Cut(strings.TrimSpace(page), "\n"); body != pages[i].want {
			t.Errorf("%s: got %q, want %q", pages[i].name, body, pages[i].want)
		}
	}
}
