package syntax

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestACancelledParseStopsAndSpoilsNoOther(t *testing.T) {
	l := Named("javascript")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	// Parsed to its end, this takes seconds and gives a tree.
	if _, err := l.Parse(ctx, []byte(strings.Repeat("a(b,c);", 1<<20))); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("error %v", err)
	}
	if !textInUse.TryAcquire(maxTextInUse) {
		t.Fatal("the stopped parse still holds its share")
	}
	textInUse.Release(maxTextInUse)
	if symbols, err := new(Cache).Outline(t.Context(), l, "function a() {}"); err != nil || len(symbols) != 1 {
		t.Errorf("symbols %v, error %v", symbols, err)
	}
}

func TestLargeTextsTakeTurns(t *testing.T) {
	l, large := Named("javascript"), []byte("/*"+strings.Repeat(" ", maxTextInUse/2)+"*/")
	first, err := l.Parse(t.Context(), large)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if textInUse.TryAcquire(int64(len(large))) {
		t.Fatal("there is room for a second large tree")
	}
	small, err := l.Parse(t.Context(), []byte("a()"))
	if err != nil {
		t.Fatal(err)
	}
	small.Close()
}
