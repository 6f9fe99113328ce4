package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/editors/nvim"
)

// serverPathFile tells the installed plugin where this binary is, and marks the folder as ours.
const serverPathFile = "server-path"

func setup(ctx context.Context, operands []string) error {
	self, err := os.Executable()
	switch {
	case err != nil:
		return err
	case len(operands) == 1 && operands[0] == "nvim":
		return setupNeovim(self)
	case len(operands) == 1 && (operands[0] == "zed" || operands[0] == "jetbrains"):
		return setupACP(operands[0], self)
	case len(operands) > 0 && operands[0] == "helix":
		return setupHelix(ctx, self, operands[1:])
	}
	return misuse("name the editor: setup nvim, setup helix [LANGUAGE...], setup zed or setup jetbrains")
}

func setupNeovim(self string) error {
	data := config.Locate(os.Getenv).Data
	if data == "" {
		return errors.New("there is no home folder to install into; set XDG_DATA_HOME")
	}
	app := os.Getenv("NVIM_APPNAME")
	if app == "" {
		app = "nvim"
	}
	if runtime.GOOS == "windows" {
		app += "-data"
	}
	pack := filepath.Join(data, app, "site", "pack", "patchpal")
	target := filepath.Join(pack, "start", "patchpal")
	if _, err := os.Lstat(target); err == nil {
		if _, err := os.Stat(filepath.Join(target, serverPathFile)); err != nil {
			return fmt.Errorf("%s was not installed by this command; move it away first", target)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	// The old copy goes only once the new one is whole.
	staging, err := os.MkdirTemp(pack, "staging-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	fresh := filepath.Join(staging, "patchpal")
	if err := errors.Join(os.CopyFS(fresh, nvim.Files), os.WriteFile(filepath.Join(fresh, serverPathFile), []byte(self+"\n"), 0o644)); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(target), os.Rename(fresh, target)); err != nil {
		return err
	}
	fmt.Printf("Installed the plugin in %s\nStart Neovim (0.11 or later), and try :PatchPal or :help patchpal\n", target)
	if _, err := os.Stat(filepath.Join(data, app, "lazy")); err == nil {
		fmt.Printf("lazy.nvim turns off Neovim's packages, so give it this spec:\n  { dir = %q }\n", target)
	}
	return nil
}
