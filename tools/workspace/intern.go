package workspace

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
	"weak"
)

// minShared is the size from which a text is worth sharing.
const minShared = 64 << 10

// sharedTexts finds the large texts of a file that are still in memory. It keeps none of them alive. One edit reads
// its file several times, to see that nobody else has changed it, and a buffer, the review and undo hold the same text.
var sharedTexts = struct {
	sync.Mutex
	byKey map[textKey][]weak.Pointer[byte]
}{byKey: map[textKey][]weak.Pointer[byte]{}}

type textKey struct {
	path string
	size int
}

// Intern returns an equal text of the same file that is in memory already, or else
// this one. Later calls and ReadText then return it, for as long as anything holds it.
func Intern(path, text string) string {
	if len(text) < minShared {
		return text
	}
	key, start := textKey{path, len(text)}, unsafe.StringData(text)
	known := textsInMemory(key)
	if i := slices.Index(known, text); i >= 0 {
		return known[i]
	}
	sharedTexts.Lock()
	defer sharedTexts.Unlock()
	sharedTexts.byKey[key] = append(sharedTexts.byKey[key], weak.Make(start))
	runtime.AddCleanup(start, func(key textKey) { textsInMemory(key) }, key)
	return text
}

// textsInMemory returns the shared texts that are alive, and forgets the others.
func textsInMemory(key textKey) (texts []string) {
	sharedTexts.Lock()
	defer sharedTexts.Unlock()
	sharedTexts.byKey[key] = slices.DeleteFunc(sharedTexts.byKey[key], func(pointer weak.Pointer[byte]) bool {
		start := pointer.Value()
		if start != nil {
			texts = append(texts, unsafe.String(start, key.size))
		}
		return start == nil
	})
	if len(texts) == 0 {
		delete(sharedTexts.byKey, key)
	}
	return texts
}

// ReadText reads all of r, which should hold size bytes of the file at path. If an equal text of
// that file is in memory already, it returns that one and allocates no second copy.
func ReadText(path string, size int, r io.Reader) (string, error) {
	chunk := make([]byte, min(max(size+1, bytes.MinRead), minShared))
	candidates := textsInMemory(textKey{path, size})
	for at := 0; len(candidates) > 0; at += len(chunk) {
		n, err := io.ReadFull(r, chunk)
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return "", err
		}
		matched := candidates[0][:at]
		candidates = slices.DeleteFunc(candidates, func(text string) bool { return text[at:min(at+len(chunk), size)] != string(chunk[:n]) })
		if len(candidates) == 0 {
			r = io.MultiReader(strings.NewReader(matched), bytes.NewReader(slices.Clone(chunk[:n])), r)
		} else if ended {
			return candidates[0], nil
		}
	}
	var text strings.Builder
	text.Grow(size)
	// The wrapper hides the reader's WriteTo, which would allocate 32 KB for each text, however short.
	if _, err := io.CopyBuffer(&text, struct{ io.Reader }{r}, chunk); err != nil {
		return "", err
	}
	return Intern(path, text.String()), nil
}
