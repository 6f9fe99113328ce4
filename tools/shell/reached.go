package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/workspace"
)

const (
	maxReached = 64
	// reachedLife makes a project forget the places that it has stopped using.
	reachedLife = 14 * 24 * time.Hour
	// largeMark ends the path of a folder that is too large to be shown whole.
	largeMark = string(filepath.Separator)
)

// reached remembers the places outside a workspace that its commands have
// used, so that they are in reach from the start of the next. It grants nothing:
// each is looked through for every command. The zero value is ready.
type reached struct {
	mu     sync.Mutex
	places map[string][]string // by the workspace's root; the oldest first
}

func reachedFile(c *Command) string {
	return filepath.Join(c.Options.CacheDir, "sandbox", workspace.Digest(c.Files.Root()))
}

func (r *reached) list(c *Command) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.load(c)
}

func (r *reached) load(c *Command) []string {
	places, known := r.places[c.Files.Root()]
	if known || c.Options.CacheDir == "" {
		return places
	}
	if info, err := os.Stat(reachedFile(c)); err == nil && time.Since(info.ModTime()) < reachedLife {
		text, _ := os.ReadFile(reachedFile(c))
		places = slices.DeleteFunc(strings.Split(string(text), "\x00"), func(path string) bool { return !filepath.IsAbs(path) })
	}
	r.keep(c, places)
	return places
}

func (r *reached) keep(c *Command, places []string) {
	if r.places == nil {
		r.places = map[string][]string{}
	}
	r.places[c.Files.Root()] = places
}

func (r *reached) add(c *Command, paths ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	places := slices.DeleteFunc(slices.Clone(r.load(c)), func(place string) bool {
		return slices.Contains(paths, place) || slices.Contains(paths, place+largeMark)
	})
	places = append(places, paths...)
	places = places[max(len(places)-maxReached, 0):]
	r.keep(c, places)
	if file := reachedFile(c); c.Options.CacheDir != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(strings.Join(places, "\x00")), 0o600) // without it, a later process only learns them again
	}
}
