package syntax

/*
#include <stdbool.h>
#include <stdint.h>

typedef struct { void *items; uint32_t size, capacity; } List;

// Cursor is TSQueryCursor in the release of tree-sitter that the binding holds.
typedef struct {
	const void *query;
	struct { const void *tree; List stack; uint16_t alias; } place;
	List states, finished;
	struct { List lists, empty; uint32_t most, free; } captures;
	uint32_t depth, max_depth, bytes[2], points[4], next_id;
	bool visible, ascending;
	volatile bool halted;
} Cursor;

static void halt(Cursor *cursor) { cursor->halted = true; }
*/
import "C"

import (
	"context"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// runUntilDone hands a cursor's matches to use, and reports whether they were all.
// The search for one match can take time by the square of a tree's depth, and
// this release has no call to stop it, only a flag that it reads at each node.
func runUntilDone(ctx context.Context, cursor *sitter.QueryCursor, use func(*sitter.QueryMatch)) (inTime bool) {
	halted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.halt(*(**C.Cursor)(unsafe.Pointer(cursor))) // the first field, which has no getter
		close(halted)
	})
	defer func() {
		if inTime = stop(); !inTime {
			<-halted
		}
	}()
	for match, ok := cursor.NextMatch(); ok; match, ok = cursor.NextMatch() {
		use(match)
	}
	return true
}
