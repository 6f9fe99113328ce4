package search

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// toRead returns how many files a search for word would open.
func (p *project) toRead(t testing.TB, word string) (count int) {
	items, err := p.newWalk(p.view).candidates(t.Context(), Scope{}, allOf([]string{word}, false))
	must(t, err)
	for _, it := range items {
		if it.why == included {
			count++
		}
	}
	return count
}

func (p *project) requireIndex(t testing.TB) {
	dir, err := openFolder(p.root)
	must(t, err)
	defer dir.close()
	if !dir.stampsAreReliable() {
		t.Skip("nothing is indexed on this file system")
	}
}

// warm searches until the index spares all reading but that of so many files.
func (p *project) warm(t testing.TB, unfiltered int) {
	p.requireIndex(t)
	for deadline := time.Now().Add(time.Minute); p.toRead(t, "qzjxvwkqzjxw") > unfiltered; {
		if time.Now().After(deadline) {
			t.Fatal("the files got no filters")
		}
		p.grep(t, "qzjxvwkqzjxw")
		p.builder.Wait()
	}
}

func TestAWarmIndexSeesEveryChangeAtOnce(t *testing.T) {
	p := create(t, files{
		"kept": "other", "rewritten": "before", "backdated": "before", "replaced": "before", "spare": "needle", "removed": "needle",
		"binary": "\x00efore", "old/moved": "needle", "becomes": "before", "sub/.gitignore": "shown\n", "sub/shown": "needle", "sub/hidden": "needle",
		"typed": "before", "quiet/other": "",
	})
	p.warm(t, 0)
	equal(t, p.toRead(t, "needle"), 4)

	at := func(name string) string { return filepath.Join(p.root, name) }
	info, err := os.Stat(at("backdated"))
	must(t, err)
	must(t, os.Remove(at("removed")))
	must(t, os.Remove(at("becomes")))
	must(t, os.Rename(at("spare"), at("replaced")))
	must(t, os.Rename(at("old"), at("new")))
	write(t, p.root, files{"rewritten": "needle", "backdated": "needle", "binary": "needle", "becomes/folder": "needle", "quiet/added": "needle", "sub/.gitignore": "hidden"})
	must(t, os.Chtimes(at("backdated"), info.ModTime(), info.ModTime()))
	p.ws.Open(workspace.Buffer{Path: at("typed"), Text: "needle"})

	equal(t, strings.ReplaceAll(p.grep(t, "needle"), ":1:needle\n", " "),
		"backdated becomes/folder binary new/moved quiet/added replaced rewritten sub/shown typed ")
}

// A kernel with fine timestamps never gives two changes the same stamp. So this
// test hands the second change the first one's stamp, as a coarse clock would.
func TestTwoChangesWithinOneClockTickAreBothSeen(t *testing.T) {
	p := create(t, nil)
	p.requireIndex(t)
	// Only a round that is quicker than a clock tick counts, and a busy machine has few of those.
	for tried, deadline := 0, time.Now().Add(time.Minute); tried < 20; {
		began := time.Now()
		if began.After(deadline) {
			t.Fatalf("only %d rounds were quick enough", tried)
		}
		name := fmt.Sprint("file", began.UnixNano())
		write(t, p.root, files{name: "first"})
		equal(t, p.grep(t, "first"), name+":1:first\n")
		p.buildFilters(t.Context())
		if time.Since(began) < fineTick/2 {
			tried++
			write(t, p.root, files{name: "again", name + "-new": "again"})
			p.restamp(t)
			equal(t, p.grep(t, "again"), name+":1:again\n"+name+"-new:1:again\n")
		}
		os.Remove(filepath.Join(p.root, name))
		os.Remove(filepath.Join(p.root, name+"-new"))
	}
}

// restamp makes the root's listing and filters carry the stamps that the disk has now.
func (p *project) restamp(t *testing.T) {
	dir, err := openFolder(p.root)
	must(t, err)
	defer dir.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.folders[p.root]
	held.stamp, _ = dir.stamp()
	for _, n := range held.nodes {
		if f := n.filter.Load(); f != nil {
			f.stamp, _ = dir.stampOf(n)
		}
	}
}

