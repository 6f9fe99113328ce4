package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// draftName is the file that is written beside another and renamed over it.
const draftName = ".patchpal-%016x.tmp"

// swept holds the folders that this process has cleared of drafts.
var swept sync.Map

// newDraft returns an unused path in dir. The first time, it removes the drafts
// that a kill has left there. A live process that loses its draft so writes it again.
func newDraft(dir string) string {
	if _, done := swept.LoadOrStore(dir, true); !done {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if isDraft(entry.Name()) && entry.Type().IsRegular() {
				os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
	return filepath.Join(dir, fmt.Sprintf(draftName, rand.Uint64()))
}

func isDraft(name string) bool {
	if !strings.HasSuffix(name, ".tmp") {
		return false
	}
	var number uint64
	_, err := fmt.Sscanf(name, draftName, &number)
	return err == nil && name == fmt.Sprintf(draftName, number)
}
