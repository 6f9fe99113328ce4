package search

import (
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// maxGitIndexSize bounds git's index: some two million files.
const maxGitIndexSize = 256 << 20

// tracked is the files in a repository's index, which no ignore rule hides.
// A nil *tracked holds nothing.
type tracked struct {
	skip   int // the length of the top folder's path, with a separator
	names  func() []string
	unread atomic.Pointer[string] // why the index was not read, once it was needed
}

// newTracked puts off reading the index until a rule matches something.
func newTracked(top, gitDir string, hashSize int) *tracked {
	t := &tracked{skip: prefixLength(top)}
	t.names = sync.OnceValue(func() []string {
		data, unread := readSmall(filepath.Join(gitDir, "index"), maxGitIndexSize)
		t.unread.Store(&unread)
		names := parseGitIndex(data, hashSize)
		if shared := sharedIndex(gitDir, data); shared != "" {
			data, unread := readSmall(shared, maxGitIndexSize)
			t.unread.Store(&unread)
			names = append(names, parseGitIndex(data, hashSize)...)
			slices.Sort(names)
		}
		return names
	})
	return t
}

// sharedIndex returns the file that holds most entries of a split index, which names it by its hash.
func sharedIndex(gitDir, index string) string {
	entries, _ := os.ReadDir(gitDir)
	for _, entry := range entries {
		digits, shared := strings.CutPrefix(entry.Name(), "sharedindex.")
		if hash, err := hex.DecodeString(digits); shared && err == nil && strings.Contains(index, string(hash)) {
			return filepath.Join(gitDir, entry.Name())
		}
	}
	return ""
}

func (t *tracked) unreadRules() string {
	if t == nil || t.unread.Load() == nil {
		return ""
	}
	return *t.unread.Load()
}

// holds reports whether git tracks a file, or anything in a folder.
func (t *tracked) holds(n *node) bool {
	if t == nil {
		return false
	}
	names, name := t.names(), filepath.ToSlash(n.path[t.skip:])
	if _, found := slices.BinarySearch(names, name); found || !n.kind.IsDir() {
		return found
	}
	i, _ := slices.BinarySearch(names, name+"/")
	return i < len(names) && strings.HasPrefix(names[i], name+"/")
}

// parseGitIndex returns the sorted paths in an index of version 2 to 4, up to any damage.
// See gitformat-index(5).
func parseGitIndex(data string, hashSize int) (names []string) {
	const headerSize, statSize, extended, maxPath = 12, 40, 0x40, 4096
	if len(data) < headerSize || data[:7] != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil
	}
	compressed, rest, name := data[7] == 4, data[headerSize:], ""
	for range binary.BigEndian.Uint32(asBytes(data[8:])) {
		at := statSize + hashSize + 2
		if at < len(rest) && rest[at-2]&extended != 0 {
			at += 2
		}
		shared := ""
		if compressed { // a number says how much of the last name to drop
			drop := -1
			for more := true; more && at < len(rest) && drop <= len(name); at++ {
				drop, more = (drop+1)<<7|int(rest[at]&0x7f), rest[at] >= 0x80
			}
			if drop < 0 || drop > len(name) || len(name) > maxPath {
				break
			}
			shared = name[:len(name)-drop]
		}
		own, _, ended := strings.Cut(rest[min(at, len(rest)):], "\x00")
		if !ended {
			break
		}
		size := at + len(own) + 1
		if !compressed {
			size = (size + 7) &^ 7
		}
		name, rest = shared+own, rest[min(size, len(rest)):]
		names = append(names, name)
	}
	return names
}