func TestAStampInWholeSecondsIsTrustedLater(t *testing.T) {
	second := time.Unix(1_700_000_000, 0)
	equal(t, stamp{changed: second.UnixNano()}.trusted(second.Add(time.Second)), false)
	equal(t, stamp{changed: second.UnixNano()}.trusted(second.Add(3*time.Second)), true)
	equal(t, stamp{changed: second.UnixNano() + 1}.trusted(second.Add(time.Second)), true)
}

func TestSearchesSideBySideEachSeeTheirOwnWrites(t *testing.T) {
	p := create(t, files{"0": "", "1": "", "2": ""})
	p.warm(t, 0)
	var writers sync.WaitGroup
	for id := range 3 {
		writers.Go(func() {
			for round := range 100 {
				word := fmt.Sprintf("word%d_%03d", id, round)
				write(t, p.root, files{fmt.Sprint(id): word, "dir" + word + "/f": word})
				equal(t, p.grep(t, word), fmt.Sprintf("%d:1:%s\ndir%[2]s/f:1:%[2]s\n", id, word))
				must(t, os.RemoveAll(filepath.Join(p.root, "dir"+word)))
			}
		})
	}
	writers.Wait()
}

func TestADenyRuleAddedLaterHoldsForIndexedFiles(t *testing.T) {
	p := create(t, files{"private": "needle", "other": "hay"})
	p.warm(t, 0)
	view := p.ws.View(func(*need.Need) bool { return false })
	found, err := p.Grep(t.Context(), view, Scope{}, Query{Pattern: "needle", Limit: 1})
	must(t, err)
	equal(t, found, Matches{Files: 2, Skipped: Skipped{Denied: 2}})
}

func TestPastItsBoundTheIndexStopsGrowingAndAnswersStayRight(t *testing.T) {
	for _, capacity := range []int{1, 20 << 10, 1 << 20} {
		p := open(t, filepath.Join(goSource, "net"))
		want := p.grep(t, "ErrClosed")
		p = open(t, p.root)
		p.capacity = capacity
		for range 3 {
			equal(t, p.grep(t, "ErrClosed"), want)
			p.builder.Wait()
		}
		if p.held > capacity {
			t.Errorf("holds %d bytes, over %d", p.held, capacity)
		}
	}
}

func TestTheIndexCountsTheMemoryThatItHolds(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	p, before := open(t, filepath.Join(goSource, "runtime")), heap()
	p.warm(t, 10)
	if real := heap() - before; real > p.held*11/10 {
		t.Errorf("counts %d bytes, but holds %d", p.held, real)
	}
}

func TestRemovedFilesLeaveTheIndex(t *testing.T) {
	p := create(t, files{"a/b/c": "text", "a/d": "text", "e": "text"})
	p.warm(t, 0)
	must(t, os.RemoveAll(filepath.Join(p.root, "a")))
	must(t, os.Remove(filepath.Join(p.root, "e")))
	p.grep(t, "text")
	equal(t, p.held, new(listing).size())
}

func BenchmarkFirstSearch(b *testing.B) {
	for _, pattern := range []string{"ErrNoProgress", "(?i)deadline", "TODO|FIXME|XXX", `\b[A-Z]{12,}\d\b`} {
		b.Run(pattern, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				p := open(b, goSource)
				p.grep(b, pattern)
				p.Close()
			}
		})
	}
}

func BenchmarkLaterSearch(b *testing.B) {
	p := open(b, goSource)
	p.warm(b, 100)
	for b.Loop() {
		p.grep(b, "ErrNoProgress")
	}
	b.ReportMetric(float64(p.held>>20), "MB-held")
}

func BenchmarkNewest(b *testing.B) {
	for b.Loop() {
		p := open(b, goSource)
		_, err := p.Newest(b.Context(), p.view, Scope{}, 500)
		must(b, err)
		p.Close()
	}
}
