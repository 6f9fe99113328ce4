package document

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"patchpal-lsp/tests/documenttest"
)

var para = documenttest.Paragraph

func styled(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr><w:r><w:t>" + text + "</w:t></w:r></w:p>"
}

func item(list, level int, text string) string {
	return styled(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list), text)
}

func wordParts() map[string]string {
	return map[string]string{
		"word/_rels/document.xml.rels": documenttest.Relations("hyperlink", "https://example.com/a", "styles", "styles.xml",
			"numbering", "/word/numbering.xml", "footnotes", "footnotes.xml", "header", "header1.xml", "header", "header1.xml", "comments", "comments.xml"),
		"word/styles.xml": `<w:styles><w:style w:styleId="Titre2"><w:name w:val="heading 2"/></w:style>
			<w:style w:styleId="Mine"><w:basedOn w:val="Titre2"/></w:style><w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style></w:styles>`,
		"word/numbering.xml": `<w:numbering><w:abstractNum w:abstractNumId="7">
			<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl>
			<w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl>
			<w:lvl w:ilvl="2"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>
			<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>
			<w:num w:numId="2"><w:abstractNumId w:val="7"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num></w:numbering>`,
		"word/footnotes.xml": `<w:footnotes><w:footnote w:id="0"><w:p><w:r><w:separator/></w:r></w:p></w:footnote><w:footnote w:id="2">` + para("In euros.") + `</w:footnote></w:footnotes>`,
		"word/header1.xml":   "<w:hdr>" + para("Draft") + "</w:hdr>",
		"word/comments.xml":  `<w:comments><w:comment w:id="0" w:author="Reviewer">` + para("Sure?") + `</w:comment></w:comments>`,
	}
}

func cell(content string) string { return "<w:tc>" + content + "</w:tc>" }

var wordCases = []struct{ name, body, want string }{
	{"runs", `<w:p><w:pPr><w:tabs><w:tab w:pos="9"/></w:tabs></w:pPr><w:r><w:rPr><w:b/></w:rPr><w:t>Gr</w:t></w:r><w:r><w:t>öße &amp;</w:t><w:tab/><w:t>a</w:t><w:noBreakHyphen/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r></w:p>`,
		"Größe &\ta-b\nc"},
	{"headings", styled(`<w:pStyle w:val="Mine"/>`, "Scope") + styled(`<w:pStyle w:val="Loop"/>`, "Body"), "## Scope\n\nBody"},
	{"table in its place", para("Before") + "<w:tbl><w:tr>" + cell(`<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`+para("Both")) + cell(para("Third")) + "</w:tr><w:tr>" +
		cell(para("a|b")) + cell("") + "<w:sdt><w:sdtContent>" + cell(para("one")+para("two")) + "</w:sdtContent></w:sdt></w:tr></w:tbl>" + para("After"),
		"Before\n\n| Both |  | Third |\n| --- | --- | --- |\n| a\\|b |  | one<br>two |\n\nAfter"},
	{"tracked changes and fields", `<w:p><w:del><w:r><w:delText>old</w:delText><w:tab/></w:r></w:del><w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom><w:r><w:instrText>PAGE</w:instrText></w:r><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>`, "new"},
	{"a text box once", `<w:p><w:r><w:t>Anchor</w:t><mc:AlternateContent><mc:Choice><wp:docPr descr="A box"/><w:txbxContent>` + para("Boxed") + `</w:txbxContent></mc:Choice><mc:Fallback><w:txbxContent>` + para("Boxed") + `</w:txbxContent></mc:Fallback></mc:AlternateContent></w:r></w:p>`,
		"Anchor[image: A box]\n\nBoxed"},
	{"link and note", `<w:p><w:hyperlink r:id="r1"><w:r><w:t>Price</w:t></w:r></w:hyperlink><w:r><w:footnoteReference w:id="2"/></w:r></w:p>`, "Price <https://example.com/a>[^footnote2]"},
	{"numbers", item(1, 0, "A") + item(1, 1, "B") + item(1, 1, "C") + item(1, 2, "D") + item(1, 0, "E") + item(1, 1, "F") + item(2, 0, "G") + item(2, 0, "H"),
		"I. A\n\n  I.a) B\n\n  I.b) C\n\n    - D\n\nII. E\n\n  II.a) F\n\nIX. G\n\nX. H"},
}

