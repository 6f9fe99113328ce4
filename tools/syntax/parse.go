package syntax

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// The limits of one parse, and of the query after it.
const (
	MaxParseSize     = 8 << 20
	minParseTime     = time.Second
	parseTimePerByte = 2 * time.Microsecond // on top; over ten times the usual
)

var parsers sync.Pool

// A Tree is a parsed text, for one goroutine at a time.
type Tree struct {
	*sitter.Tree
	release func()
}

// Close frees the tree.
func (t *Tree) Close() {
	t.Tree.Close()
	t.release()
}

// Parse returns the syntax tree of text. A large text waits for other large
// trees to be closed, so the caller must close one before it parses the next.
func (l *Language) Parse(ctx context.Context, text []byte) (*Tree, error) {
	if l.grammar == nil {
		return nil, fmt.Errorf("there is no grammar for %s; search it with grep", l.Name)
	}
	if len(text) > MaxParseSize {
		return nil, errTooLarge()
	}
	release, err := reserve(ctx, len(text))
	if err != nil {
		return nil, err
	}
	tree, err := l.parsePrepared(ctx, text)
	if err != nil {
		release()
		return nil, err
	}
	return &Tree{tree, release}, nil
}

func (l *Language) parsePrepared(ctx context.Context, text []byte) (*sitter.Tree, error) {
	if l.prepare != nil {
		text = l.prepare(text)
	}
	if l.stalls && bytes.HasSuffix(text, []byte("\n")) {
		// A stray last byte ends the loop. If that is the only error, there is no loop to fear.
		tree, err := l.parse(ctx, append(slices.Clone(text[:len(text)-1]), 0))
		if err != nil || hasErrorBefore(tree.RootNode(), len(text)-1) {
			return tree, err
		}
		tree.Close()
	}
	return l.parse(ctx, text)
}

func hasErrorBefore(root *sitter.Node, offset int) bool {
	return root.IsError() || slices.ContainsFunc(damagedChildren(root), func(n *sitter.Node) bool { return spanOf(n).start < offset })
}

func (l *Language) parse(ctx context.Context, text []byte) (*sitter.Tree, error) {
	if l.solitary != nil {
		l.solitary.Lock()
		defer l.solitary.Unlock()
	}
	parser, ok := parsers.Get().(*sitter.Parser)
	if !ok {
		parser = sitter.NewParser()
	}
	limit := timeLimit(len(text))
	parser.SetOperationLimit(int(limit.Microseconds()))
	parser.SetLanguage(l.grammar())
	// A context that can be cancelled may spoil the parser for its next use, so only a slow parse gets one.
	isLarge := len(text) >= largeText
	if !isLarge {
		ctx = context.WithoutCancel(ctx)
	}
	tree, err := parser.ParseCtx(ctx, nil, text)
	if err != nil || isLarge {
		parser.Close()
	} else {
		parsers.Put(parser)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the text was not parsed within %v; search it with grep", limit.Round(time.Second)))
	}
	return tree, nil
}

func timeLimit(size int) time.Duration { return minParseTime + time.Duration(size)*parseTimePerByte }

func errTooLarge() error {
	return fmt.Errorf("the text is over %d MB, too large to parse; search it with grep", MaxParseSize>>20)
}

// asBytes spares a copy: the parser only reads.
func asBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
