package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

// fewFiles of less than fewBytes in all are copied sooner than git could say whether it has them.
const fewFiles, fewBytes = 32, 256 << 10

// content says where the bytes of a file can be had.
type content struct {
	id      string // git's name for the bytes, or the target of a link; "" if they are not known
	size    int64
	top     string // the checkout whose repository has them
	offset  int64  // where the spool has them
	spooled bool
}

func (c content) known() bool  { return c.id != "" }
func (c content) copied() bool { return c.spooled }

// A candidate is a file whose content must be read.
type candidate struct {
	pair
	inGit content // what git has under its name
}

// copyContents finds or copies the content of each entry that may have changed. After
// an error, the files that it could not copy are tried again at the next update.
func (s *Snapshot) copyContents(ctx context.Context, found *scan) error {
	if s.copies == nil {
		var err error
		if s.copies, err = newSpool(s.NewFile); err != nil {
			return err
		}
	}
	var files []candidate
	var size int64
	for _, p := range found.changed {
		switch n := p.fresh; {
		case n == nil || n.Kind.IsDir():
		case n.Kind == fs.ModeSymlink:
			n.content.id, _ = os.Readlink(n.Path)
		case n.Size() <= s.Limits.FileSize && !workspace.IsSecret(n.Path):
			files, size = append(files, candidate{pair: p}), size+n.Size()
		}
	}
	if len(files) > fewFiles || size > fewBytes {
		files = findInGit(ctx, files)
	}
	if len(files) == 0 {
		return ctx.Err()
	}
	var room atomic.Int64
	room.Store(s.Limits.Copied)
	eachNode(found.roots, func(n *node) {
		if n.content.copied() {
			room.Add(-n.content.size)
		}
	})
	slices.SortFunc(files, func(a, b candidate) int { return cmp.Compare(a.fresh.Size(), b.fresh.Size()) })
	var failure atomic.Pointer[error]
	var err error
	// The files of one batch are copied side by side, and all fit. Near the limit they
	// go one by one, so that a larger file never takes the room of a smaller one.
	for len(files) > 0 && err == nil {
		batch := files[:max(howManyFit(files, room.Load()), 1)]
		files = files[len(batch):]
		err = search.Each(ctx, len(batch), func(i int) {
			if err := s.copyFile(batch[i], &room); err != nil {
				batch[i].fresh.trusted = false
				failure.Store(&err)
			}
		})
	}
	if err == nil && failure.Load() != nil {
		return fmt.Errorf("cannot copy the workspace's files: %w", *failure.Load())
	}
	return err
}

func howManyFit(files []candidate, room int64) int {
	for i, file := range files {
		if room -= file.fresh.Size(); room < 0 {
			return i
		}
	}
	return len(files)
}

// findInGit takes the content from git for the files that are just as git's index saw them, and returns the others.
func findInGit(ctx context.Context, files []candidate) (rest []candidate) {
	tops, indexes := map[string]string{}, map[string]map[string]git.Tracked{}
	var topOf func(dir string) string
	topOf = func(dir string) string {
		top, known := tops[dir]
		if !known {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
				top = workspace.RepositoryOf(dir)
			} else {
				top = topOf(filepath.Dir(dir))
			}
			tops[dir] = top
		}
		return top
	}
	for _, file := range files {
		n := file.fresh
		top := topOf(filepath.Dir(n.Path))
		if _, asked := indexes[top]; !asked && top != "" {
			indexes[top] = git.Index(ctx, top)
		}
		name, _ := workspace.Within(top, n.Path)
		tracked := indexes[top][filepath.ToSlash(name)]
		file.inGit = content{id: tracked.ID, size: tracked.Size, top: top}
		if modified, changed := n.Times(); tracked.Matches(n.Size(), modified, changed) {
			n.content = file.inGit
		} else {
			rest = append(rest, file)
		}
	}
	return rest
}

// copyFile reads a file, and copies it unless it is as before or as git has it. A file
// that cannot be read, or for which there is no room, stays unknown.
func (s *Snapshot) copyFile(file candidate, room *atomic.Int64) error {
	n := file.fresh
	var known []content
	for _, c := range []content{file.inGit, cmp.Or(file.old, &node{}).content} {
		if (c.copied() || c.top != "") && c.known() && c.size == n.Size() {
			known = append(known, c)
		}
	}
	if len(known) == 0 && room.Load() < n.Size() {
		return nil
	}
	data, readable := readFile(n.Path, s.Limits.FileSize)
	if !readable {
		return nil
	}
	id := git.BlobID(data, cmp.Or(file.inGit.id, cmp.Or(file.old, &node{}).content.id))
	if i := slices.IndexFunc(known, func(c content) bool { return c.id == id }); i >= 0 {
		if n.content = known[i]; n.content.copied() {
			room.Add(-n.content.size)
		}
		return nil
	}
	if room.Add(-int64(len(data))) < 0 {
		return nil
	}
	offset, err := s.copies.add(data)
	if err == nil {
		n.content = content{id: id, size: int64(len(data)), offset: offset, spooled: true}
	}
	return err
}

// readFile reads a regular file of at most limit bytes. What was one a moment ago may be a FIFO now, and block a read.
func readFile(path string, limit int64) ([]byte, bool) {
	if info, err := os.Lstat(path); err != nil || !workspace.IsFile(info) || info.Size() > limit {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}

// read returns the bytes that a file had when it was scanned.
func (s *Snapshot) read(n *node, objects *git.Objects) (string, bool) {
	switch c := n.content; {
	case c.copied():
		data, err := s.copies.read(c)
		return string(data), err == nil
	case c.known():
		return objects.Read(c.top, c.id, c.size)
	}
	return "", false
}
