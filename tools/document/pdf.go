package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPDFPages  = 20_000
	maxPDFMemory = 256 << 20 // for the engine, besides the file
	wasmPageSize = 64 << 10
	// maxPDFHandles is the page objects after which the engine is started anew.
	// go-pdfium keeps some 200 bytes for each until then, and has no call to free them.
	maxPDFHandles = 250_000
)

// newRuntimeConfig is a variable because compiling takes minutes under the race detector.
var newRuntimeConfig = wazero.NewRuntimeConfig

// pdfTurn admits one conversion at a time, which bounds memory and lets the
// first one fill the cache for the rest.
var pdfTurn = make(chan struct{}, 1)

func pdfText(ctx context.Context, data, cacheDir string) (string, error) {
	select {
	case pdfTurn <- struct{}{}:
		defer func() { <-pdfTurn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	pdf, err := openPDF(ctx, data, cacheDir)
	if err != nil {
		return "", err
	}
	defer func() { pdf.close() }()

	// PDFium marks a hyphen that ends a line with one of two codes, and drops the line end.
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x02", "-\n", "\ufffe", "-\n", "\x00", "")
	var all strings.Builder
	var withText, damaged int
	for index := 0; index < pdf.pages && ctx.Err() == nil; index++ {
		if pdf.handles > maxPDFHandles {
			pdf.close()
			if pdf, err = openPDF(ctx, data, cacheDir); err != nil {
				return "", err
			}
		}
		text, err := pdf.pageText(index)
		switch text = strings.TrimSpace(plain.Replace(text)); {
		case err != nil && strings.Contains(err.Error(), "wasm"): // a trap, after which the engine is unsound
			return "", fmt.Errorf("is damaged at page %d, or expands there to over %d MB", index+1, maxPDFMemory>>20)
		case err != nil:
			text, damaged = "[this page is damaged]", damaged+1
		case text == "":
			text = "[no text: a blank or scanned page]"
		default:
			withText++
		}
		if fmt.Fprintf(&all, "--- Page %d of %d ---\n%s\n", index+1, pdf.pages, text); all.Len() > maxTextSize {
			return "", errTooMuchText
		}
	}
	switch {
	case withText > 0:
		return all.String(), nil
	case damaged > 0:
		return "", errors.New("is a damaged PDF whose pages cannot be read; ask for another copy")
	}
	return "", errors.New("is a PDF without text, probably scanned; it needs OCR, or its pages as images (pdftoppm -png)")
}

// A pdfReader is one document, open in an engine of its own.
type pdfReader struct {
	engine   pdfium.Pdfium
	stop     func()
	document references.FPDF_DOCUMENT
	pages    int
	form     references.FPDF_FORMHANDLE // empty until a page has a field
	handles  int                        // page objects that the engine has handed out
}

func openPDF(ctx context.Context, data, cacheDir string) (*pdfReader, error) {
	engine, stop, err := startPDFium(ctx, cacheDir, len(data))
	if err != nil {
		return nil, fmt.Errorf("could not be read, as the PDF engine did not start: %w", err)
	}
	pdf := &pdfReader{engine: engine, stop: stop}
	if err := pdf.load(data); err != nil {
		stop()
		return nil, err
	}
	return pdf, nil
}

func (r *pdfReader) load(data string) error {
	file := unsafe.Slice(unsafe.StringData(data), len(data)) // only copied from
	opened, err := r.engine.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errors.New("is an encrypted PDF that needs a password; ask for a copy without one")
	}
	if err != nil {
		return errors.New("is a damaged or incomplete PDF; ask for another copy")
	}
	count, err := r.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	switch {
	case err != nil || count.PageCount <= 0:
		return errors.New("is a damaged PDF, with no pages; ask for another copy")
	case count.PageCount > maxPDFPages:
		return fmt.Errorf("has %d pages, over the limit of %d; split it", count.PageCount, maxPDFPages)
	}
	r.document, r.pages = opened.Document, count.PageCount
	return nil
}

// close takes nil for a reader that failed to open.
func (r *pdfReader) close() {
	if r == nil {
		return
	}
	if r.form != "" { // go-pdfium keeps open forms in a global table, and with them the engine
		_, _ = r.engine.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: r.form})
	}
	r.stop()
}

// startPDFium starts an engine that sees no files, ends with ctx, and gives
// all its memory back when it is stopped.
func startPDFium(ctx context.Context, cacheDir string, fileSize int) (engine pdfium.Pdfium, stop func(), err error) {
	config := newRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCloseOnContextDone(true).
		WithMemoryLimitPages(uint32((maxPDFMemory + fileSize) / wasmPageSize))
	compiled := filepath.Join(cacheDir, "pdfium")
	cache := wazero.NewCompilationCache()
	if cacheDir != "" {
		if kept, err := wazero.NewCompilationCacheWithDir(compiled); err == nil {
			cache = kept
		}
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, limit uint64) experimental.LinearMemory { return &engineMemory{limit: limit} })
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithMemoryAllocator(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), allocator),
		MaxTotal:      1,
		RuntimeConfig: config.WithCompilationCache(cache),
		FSConfig:      wazero.NewFSConfig(),
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil {
		cache.Close(context.Background())
		if cacheDir == "" || ctx.Err() != nil {
			return nil, nil, err
		}
		os.RemoveAll(compiled) // it is damaged, or the disk is full
		return startPDFium(ctx, "", fileSize)
	}
	stop = func() {
		pool.Close()
		cache.Close(context.Background())
		debug.FreeOSMemory() // an idle server would hold it for minutes
	}
	if engine, err = pool.GetInstanceWithContext(ctx); err != nil {
		stop()
	}
	return engine, stop, err
}

// engineMemory grows in two steps at most. The default's small ones leave several
// times the limit behind as garbage when a page expands without bound.
type engineMemory struct {
	data  []byte
	limit uint64
}

func (m *engineMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.data)) {
		room := m.limit
		if m.data == nil {
			room = min(3*size, room) // enough for most documents
		}
		m.data = append(make([]byte, 0, room), m.data...)
	}
	m.data = m.data[:size]
	return m.data
}

func (m *engineMemory) Free() { m.data = nil }
