package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestMain(m *testing.M) {
	if os.Getenv("PRINT_ARGUMENTS") != "" {
		fmt.Print(strings.Join(os.Args[1:], "\n"))
		return
	}
	os.Exit(m.Run())
}

func TestABatchFileHandsOnItsArguments(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Program Files")
	self, _ := os.Executable()
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "npx.cmd"), []byte(`@"`+self+`" %*`+"\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	args := []string{"-y", `C:\My Files\`, "", "db://host/a?b=1&c=2", "a^b|c>d", "!PATH!"}
	// Unlike that of Windows, Wine's cmd expands what a variable has expanded to.
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		args = append(args, "50%", "%PATH%")
	}
	for _, name := range []string{filepath.Join(dir, "npx"), "./npx.cmd"} {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PRINT_ARGUMENTS=1")
		var output strings.Builder
		group, err := Start(cmd, &output)
		if err != nil {
			t.Fatal(err)
		}
		<-group.Exited
		group.End()
		if want := strings.Join(args, "\n"); output.String() != want {
			t.Errorf("%s got %q, want %q", name, output.String(), want)
		}
	}
}
