package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/windows"
)

// writeLock returns the lock on replacing files. Windows cannot lock a folder, so one file serves for all.
func writeLock(string) *flock.Flock {
	return flock.New(filepath.Join(os.TempDir(), "patchpal-write.lock"))
}

// inUsePatience is how long a file may be held by another program before a write gives up.
const inUsePatience = 2 * time.Second

// inherit gives f the access list and attributes of the file that it will replace.
func inherit(f *os.File, replaced string) (fs.FileMode, error) {
	if err := copyAccessList(replaced, f.Name()); err != nil {
		return 0, err
	}
	const kept = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
	// Both names have been opened, so neither holds a NUL.
	if old, err := windows.GetFileAttributes(windows.StringToUTF16Ptr(replaced)); err == nil && old&kept != 0 {
		_ = windows.SetFileAttributes(windows.StringToUTF16Ptr(f.Name()), old&kept|windows.FILE_ATTRIBUTE_ARCHIVE)
	}
	return 0, nil
}

// copyAccessList fails only where the new file would be open to more users than the old one.
func copyAccessList(from, to string) error {
	old, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || old == nil {
		return nil //nolint:nilerr // this file system has no access lists
	}
	list, _, _ := old.DACL()
	control, _, _ := old.Control()
	if control&windows.SE_DACL_PROTECTED != 0 { // it takes nothing from its folder
		const own = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		return windows.SetNamedSecurityInfo(to, windows.SE_FILE_OBJECT, own, nil, nil, list, nil)
	}
	_ = windows.SetNamedSecurityInfo(to, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	return nil
}

// WhenFree renames or removes a file. Windows refuses that while it is open, as
// a virus scanner, an indexer or our own search has it for a moment.
func WhenFree(act func() error) error {
	for deadline := time.Now().Add(inUsePatience); ; time.Sleep(inUsePatience / 100) {
		err := act()
		if !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New("another program has it open, or you may not replace it; ask the user to close that program")
		}
	}
}
