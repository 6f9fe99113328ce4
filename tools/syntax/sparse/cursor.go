package sparse

/*
#include <stdbool.h>
#include <stdint.h>

// From tree-sitter's public api.h. The binding links the functions in, but makes
// several calls across cgo for each node, and keeps every node until the tree closes.
// Its pointers are integers here, or else cgo would check each one in a buffer at every call.
typedef struct { uint32_t context[4]; uintptr_t id, tree; } TSNode;
typedef struct { uintptr_t tree, id; uint32_t context[3]; } TSTreeCursor;
uint32_t ts_node_start_byte(TSNode), ts_node_end_byte(TSNode), ts_node_child_count(TSNode);
uint16_t ts_node_symbol(TSNode), ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_node_is_missing(TSNode), ts_tree_cursor_goto_first_child(TSTreeCursor *), ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
TSTreeCursor ts_tree_cursor_new(TSNode);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
void ts_tree_cursor_reset(TSTreeCursor *, TSNode), ts_tree_cursor_delete(TSTreeCursor *);

typedef struct { TSNode node; uint32_t start, end, children; uint16_t symbol; bool missing; } Facts;

static Facts facts_of(TSNode n) {
	return (Facts){n, ts_node_start_byte(n), ts_node_end_byte(n), ts_node_child_count(n), ts_node_symbol(n), ts_node_is_missing(n)};
}

// Either list may be null.
static void read_children(TSTreeCursor *cursor, TSNode parent, uint32_t count, Facts *facts, uint16_t *fields) {
	ts_tree_cursor_reset(cursor, parent);
	for (uint32_t i = 0; i < count && (i ? ts_tree_cursor_goto_next_sibling : ts_tree_cursor_goto_first_child)(cursor); i++) {
		if (facts) facts[i] = facts_of(ts_tree_cursor_current_node(cursor));
		if (fields) fields[i] = ts_tree_cursor_current_field_id(cursor);
	}
}
*/
import "C"

import (
	"slices"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// nodeFacts is what the parser says of one node.
type nodeFacts = C.Facts

// A cursor reads all the children of a node in one call across cgo.
type cursor struct {
	c      *C.TSTreeCursor
	buffer []nodeFacts
}

func newCursor(root *sitter.Node) (cursor, nodeFacts) {
	node := *(*C.TSNode)(unsafe.Pointer(root)) // the first field, which has no getter
	c := C.ts_tree_cursor_new(node)
	return cursor{c: &c}, C.facts_of(node)
}

// children takes a node that has some. The result is valid until the next call.
func (c *cursor) children(parent *nodeFacts) []nodeFacts {
	c.buffer = slices.Grow(c.buffer[:0], int(parent.children))[:parent.children]
	C.read_children(c.c, parent.node, parent.children, unsafe.SliceData(c.buffer), nil)
	return c.buffer
}

// fields returns the id of each child's field, or 0.
func (c *cursor) fields(parent *nodeFacts) []uint16 {
	ids := make([]uint16, parent.children)
	C.read_children(c.c, parent.node, parent.children, nil, (*C.uint16_t)(unsafe.SliceData(ids)))
	return ids
}

func (c *cursor) close() { C.ts_tree_cursor_delete(c.c) }
