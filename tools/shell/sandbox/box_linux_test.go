package sandbox

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
	"weak"
)

func find(program string) string {
	path, _ := exec.LookPath(program)
	return path
}

// openIn returns a sandbox for a workspace.
func openIn(t *testing.T, root string) *Box {
	if err := Probe(find); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	box, err := Open(Spec{Dir: root, Roots: []string{root}, Shown: System(), Env: map[string]string{}, Find: find, Filter: showAll{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return box
}

func TestFolderInTmpMayGoBeforeTheStart(t *testing.T) {
	var dirs [2]string
	for i := range dirs {
		dir, err := os.MkdirTemp("/tmp", "project")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { os.Remove(dir) })
		dirs[i] = dir
	}
	box := openIn(t, dirs[0])
	os.Remove(dirs[1])
	argv := box.Wrap([]string{"true"})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.ExtraFiles = box.Files
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestClosedBoxKeepsNoMemoryOfFiles(t *testing.T) {
	box := openIn(t, t.TempDir())
	mount := weak.Make(box.fuse)
	box.Close()
	for deadline := time.Now().Add(10 * time.Second); mount.Value() != nil; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the file system is still held")
		}
	}
	runtime.KeepAlive(box)
}
