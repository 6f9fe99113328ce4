package search

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
	"time"
)

const (
	gramSize       = 4
	minFilterWords = 4
	maxFilterWords = 1 << 16

	// Filters are built after searches have paused for buildPause, or after buildSearches
	// of them. A process that searches once has exited by then, and is spared the work.
	buildPause    = 100 * time.Millisecond
	buildSearches = 3

	filterBytes = 80 // what a filter costs beside its bits
)

// A filter is a Bloom filter that can tell that a file lacks a string. It has bits set for each run
// of four bytes in the text, in any letter case.
type filter struct {
	stamp  stamp
	bits   []uint64 // a power of two of them
	binary bool
}

// A gram is the hash of a run of bytes. It picks a word of a filter, and two bits in it.
type gram uint32

func hashGram(text []byte) gram {
	return gram(uint64(binary.LittleEndian.Uint32(text)|0x20202020) * 0x9e3779b97f4a7c15 >> 32)
}

func (g gram) word(words int) int { return int(g>>12) & (words - 1) }

func (g gram) bits() uint64 { return 1<<(g%64) | 1<<(g>>6%64) }

// filterBits starts from up to four bits for each byte of text, and halves them while few are set.
func filterBits(text []byte, scratch *[maxFilterWords]uint64) []uint64 {
	if slices.ContainsFunc(oddLetters[:], func(letter string) bool { return newNeedle(letter, false).index(text) >= 0 }) {
		return []uint64{1<<64 - 1}
	}
	size := min(max(1<<bits.Len(uint(len(text)/32)), minFilterWords), maxFilterWords)
	words := scratch[:size]
	clear(words)
	for ; len(text) >= gramSize; text = text[1:] {
		g := hashGram(text)
		words[g.word(size)] |= g.bits()
	}
	for half := size / 2; half >= minFilterWords; half /= 2 {
		set := 0
		for i := range half {
			set += bits.OnesCount64(words[i] | words[half+i])
		}
		if set > half*64*2/5 {
			break
		}
		for i := range half {
			words[i] |= words[half+i]
		}
		words = words[:half]
	}
	return append([]uint64(nil), words...)
}

func (f *filter) mayContain(n *needle) bool {
	for _, g := range n.grams {
		if g.bits()&^f.bits[g.word(len(f.bits))] != 0 {
			return false
		}
	}
	return true
}

func (f *filter) size() int {
	if f == nil {
		return 0
	}
	return filterBytes + 8*cap(f.bits)
}

// wantFilters has filters built, in the background, for files that a search
// had to read. So the index reads nothing that a search was not permitted to.
func (x *Index) wantFilters(files []item) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return
	}
	for _, file := range files {
		if file.unfiltered && file.indexed && (x.fits(filterBytes+8*maxFilterWords) || file.filter.Load() != nil) {
			if x.unfiltered == nil {
				x.unfiltered = map[*node]struct{}{}
			}
			x.unfiltered[file.node] = struct{}{}
		}
	}
	switch {
	case x.searched != nil:
		select {
		case x.searched <- struct{}{}:
		default:
		}
	case len(x.unfiltered) > 0:
		ctx, stop := context.WithCancel(context.Background())
		searched := make(chan struct{}, buildSearches)
		x.stop, x.searched = stop, searched
		x.builder.Go(func() {
			defer stop()
			awaitPause(ctx, searched)
			x.buildFilters(ctx)
		})
	}
}

func awaitPause(ctx context.Context, searched <-chan struct{}) {
	for range buildSearches - 1 {
		select {
		case <-searched:
		case <-time.After(buildPause):
			return
		case <-ctx.Done():
			return
		}
	}
}

func (x *Index) buildFilters(ctx context.Context) {
	var r reader
	scratch := new([maxFilterWords]uint64)
	for {
		x.mu.Lock()
		batch := x.unfiltered
		x.unfiltered = nil
		if len(batch) == 0 {
			x.searched = nil
			x.mu.Unlock()
			return
		}
		x.mu.Unlock()
		for n := range batch {
			if ctx.Err() != nil {
				break
			}
			x.setFilter(n, r.filterOf(n, scratch))
		}
	}
}

// filterOf returns nil for a file that cannot have a filter, or not yet.
func (r *reader) filterOf(n *node, scratch *[maxFilterWords]uint64) *filter {
	now := time.Now()
	f := &filter{}
	why := r.read(n.path, true, func(text []byte, _ bool) bool {
		f.bits = filterBits(text, scratch)
		return true
	})
	f.stamp, f.binary = r.stamp, why == notText
	if why != included && why != notText || !f.stamp.trusted(now) {
		return nil
	}
	return f
}

func (x *Index) setFilter(n *node, f *filter) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.unfiltered, n)
	x.held -= n.filter.Swap(nil).size()
	if n.indexed && x.fits(f.size()) {
		n.filter.Store(f)
		x.held += f.size()
	}
}
