package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"patchpal-lsp/tools/syntax"
)

// firstGCPercent moves the first collection from a heap of 4 MB to one of 16 MB.
const firstGCPercent = 400

// putOffFirstCollection spares a short command the collections of a heap that
// starts tiny, for some 12 MB that a server had better not hold. After the first
// one the usual pace holds, as does the user's GOGC.
func putOffFirstCollection() {
	const usual = 100
	if before := debug.SetGCPercent(firstGCPercent); before != usual {
		debug.SetGCPercent(before)
		return
	}
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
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
