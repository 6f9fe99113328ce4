package syntax

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void trim(void) { malloc_trim(0); }
#else
static void trim(void) {} // the other allocators return free memory by themselves
#endif
*/
import "C"

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A tree takes some 27 times the size of its text, and up to 70 times if that is minified.
const (
	largeText    = 256 << 10 // bytes; a smaller text never waits for its turn
	maxTextInUse = 6 << 20   // bytes of large texts that have trees at one time; a larger one goes alone
)

var textInUse = semaphore.NewWeighted(maxTextInUse)

// reserve waits until a text of this size may be parsed. Call release once its tree is closed.
func reserve(ctx context.Context, size int) (release func(), err error) {
	if size < largeText {
		return func() {}, ctx.Err()
	}
	weight := int64(min(size, maxTextInUse))
	return func() {
		// glibc keeps a heap for each thread, so the next large tree would often not reuse this one's memory.
		ReleaseMemory()
		textInUse.Release(weight)
	}, textInUse.Acquire(ctx, weight)
}

// ReleaseMemory gives the memory of closed trees back to the system. Go's collector does not see it.
func ReleaseMemory() { C.trim() }
