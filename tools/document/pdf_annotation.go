package document

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// An annotation is text that lies over a page and is no part of its content:
// a form field's value, text that was typed onto the page, or a comment.
type annotation struct {
	text  string
	box   structs.FPDF_FS_RECTF
	after int // the index of the nearest character of the page
}

func (r *pdfReader) annotations(page requests.Page, strikes *strikeFinder) ([]annotation, error) {
	count, err := r.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return nil, err
	}
	var found []annotation
	for i := range count.Count {
		opened, err := r.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue // a null entry, which tools leave when they delete one
		}
		strikes.addAnnotation(opened.Annotation)
		if text := r.annotationText(opened.Annotation); text != "" {
			if place, err := r.engine.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: opened.Annotation}); err == nil {
				found = append(found, annotation{text: text, box: place.Rect})
			}
		}
		if _, err := r.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// orZero takes the answer of a getter. go-pdfium reports a property that is not set as an error.
func orZero[T any](answer *T, err error) (value T) {
	if err == nil {
		value = *answer
	}
	return value
}

func (r *pdfReader) annotationText(a references.FPDF_ANNOTATION) string {
	label := "comment"
	switch orZero(r.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP: // a popup repeats its parent's text
		return ""
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		label = "field"
	case enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		label = "added text"
	}
	if r.isHidden(a) {
		return ""
	}
	text := r.stringEntry(a, "Contents")
	if label == "field" {
		var name string
		name, text = r.field(a)
		label = strings.TrimSpace("field " + name)
	}
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

func (r *pdfReader) isHidden(a references.FPDF_ANNOTATION) bool {
	return orZero(r.engine.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0
}

// field returns the name and the value of the form field that a widget shows.
func (r *pdfReader) field(widget references.FPDF_ANNOTATION) (name, value string) {
	if r.form == "" {
		r.form = orZero(r.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: r.document, FormFillInfo: noViewer})).FormHandle
	}
	engine, form := r.engine, r.form
	name = cmp.Or(
		orZero(engine.FPDFAnnot_GetFormFieldAlternateName(&requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: form, Annotation: widget})).FormFieldAlternateName,
		orZero(engine.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: form, Annotation: widget})).FormFieldName,
		r.stringEntry(widget, "T"))
	value = orZero(engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: form, Annotation: widget})).FormFieldValue
	// Merging PDFs often keeps the widgets and drops the form that lists them.
	value = cmp.Or(value, r.stringEntry(widget, "V"))
	checked := cmp.Or(r.stringEntry(widget, "AS"), value, "Off") != "Off" // AS names the state that is drawn

	switch orZero(engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: form, Annotation: widget})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX:
		if checked {
			return name, "checked"
		}
		return name, "not checked"
	case enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON: // each button of the group is a widget, and only the chosen one speaks
		if !checked {
			return name, ""
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		return name, cmp.Or(r.chosenOptions(widget), value)
	}
	return name, value
}

func (r *pdfReader) stringEntry(a references.FPDF_ANNOTATION, key string) string {
	return orZero(r.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// chosenOptions returns the labels that a list shows as chosen. Its value may be only a code, or the first of them.
func (r *pdfReader) chosenOptions(widget references.FPDF_ANNOTATION) string {
	var labels []string
	for i := range orZero(r.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: r.form, Annotation: widget})).OptionCount {
		if orZero(r.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: r.form, Annotation: widget, Index: i})).IsOptionSelected {
			labels = append(labels, orZero(r.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: r.form, Annotation: widget, Index: i})).OptionLabel)
		}
	}
	return strings.Join(labels, ", ")
}

// noViewer has the callbacks that PDFium requires of a viewer before it reads a form.
var noViewer = structs.FPDF_FORMFILLINFO{
	FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
	FFI_SetCursor:          func(enums.FXCT) {},
	FFI_SetTimer:           func(int, func(int)) int { return 0 },
	FFI_KillTimer:          func(int) {},
	FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
	FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
	FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
	FFI_ExecuteNamedAction: func(string) {},
}
