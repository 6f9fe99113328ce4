package config

import (
	"os/user"
	"path/filepath"
	"runtime"
)

// Dirs are the user's folders. One is empty if there is no home to put it in.
type Dirs struct {
	Config, State, Cache string // ours
	Data                 string // shared by all programs; editors keep plugins below it
	Home, Claude         string // where other agents keep the user's files; Claude is usually ~/.claude
}

// Locate finds the folders by the XDG variables, or else by the system's custom.
func Locate(getenv func(string) string) Dirs { return locate(getenv, runtime.GOOS) }

func locate(getenv func(string) string, goos string) Dirs {
	// A relative path counts as unset: it would lead into the project.
	find := func(variable, usual, ours, windowsVariable, windowsOurs string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, ours)
		}
		if dir := getenv(windowsVariable); goos == "windows" && filepath.IsAbs(dir) {
			return filepath.Join(dir, windowsOurs)
		}
		if dir := home(getenv); dir != "" {
			return filepath.Join(dir, usual, ours)
		}
		return ""
	}
	dirs := Dirs{
		Config: find("XDG_CONFIG_HOME", ".config", "patchpal", "APPDATA", "patchpal"),
		State:  find("XDG_STATE_HOME", ".local/state", "patchpal", "LOCALAPPDATA", "patchpal/state"),
		Cache:  find("XDG_CACHE_HOME", ".cache", "patchpal", "LOCALAPPDATA", "patchpal/cache"),
		Data:   find("XDG_DATA_HOME", ".local/share", "", "LOCALAPPDATA", ""),
		Home:   homeVariable(getenv),
	}
	if dir := getenv("CLAUDE_CONFIG_DIR"); filepath.IsAbs(dir) {
		dirs.Claude = dir
	} else if dirs.Home != "" {
		dirs.Claude = filepath.Join(dirs.Home, ".claude")
	}
	return dirs
}

func homeVariable(getenv func(string) string) string {
	for _, variable := range []string{"HOME", "USERPROFILE"} {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return dir
		}
	}
	return ""
}

func home(getenv func(string) string) string {
	if dir := homeVariable(getenv); dir != "" {
		return dir
	}
	if me, err := user.Current(); err == nil && filepath.IsAbs(me.HomeDir) {
		return me.HomeDir
	}
	return ""
}
