package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"patchpal-lsp/tools/syntax"
)

const (
	usualGCPercent = 100
	// firstGCPercent moves the first collection from a heap of 4 MB to one of 16 MB. That spares a
	// short command the collections of a heap that starts tiny, but a server had better not hold the 12 MB.
	firstGCPercent = 400
	// minGarbage is how many bytes of garbage a large heap may always gather before it is collected.
	minGarbage = 32 << 20
)

// paceCollections keeps the heap from doubling when large files fill it, unless the user has set GOGC. Go lets garbage
// grow as large as the live heap, but a collection costs only as much as the part with pointers, and texts have none.
func paceCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	afterNextCollection := func(heap []metrics.Sample) {
		metrics.Read(heap)
		live, garbage := heap[0].Value.Uint64(), max(2*heap[1].Value.Uint64(), minGarbage)
		debug.SetGCPercent(int(min(1+100*garbage/max(live, 1), usualGCPercent)))
		paceCollections()
	}
	runtime.AddCleanup(new([64]byte), afterNextCollection, []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}})
}

// putOffFirstCollection holds until paceCollections sets the pace again.
func putOffFirstCollection() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstGCPercent)
	}
}

// A server counts as idle when it allocates less than idleBytes in one idlePeriod.
const (
	idlePeriod = 3 * time.Second
	idleBytes  = 1 << 20
)

// releaseMemoryWhenIdle gives free memory back to the system after each spell of
// work, until stop is called. Go's runtime would take minutes, and C's might never do it.
func releaseMemoryWhenIdle() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { watchForIdleness(ctx) })
	return func() {
		cancel()
		watching.Wait()
	}
}

func watchForIdleness(ctx context.Context) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atTick, atRelease uint64
	for ticks := time.Tick(idlePeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atTick < idleBytes && now-atRelease > idleBytes {
			runtime.GC() // what a sync.Pool holds outlives one collection
			debug.FreeOSMemory()
			syntax.ReleaseMemory()
			atRelease = now
		}
		atTick = now
	}
}