func TestDOCX(t *testing.T) {
	const rest = "\n\n[^footnote2]: In euros.\n\n[page header] Draft\n\n[^comment0]: Reviewer: Sure?\n"
	for _, c := range wordCases {
		checkText(t, c.name+".docx", documenttest.DOCX(c.body, wordParts()), "", c.want+rest)
	}
}

func box(placeholder, offset, text string) string {
	return "<p:sp><p:nvSpPr><p:nvPr>" + placeholder + "</p:nvPr></p:nvSpPr><p:spPr><a:xfrm>" + offset + "</a:xfrm></p:spPr><p:txBody><a:p><a:r><a:t>" + text + "</a:t></a:r></a:p></p:txBody></p:sp>"
}

func at(x, y int) string { return fmt.Sprintf(`<a:off x="%d" y="%d"/>`, x*10_000, y*10_000) }

func slide(shapes string) string {
	return "<p:sld><p:cSld><p:spTree>" + shapes + "</p:spTree></p:cSld></p:sld>"
}

var busySlide = slide(box("", at(0, 600), "Bottom") + box("", at(400, 300), "Right") + box("", at(0, 305), "Left") +
	box(`<p:ph idx="1"/>`, "", "Lead") + box(`<p:ph type="title"/>`, at(0, 650), "Plan") + box(`<p:ph type="sldNum"/>`, "", "7") +
	"<p:grpSp><p:grpSpPr><a:xfrm>" + at(0, 400) + "</a:xfrm></p:grpSpPr>" + box("", at(0, 90), "Second") + box("", at(0, 0), "First") + "</p:grpSp>" +
	"<p:graphicFrame><p:xfrm>" + at(0, 500) + "</p:xfrm><a:graphic><a:graphicData><a:tbl><a:tr><a:tc><a:p><a:r><a:t>Q1</a:t></a:r></a:p></a:tc><a:tc/></a:tr></a:tbl></a:graphicData></a:graphic></p:graphicFrame>")

