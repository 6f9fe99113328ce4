package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Disk is the applier for when there is no editor. A write is atomic: a full
// disk, a kill or a power cut leaves the old file or the new one.
type Disk struct{}

// Apply writes or deletes the file, unless another program changed it first.
func (Disk) Apply(_ context.Context, c Change) ([]Change, error) {
	var err error
	switch {
	case c.Renames():
		err = errors.ErrUnsupported
	case IsUntitled(c.After.Path):
		err = errors.New("it is not open in an editor")
	case c.After.Exists:
		err = write(c)
	default:
		err = ifUnchanged(c.Before, func() error { return os.Remove(c.Before.Path) })
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if err != nil {
		return nil, err
	}
	return []Change{c}, nil
}

// Save has no buffers to save.
func (Disk) Save(context.Context, []string) error { return errors.ErrUnsupported }

// Reload has no buffers to reload.
func (Disk) Reload(context.Context) {}

// Writable returns an error for a file that its owner has made read-only.
// Replacing it by a rename would get round that.
func (f File) Writable() error {
	if f.Mode != 0 && f.Mode&0o222 == 0 {
		return fmt.Errorf("%s is read-only; ask the user whether it should be changed", f.Name)
	}
	return nil
}

func write(c Change) error {
	dir := filepath.Dir(c.After.Path)
	if !c.Before.Exists {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	temp := newTempPath(dir)
	err := writeNew(temp, c)
	if err == nil {
		if err = ifUnchanged(c.Before, func() error { return os.Rename(temp, c.After.Path) }); errors.Is(err, fs.ErrNotExist) {
			err = ErrStale // another process took the temporary file for a leftover and removed it
		}
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}

func writeNew(path string, c Change) error {
	mode := cmp.Or(c.After.Mode, c.Before.Mode, 0o666) // the last less the umask
	first := mode
	if c.Before.Exists {
		first = 0o600 // until it has the old file's owner and access list
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, first)
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("its folder is read-only, and a file is only ever replaced whole; ask the user what to do")
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteString(c.After.Encoding.Encode(c.After.Text)); err != nil {
		return err
	}
	if c.Before.Exists {
		special, err := inherit(f, c.Before.Path)
		if err != nil {
			return err
		}
		mode |= special
		if err := flush(f); err != nil {
			return err
		}
	}
	if c.After.Mode != 0 || c.Before.Exists {
		if err := f.Chmod(mode); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return f.Close()
}

// lockPatience is how long a write waits for the lock on its folder.
const lockPatience = 10 * time.Second

// ifUnchanged checks a file and acts on it as one step, as far as our other processes can see. It checks
// again before each try, since a program that held the file open may have written it.
func ifUnchanged(before File, act func() error) error {
	return WithWriteLock(before.Path, func() error {
		return WhenFree(func() error {
			if err := unchanged(before); err != nil {
				return err
			}
			return act()
		})
	})
}

// WithWriteLock calls act while no other process of ours replaces or saves the file at a path.
func WithWriteLock(path string, act func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := writeLock(filepath.Dir(path))
	defer lock.Close()
	// Any other error comes from a file system without locks, where the check alone must do.
	if _, err := lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another program keeps its folder locked; try again later")
	}
	return act()
}

func unchanged(before File) error {
	now, err := readDisk(before.Location)
	if err == nil && (now.Exists != before.Exists || now.Text != before.Text) {
		return ErrStale
	}
	return err
}
