package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"patchpal-lsp/tools/document"
	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// readStreamSize is the size, in bytes, past which a text file is not held whole.
const readStreamSize = 16 << 20

var readTools = func() []*Tool {
	file := Define("read_file", Reads, "Read text, a folder, an image, notebook, PDF, DOCX or PPTX. Every 10th line starts with its number, such as 20│. That prefix is not in the file.", planReadFile)
	file.Variant = Define("read_lines", Reads, "Read numbered lines of a file of any size. Both ends are included.", planReadLines)
	return []*Tool{file, file.Variant}
}()

type readFileArgs struct {
	Path      string `json:"path"`
	Offset    int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit     int    `json:"limit,omitempty" jsonschema:"lines"`
	EndLine   int    `json:"end_line,omitempty" hidden:"true"`
	SkipBytes int    `json:"skip_bytes,omitempty" jsonschema:"to go on in a cut line"`
}

type readLinesArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line,omitempty"`
	SkipBytes int    `json:"skip_bytes,omitempty" jsonschema:"to go on in a cut line"`
}

func planReadFile(ctx context.Context, env *Env, args readFileArgs) (Plan, error) {
	if args.Offset < 0 || args.Limit < 0 || args.SkipBytes < 0 {
		return Plan{}, errors.New("offset, limit and skip_bytes cannot be negative; lines count from 1")
	}
	ranged := args.Offset > 0 || args.Limit > 0 || args.SkipBytes > 0 || args.EndLine > 0
	if isFolder(env, args.Path) {
		return planLs(ctx, env, lsArgs{Path: args.Path})
	}
	return planRead(env, args.Path, readSpan{first: max(args.Offset, 1), count: args.Limit, skip: args.SkipBytes, ranged: ranged}, args.EndLine)
}

func isFolder(env *Env, path string) bool {
	at, err := env.Files.Locate(path)
	if path == "" || err != nil {
		return false
	}
	info, err := os.Stat(at.Path)
	return err == nil && info.IsDir()
}

func planReadLines(_ context.Context, env *Env, args readLinesArgs) (Plan, error) {
	if args.StartLine < 0 || args.SkipBytes < 0 {
		return Plan{}, errors.New("start_line and skip_bytes cannot be negative; lines count from 1")
	}
	return planRead(env, args.Path, readSpan{first: max(args.StartLine, 1), skip: args.SkipBytes, ranged: true, numbered: true}, args.EndLine)
}

func planRead(env *Env, path string, span readSpan, endLine int) (Plan, error) {
	switch {
	case path == "":
		return Plan{}, errors.New("the path is empty; name a file")
	case endLine >= span.first:
		span.count = endLine - span.first + 1
	case endLine != 0 && endLine != -1: // models write -1 for the end of the file
		return Plan{}, fmt.Errorf("end_line %d comes before start_line %d", endLine, span.first)
	}
	at, err := env.Files.Locate(path)
	if err != nil {
		return Plan{}, err
	}
	return Plan{Title: "Read " + at.Name + span.title(), Run: func(ctx context.Context, _ Approval) (Result, error) {
		if info, err := os.Stat(at.Path); err == nil && info.Size() > readStreamSize && !notebook.Is(at.Name) {
			return readLarge(ctx, env, path, at, span)
		}
		return readHeld(ctx, env, path, span)
	}}, nil
}

// readHeld reads a file that may be held in memory.
func readHeld(ctx context.Context, env *Env, path string, span readSpan) (Result, error) {
	file, err := env.Files.ReadOrNew(path)
	if err != nil {
		return Result{}, err
	}
	if !file.Exists {
		return Result{}, noteMissing(env, file)
	}
	if notebook.Is(file.Name) {
		return readNotebook(ctx, env, file, span)
	}
	data := file.Verbatim().Text
	switch kind := document.KindOf(file.Name, data); kind {
	case document.Image:
		return imageResult(env.Options, file.Name, data)
	case document.PDF, document.Office:
		text, err := document.Text(ctx, kind, data, env.Options.CacheDir)
		if err != nil {
			return Result{}, fmt.Errorf("%s %w", file.Name, err)
		}
		return span.ofText(ctx, file.Name, text)
	}
	if err := refuseAsText(env, file.Name, file.Text, int64(len(file.Text)), span); err != nil {
		return Result{}, err
	}
	span.marked = true
	result, err := span.ofText(ctx, file.Name, file.Text)
	if err == nil {
		env.Seen.Note(file, !span.ranged && (result.Footer == "" || file.Text == ""))
	}
	return result, err
}

// noteMissing returns the error that tells the model of a missing file, and remembers that it was told.
func noteMissing(env *Env, file workspace.File) error {
	env.Seen.Note(file, true)
	return env.Files.Missing(file.Name)
}

// readLarge streams a file, so that memory does not grow with its size.
func readLarge(ctx context.Context, env *Env, path string, at workspace.Location, span readSpan) (Result, error) {
	file, size, err := env.Files.Open(path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	head, _ := text.Peek(text.Size()) // a failure shows again when the lines are read
	kind := document.KindOf(at.Name, string(head))
	if result, answered, err := screenImage(env.Options, at.Name, size); answered && kind == document.Image {
		return result, err
	}
	switch {
	case kind == document.Other && textedit.OnlyCR(string(head)) && size <= workspace.MaxFileSize:
		return readHeld(ctx, env, path, span) // only all of it tells what ends a line
	case kind == document.Other:
	case size > workspace.MaxFileSize:
		return Result{}, fmt.Errorf("%s is over %d MB, too large to convert; split it", at.Name, workspace.MaxFileSize>>20)
	default:
		return readHeld(ctx, env, path, span)
	}
	if err := refuseAsText(env, at.Name, string(head), size, span); err != nil {
		return Result{}, err
	}
	span.marked = true
	return span.ofStream(ctx, at.Name, text, 0)
}

// refuseAsText says why a file that starts with head is not shown, if it is not.
func refuseAsText(env *Env, name, head string, size int64, span readSpan) error {
	if workspace.IsBinary(head) {
		return fmt.Errorf("%s is a binary file (%s, %d bytes); examine it with a command made for its format", name, http.DetectContentType([]byte(head[:min(len(head), 512)])), size)
	}
	if limit := env.Options.MaxFileSize; !span.ranged && limit > 0 && size > limit {
		return fmt.Errorf("%s has %d bytes, over the limit of %d; give offset and limit to read a part", name, size, limit)
	}
	return nil
}
