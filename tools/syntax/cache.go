package syntax

import (
	"context"
	"hash/maphash"
	"sync"
	"unsafe"
)

// cacheGeneration is the size in bytes of each of a Cache's two generations.
const cacheGeneration = 8 << 20

// A Cache keeps outlines by content, so it is never stale. The zero value is
// ready, and it is safe for concurrent use.
type Cache struct {
	seeding sync.Once
	seed    maphash.Seed

	mu         sync.Mutex
	young, old map[contentKey]Survey // what is not used for a generation goes
	size       int                   // of young
}

type contentKey struct {
	language *Language
	length   int
	hash     uint64
}

// Outline returns the declarations of text in order, nested. The result is
// shared: callers must not change it.
func (c *Cache) Outline(ctx context.Context, l *Language, text string) ([]Symbol, error) {
	survey, err := c.Survey(ctx, l, text)
	return survey.Symbols, err
}

// Survey is Outline, with what a reader should know about its completeness.
func (c *Cache) Survey(ctx context.Context, l *Language, text string) (Survey, error) {
	c.seeding.Do(func() { c.seed = maphash.MakeSeed() })
	key := contentKey{l, len(text), maphash.String(c.seed, text)}
	c.mu.Lock()
	survey, young := c.young[key]
	aged, old := c.old[key]
	c.mu.Unlock()
	switch {
	case young:
		return survey, nil
	case old:
		survey = aged
	default:
		var err error
		if survey, err = l.outline(ctx, text); err != nil {
			return Survey{}, err
		}
	}
	c.keep(key, survey)
	return survey, nil
}

func (c *Cache) keep(key contentKey, survey Survey) {
	const entrySize = int(unsafe.Sizeof(key) + unsafe.Sizeof(survey))
	size := entrySize
	for s := range Walk(survey.Symbols) {
		size += int(unsafe.Sizeof(*s)) + len(s.Name) + len(s.Signature)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size+size > cacheGeneration {
		c.old, c.young, c.size = c.young, map[contentKey]Survey{}, 0
	}
	c.young[key] = survey
	c.size += size
}
