package search

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds the goroutines of a search. More only contend in the kernel.
const maxWorkers = 12

// Each calls work for 0 to count-1, on all cores, until ctx ends.
func Each(ctx context.Context, count int, work func(i int)) error {
	inOrder(ctx, count, func() func(int) bool {
		return func(i int) bool { work(i); return true }
	})
	return ctx.Err()
}

// inOrder hands out 0 to count-1, in that order, to a worker for each core, and waits for them. A worker
// stops by returning false. Its panic is raised again in the caller, whose owner can recover from it.
func inOrder(ctx context.Context, count int, newWorker func() func(i int) bool) {
	var next atomic.Int64
	var workers sync.WaitGroup
	panics := make(chan any, maxWorkers)
	for range min(runtime.GOMAXPROCS(0), maxWorkers, count) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics <- cause
				}
			}()
			for work := newWorker(); ctx.Err() == nil; {
				if i := int(next.Add(1)) - 1; i >= count || !work(i) {
					return
				}
			}
		})
	}
	workers.Wait()
	if len(panics) > 0 {
		panic(<-panics)
	}
}
