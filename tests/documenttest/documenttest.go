// Package documenttest builds small documents for tests.
package documenttest

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Zip packs files, by name.
func Zip(files map[string]string) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(name) // writing to memory cannot fail
		_, _ = io.WriteString(file, files[name])
	}
	archive.Close()
	return data.String()
}

// Relations lists pairs of a kind and a target. Their ids are r1, r2 and so on.
func Relations(pairs ...string) string {
	list := "<Relationships>"
	for i := 0; i < len(pairs); i += 2 {
		mode := "Internal"
		if pairs[i] == "hyperlink" {
			mode = "External"
		}
		list += fmt.Sprintf(`<Relationship Id="r%d" Type="relationships/%s" Target="%s" TargetMode="%s"/>`, i/2+1, pairs[i], pairs[i+1], mode)
	}
	return list + "</Relationships>"
}

// Paragraph is a Word paragraph.
func Paragraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

// DOCX is a Word document with this body, and any further files.
func DOCX(body string, more map[string]string) string {
	files := map[string]string{
		"_rels/.rels":       Relations("officeDocument", "word/document.xml"),
		"word/document.xml": `<?xml version="1.0" encoding="UTF-8"?><w:document><w:body>` + body + "</w:body></w:document>",
	}
	maps.Copy(files, more)
	return Zip(files)
}

// PDF has a page for each text. An empty one gives a page with only a drawing.
func PDF(trailer string, pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	kids := ""
	for _, text := range pages {
		content := "0 0 50 50 re f"
		if text != "" {
			content = "BT /F 12 Tf 14 TL 72 700 Td (" + strings.ReplaceAll(text, "\n", ") Tj T* (") + ") Tj ET"
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			Stream("", content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	return PDFOf(trailer, objects...)
}

// Stream is a PDF stream with further entries in its dictionary.
func Stream(entries, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

// PDFOf is a file of these objects, numbered from 1. The first is the catalog.
func PDFOf(trailer string, objects ...string) string {
	file, index := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, index, len(objects)+1, trailer, len(file))
}
