package document

import (
	"testing"

	"patchpal-lsp/tests/documenttest"
)

// checkScripts is a part of TestPDF, whose compiled engine it shares.
func checkScripts(t *testing.T, cache string) {
	const content = `BT /F 12 Tf 72 700 Td (not 106 but 10) Tj /F 8 Tf 4 Ts (6) Tj 0 Ts ET
BT /F 12 Tf 72 680 Td (CO) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts ( at 10) Tj /F 8 Tf 4 Ts (-12) Tj /F 12 Tf 0 Ts (-100) Tj ET
BT /F 1 Tf 12 0 0 12 72 660 Tm (5 m) Tj 8 0 0 8 92 664 Tm (2) Tj ET
BT /F 12 Tf 72 640 Td (small A) Tj /F 8 Tf (4) Tj /F 12 Tf ( and a shaky 1) Tj 0.3 Ts (2) Tj 0 Ts ET
BT /F 12 Tf 0 1 -1 0 300 300 Tm (turned m12) Tj ET`
	pdf := documenttest.PDFOf("", "<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[4 0 R]>>", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents 5 0 R>>", documenttest.Stream("", content))
	checkText(t, "paper.pdf", pdf, cache, `--- Page 1 of 1 ---
not 106 but 10<sup>6</sup>
CO<sub>2</sub> at 10<sup>-12</sup>-100
5 m<sup>2</sup>
small A4 and a shaky 12
turned m12
`)
}
