package tooltest

import (
	"os"
	"runtime"
	"testing"
)

// Symlink makes a link, or skips the test where Windows does not let the user make one.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Readlink(link) // Wine says yes and makes none
	}
	if err != nil && runtime.GOOS == "windows" {
		t.Skip("no symlinks here:", err)
	} else if err != nil {
		t.Fatal(err)
	}
}
