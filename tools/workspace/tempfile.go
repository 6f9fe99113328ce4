package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// tempName is the file that is written beside another and renamed over it.
const tempName = ".patchpal-%016x.tmp"

// cleaned holds the folders that this process has cleared of leftover temporary files.
var cleaned sync.Map

// newTempPath returns an unused path in dir. The first time, it removes the temporary files that a
// killed process left there. If one belongs to a running process, that process writes it again.
func newTempPath(dir string) string {
	if _, done := cleaned.LoadOrStore(dir, true); !done {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if isTempName(entry.Name()) && entry.Type().IsRegular() {
				os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
	return filepath.Join(dir, fmt.Sprintf(tempName, rand.Uint64()))
}

func isTempName(name string) bool {
	if !strings.HasSuffix(name, ".tmp") {
		return false
	}
	var number uint64
	_, err := fmt.Sscanf(name, tempName, &number)
	return err == nil && name == fmt.Sprintf(tempName, number)
}