// deck shows slide2.xml first, as after a user has moved it.
func deck(first string) string {
	return documenttest.Zip(map[string]string{
		"_rels/.rels":                      documenttest.Relations("officeDocument", "ppt/presentation.xml"),
		"ppt/presentation.xml":             `<p:presentation><p:sldIdLst><p:sldId id="1" r:id="r2"/><p:sldId r:id="r1" id="2"/></p:sldIdLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels":  documenttest.Relations("slide", "slides/slide1.xml", "slide", "slides/slide2.xml"),
		"ppt/slides/slide1.xml":            strings.Replace(slide(box("", "", "Spare")), "<p:sld>", `<p:sld show="0">`, 1),
		"ppt/slides/slide2.xml":            first,
		"ppt/slides/_rels/slide2.xml.rels": documenttest.Relations("notesSlide", "../notes.xml", "slideLayout", "../layout.xml"),
		"ppt/notes.xml":                    slide(box(`<p:ph type="sldNum"/>`, "", "1") + box(`<p:ph type="body"/>`, "", "Speak slowly.")),
		"ppt/layout.xml":                   slide(box(`<p:ph idx="1"/>`, "", "Click to edit")),
		"ppt/_rels/layout.xml.rels":        documenttest.Relations("slideMaster", "master.xml"),
		"ppt/master.xml":                   slide(box(`<p:ph type="body"/>`, at(0, 100), "Master text")),
	})
}

func TestPPTXIsInReadingOrder(t *testing.T) {
	checkText(t, "talk.pptx", deck(busySlide), "", "--- Slide 1 ---\n# Plan\n\nLead\n\nLeft\n\nRight\n\nFirst\n\nSecond\n\n"+
		"| Q1 |  |\n| --- | --- |\n\nBottom\n\nNotes: Speak slowly.\n\n--- Slide 2, hidden ---\nSpare\n")
}

// claiming packs a document's XML under a size that need not be true.
func claiming(size uint64, content string) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	file, _ := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: size, CompressedSize64: uint64(len(content))})
	fmt.Fprint(file, content)
	archive.Close()
	return data.String()
}

func TestBadOfficeFilesNameTheCause(t *testing.T) {
	good := documenttest.DOCX(para("text"), nil)
	links := strings.Repeat(`<w:hyperlink r:id="r1"/>`, 100)
	longLink := map[string]string{"word/_rels/document.xml.rels": documenttest.Relations("hyperlink", strings.Repeat("a", 1<<20))}
	for name, c := range map[string]struct{ data, cause string }{
		"cut":         {good[:len(good)/2], "damaged"},
		"bad XML":     {documenttest.DOCX("<w:p></w:r>", nil), "damaged"},
		"entity":      {documenttest.DOCX(para("&outside;"), nil), "damaged"},
		"no part":     {documenttest.Zip(map[string]string{"a": ""}), `lacks "word/document.xml"`},
		"sheet":       {documenttest.Zip(map[string]string{"_rels/.rels": documenttest.Relations("officeDocument", "book.xml"), "book.xml": "<workbook/>"}), "not a Word or PowerPoint"},
		"password":    {compoundMark + strings.Join(strings.Split("EncryptedPackage", ""), "\x00"), "encrypted"},
		"old":         {compoundMark + "\x00", "Office 97"},
		"blank":       {documenttest.DOCX("<w:p/>", nil), "no text"},
		"bomb":        {claiming(8<<30, "<w:document/>"), "zip bomb"},
		"lying size":  {claiming(10, "<w:document>"+strings.Repeat(para("a"), 1000)+"</w:document>"), "damaged"},
		"endless tag": {claiming(17<<20, "<a b='"+strings.Repeat("c", 17<<20-6)), "zip bomb"},
		"deep":        {documenttest.DOCX(strings.Repeat("<w:tbl>", 100_000), nil), "nested"},
		"repeats":     {documenttest.DOCX("<w:p>"+links+"</w:p>", longLink), "over 64 MB of text"},
	} {
		checkText(t, name+".docx", c.data, "", "error: "+c.cause)
	}
}

func checkOutcome(t *testing.T, data string) {
	if text, err := officeText(t.Context(), data); (err == nil) == (text == "") {
		t.Errorf("got the text %q with the error %v", text, err)
	}
}

func FuzzDOCX(f *testing.F) {
	for _, c := range wordCases {
		f.Add(c.body, wordParts()["word/numbering.xml"], wordParts()["word/_rels/document.xml.rels"])
	}
	f.Fuzz(func(t *testing.T, body, numbering, relations string) {
		parts := wordParts()
		parts["word/numbering.xml"], parts["word/_rels/document.xml.rels"] = numbering, relations
		checkOutcome(t, documenttest.DOCX(body, parts))
	})
}

func FuzzPPTX(f *testing.F) {
	f.Add(busySlide)
	f.Add(slide(`<mc:AlternateContent><mc:Choice><p:pic/></mc:Choice></mc:AlternateContent><p:graphicFrame><a:graphic><a:graphicData><d:relIds r:dm="r1"/></a:graphicData></a:graphic></p:graphicFrame>`))
	f.Fuzz(func(t *testing.T, slide string) { checkOutcome(t, deck(slide)) })
}

func FuzzOfficeArchive(f *testing.F) {
	f.Add(deck(busySlide))
	f.Add(claiming(13, "<w:document/>"))
	f.Fuzz(checkOutcome)
}
