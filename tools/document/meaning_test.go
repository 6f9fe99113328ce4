package document

import (
	"testing"

	"patchpal-lsp/tests/documenttest"
)

func wordRun(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

// mathOf wraps content in an Office Math element. Content that is no XML becomes a run.
func mathOf(name string, content ...string) string {
	out := "<m:" + name + ">"
	for _, c := range content {
		if c[0] != '<' {
			c = "<m:r><m:t>" + c + "</m:t></m:r>"
		}
		out += c
	}
	return out + "</m:" + name + ">"
}

var halfOfXSquared = mathOf("oMath", mathOf("f", mathOf("num", mathOf("sSup", mathOf("e", "x"), mathOf("sup", "2"))), mathOf("den", "2")))

func TestWordMarksRaisedLoweredAndStruckText(t *testing.T) {
	const raised, struck = `<w:vertAlign w:val="superscript"/>`, "<w:strike/>"
	styles := map[string]string{
		"word/_rels/document.xml.rels": documenttest.Relations("styles", "styles.xml"),
		"word/styles.xml": `<w:styles><w:style w:styleId="Gone"><w:rPr><w:dstrike/></w:rPr></w:style>
			<w:style w:styleId="Old"><w:basedOn w:val="Gone"/></w:style><w:style w:styleId="Power"><w:rPr>` + raised + `</w:rPr></w:style></w:styles>`,
	}
	for want, content := range map[string]string{
		"10<sup>6</sup> rows":                      wordRun("", "10") + wordRun(raised, "6") + wordRun("", " rows"),
		"2<sup>-10</sup>":                          wordRun("", "2") + wordRun(raised, "-") + wordRun(raised+"<w:b/>", "10"),
		"CO<sub>2</sub>":                           wordRun("", "CO") + wordRun(`<w:vertAlign w:val="subscript"/>`, "2"),
		"~~3~~5 s":                                 wordRun(struck, "3") + wordRun(`<w:strike w:val="0"/>`, "5 s"),
		"~~not~~ now":                              wordRun(struck, "not ") + wordRun("", "now"),
		"m~~<sup>2</sup>~~":                        wordRun("", "m") + wordRun(struck+`<w:rStyle w:val="Power"/>`, "2"),
		"10<sup>3</sup> aligned":                   wordRun("", "10") + wordRun(`<w:position w:val="8"/>`, "3") + wordRun(`<w:position w:val="-2"/>`, " aligned"),
		"~~styled~~ kept":                          `<w:pPr><w:pStyle w:val="Old"/></w:pPr>` + wordRun("", "styled") + wordRun(`<w:dstrike w:val="false"/>`, " kept"),
		"once struck":                              wordRun("<w:rPrChange><w:rPr>"+struck+"</w:rPr></w:rPrChange>", "once struck"),
		`so $\frac{x^{2}}{2}$`:                     wordRun("", "so ") + halfOfXSquared,
		`$\sqrt[3]{8}\sqrt{2}$`:                    mathOf("oMathPara", mathOf("oMath", mathOf("rad", mathOf("deg", "3"), mathOf("e", "8")), mathOf("rad", "<m:deg/>", mathOf("e", "2")))),
		`$∑_{i=1}^{n}{\bar{x}}$`:                   mathOf("oMath", mathOf("nary", `<m:naryPr><m:chr m:val="∑"/></m:naryPr>`, mathOf("sub", "i=1"), mathOf("sup", "n"), mathOf("e", mathOf("acc", `<m:accPr><m:chr m:val="&#x305;"/></m:accPr>`, mathOf("e", "x"))))),
		`${(a+b)}^{2}$`:                            mathOf("oMath", mathOf("sSup", mathOf("e", mathOf("d", mathOf("e", "a+b"))), mathOf("sup", "2"))),
		`$\{\begin{matrix}1 & 2 \\ 3\end{matrix}$`: mathOf("oMath", mathOf("d", `<m:dPr><m:begChr m:val="{"/><m:endChr m:val=""/></m:dPr>`, mathOf("e", mathOf("m", mathOf("mr", mathOf("e", "1"), mathOf("e", "2")), mathOf("mr", mathOf("e", "3")))))),
	} {
		checkText(t, "a.docx", documenttest.DOCX("<w:p>"+content+"</w:p>", styles), "", want+"\n")
	}
}

func TestSlidesMarkRaisedLoweredAndStruckText(t *testing.T) {
	run := func(attributes, text string) string {
		return "<a:r><a:rPr " + attributes + "/><a:t>" + text + "</a:t></a:r>"
	}
	text := run("", "10") + run(`baseline="30000"`, "6") + run(`baseline="0" strike="noStrike"`, " H") + run(`baseline="-25%"`, "2") + run(`strike="sngStrike"`, " 3") + run("", "5 s ") +
		"<mc:AlternateContent><mc:Choice><a14:m>" + halfOfXSquared + "</a14:m></mc:Choice><mc:Fallback>" + run("", "x22") + "</mc:Fallback></mc:AlternateContent>"
	checkText(t, "a.pptx", deck(slide("<p:sp><p:txBody><a:p>"+text+"</a:p></p:txBody></p:sp>")), "",
		"--- Slide 1 ---\n10<sup>6</sup> H<sub>2</sub> ~~3~~5 s $\\frac{x^{2}}{2}$\n\nNotes: Speak slowly.\n\n--- Slide 2, hidden ---\nSpare\n")
}

// filledPage has a form without stored appearances, and CJK text in a font that is
// not embedded, one character at a time: on the page itself, and in a group.
func filledPage() string {
	widget := func(top, entries string) string {
		return "<</Type/Annot/Subtype/Widget/Rect[200 " + top + "2 300 " + top + "9]" + entries + ">>"
	}
	const states = "/AP<</N<</On 6 0 R/Off 6 0 R>>>>"
	return documenttest.PDFOf("",
		"<</Type/Catalog/Pages 2 0 R/AcroForm<</NeedAppearances true/Fields[8 0 R 9 0 R 10 0 R 11 0 R 12 0 R 13 0 R]>>>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</XObject<</X 6 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/C 5 0 R>>>>"+
			"/Annots[9 0 R 8 0 R null 10 0 R 11 0 R 12 0 R 14 0 R 15 0 R "+widget("55", "/FT/Tx/T(orphan)/V(kept)")+"<</Subtype/FreeText/Rect[200 502 300 509]/Contents(by hand)>>]>>",
		documenttest.Stream("", "BT /F 12 Tf 72 700 Td (Name) Tj 0 -50 Td (Agree) Tj 0 -50 Td (Country) Tj 0 -50 Td (Plan) Tj 0 -50 Td (Signed) Tj ET "+
			"BT /C 12 Tf 72 400 Td <0001> Tj 12 0 Td <0002> Tj ET BT /F 12 Tf 100 400 Td (500) Tj ET /X Do"),
		"<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/Identity-H/ToUnicode 7 0 R/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/SimSun"+
			"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/FontDescriptor<</Type/FontDescriptor/FontName/SimSun/Flags 4>>>>]>>",
		documenttest.Stream("/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</C 5 0 R>>>>", "BT /C 12 Tf 72 300 Td <0002> Tj ET"),
		documenttest.Stream("", "1 begincodespacerange <0000> <FFFF> endcodespacerange 2 beginbfchar <0001> <4E0D> <0002> <8D85> endbfchar"),
		widget("70", "/FT/Tx/T(f1)/TU(Full name)/V<FEFF005A006F00EB>"),
		widget("65", "/FT/Btn/T(agree)/V/On/AS/On"+states),
		widget("60", "/FT/Ch/Ff 131072/T(country)/Opt[[(de)(Germany)][(fr)(France)]]/V(fr)"),
		widget("60", "/FT/Tx/T(empty)"),
		widget("60", "/FT/Tx/F 2/T(hidden)/V(unseen)"),
		"<</FT/Btn/Ff 32768/T(plan)/V/Pro/Kids[14 0 R 15 0 R]>>",
		widget("55", "/Parent 13 0 R/AS/Off/AP<</N<</Free 6 0 R>>>>"),
		widget("55", "/Parent 13 0 R/AS/Pro/AP<</N<</Pro 6 0 R>>>>"))
}

func TestPDFShowsFormValuesAndTextInMissingFonts(t *testing.T) {
	checkText(t, "form.pdf", filledPage(), "", `--- Page 1 of 1 ---
Name
[field Full name: Zoë]
Agree
[field agree: checked]
Country
[field country: France]
Plan
[field plan: Pro]
[field orphan: kept]
Signed
[added text: by hand]
不超 500
超
`)
}
