package lsp

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxReviewBytes bounds the text that is kept for review. Past it, the files
// edited longest ago count as kept.
const maxReviewBytes = 128 << 20

// review tracks the agent's hunks that the user has neither kept nor reverted.
type review struct {
	mu      sync.Mutex
	count   int
	files   map[string]*reviewed
	changed map[string]bool // paths whose hunks the client may have wrong
	held    string          // the path of an edit on its way, which must not be taken for typing
}

// reviewed is one file's hunks, in the text that it had when last looked at.
type reviewed struct {
	text      string
	hunks     []hunk
	created   bool
	edited    int  // when, by review.count
	published bool // the client has these hunks, at these places
}

// A hunk is whole lines of the agent's, and in Text what stood there before.
type hunk struct {
	textedit.Edit
	id string
}

// touch notes that files may have changed, all of them if none is named, and
// reports whether any has hunks.
func (r *review) touch(paths ...string) (tracked bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(paths) == 0 {
		paths = slices.Collect(maps.Keys(r.files))
	}
	for _, path := range paths {
		if r.files[path] != nil {
			r.changed[path], tracked = true, true
		}
	}
	return tracked
}

// hold leaves a file's hunks as they are until the next call.
func (r *review) hold(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.files[r.held] != nil {
		r.changed[r.held] = true
	}
	r.held = path
}

// asShown calls look with a file's hunks if the client shows just these, which spares reading the file.
func (r *review) asShown(path string, look func(*reviewed)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.files[path]
	shown := f != nil && f.published && !r.changed[path] && r.held != path
	if shown {
		look(f)
	}
	return shown
}

func (r *review) takeChanged() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer clear(r.changed)
	return slices.Sorted(maps.Keys(r.changed))
}

// add takes in a change that has landed. One that touches an earlier hunk joins it.
func (r *review) add(c workspace.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.files == nil {
		r.files, r.changed = map[string]*reviewed{}, map[string]bool{}
	}
	r.changed[c.After.Path] = true
	r.shed()
	f := r.files[c.After.Path]
	if f == nil || len(f.hunks) == 0 {
		f = &reviewed{text: c.Before.Text, created: !c.Before.Exists}
		r.files[c.After.Path] = f
	}
	f.follow(c.Before.Text)
	original := f.without(f.hunks)
	earlier := map[[2]string][]string{}
	for _, h := range f.hunks {
		key := [2]string{h.Text, f.text[h.Start:h.End]}
		earlier[key] = append(earlier[key], h.id)
	}
	r.count++
	f.text, f.hunks, f.edited, f.published = c.After.Text, nil, r.count, false
	if !c.After.Exists {
		return
	}
	for _, edit := range textedit.Hunks(f.text, original) {
		key := [2]string{edit.Text, f.text[edit.Start:edit.End]}
		if len(earlier[key]) == 0 {
			r.count++
			earlier[key] = []string{"hunk-" + strconv.Itoa(r.count)}
		}
		edit.Text = strings.Clone(edit.Text)
		f.hunks, earlier[key] = append(f.hunks, hunk{edit, earlier[key][0]}), earlier[key][1:]
	}
}

func (r *review) shed() {
	size := 0
	for _, f := range r.files {
		size += len(f.text)
	}
	if size <= maxReviewBytes {
		return
	}
	for _, f := range slices.SortedFunc(maps.Values(r.files), func(a, b *reviewed) int { return a.edited - b.edited }) {
		if size > maxReviewBytes {
			size -= len(f.text)
			*f = reviewed{}
		}
	}
}

// dismiss ends the review of some hunks.
func (f *reviewed) dismiss(hunks []hunk) {
	ids := map[string]bool{}
	for _, h := range hunks {
		ids[h.id] = true
	}
	f.hunks, f.published = slices.DeleteFunc(f.hunks, func(h hunk) bool { return ids[h.id] }), false
}

// without returns the text with some hunks reverted.
func (f *reviewed) without(hunks []hunk) string {
	var edits []textedit.Edit
	for _, h := range hunks {
		edits = append(edits, h.Edit)
	}
	return textedit.Apply(f.text, edits)
}

// follow moves the hunks to a newer text. One that was typed over is the user's now.
func (f *reviewed) follow(text string) {
	if text == f.text {
		return
	}
	typed := textedit.Hunks(f.text, text)
	var kept []hunk
	shift, lines := 0, 0
	for _, h := range f.hunks {
		for len(typed) > 0 && typed[0].End <= h.Start {
			shift += len(typed[0].Text) - (typed[0].End - typed[0].Start)
			lines += strings.Count(typed[0].Text, "\n") - strings.Count(f.text[typed[0].Start:typed[0].End], "\n")
			// Lines that come back where they were removed are that hunk, undone.
			if h.Start == h.End && typed[0].Start == h.Start && typed[0].Text == h.Text {
				h.id = ""
			}
			typed = typed[1:]
		}
		if h.id == "" || len(typed) > 0 && typed[0].Start < h.End || h.Start == h.End && len(typed) > 0 && typed[0].Start < h.Start {
			f.published = false
			continue
		}
		h.Start, h.End = h.Start+shift, h.End+shift
		kept, f.published = append(kept, h), f.published && lines == 0
	}
	f.text, f.hunks = text, kept
}
