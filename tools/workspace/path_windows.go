package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// locate returns a name as an absolute path, and that path in its one spelling.
func (w *Workspace) locate(name string) (absolute, canonical string, err error) {
	path := filepath.FromSlash(name)
	if rest, long := strings.CutPrefix(path, `\\?\`); long && isDrive(filepath.VolumeName(rest)) {
		path = rest
	}
	switch {
	case filepath.VolumeName(path) != "":
	case strings.HasPrefix(name, "/") && len(name) > 2 && name[2] == '/' && isDrive(name[1:2]+":"):
		path = name[1:2] + ":" + path[2:] // as Git's bash prints it
	case strings.HasPrefix(path, `\`):
		path = filepath.VolumeName(w.Root()) + path
	default:
		path = w.Root() + `\` + path
	}
	path = filepath.Clean(path) // Windows too drops ".." before it follows a link
	volume := filepath.VolumeName(path)
	special := !filepath.IsAbs(path) || strings.HasPrefix(volume, `\\.`) || strings.Contains(volume, "?")
	parts := strings.Split(path[len(volume):], `\`)
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, ". ") // as Windows does, so that a rule meets the name that is made
		// A last part of only dots, as in ./..., names its folder.
		special = special || part != "" && !filepath.IsLocal(parts[i]) && (parts[i] != "" || i < len(parts)-1)
	}
	if special {
		return "", "", fmt.Errorf(`%s is no ordinary file's path on Windows; give one such as src/main.go or C:\src\main.go`, name)
	}
	path = filepath.Clean(volume + strings.Join(parts, `\`))
	// Merely looking at a share signs the user in to its host, so that waits for consent.
	onVolume := func(root string) bool { return strings.EqualFold(filepath.VolumeName(root), volume) }
	if !isDrive(volume) && !slices.ContainsFunc(w.Roots(), onVolume) {
		return path, path, nil
	}
	return path, Canonical(path), nil
}

func isDrive(volume string) bool {
	return len(volume) == 2 && volume[1] == ':' && 'a' <= volume[0]|0x20 && volume[0]|0x20 <= 'z'
}

// evalLinks is filepath.EvalSymlinks, which stops at a junction and keeps any
// spelling of a share. It goes first because it keeps a mapped drive's letter.
func evalLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if _, notLink := os.Readlink(resolved); err != nil || notLink == nil {
		if resolved, err = finalPath(path); err != nil {
			return "", err
		}
	}
	if share := filepath.VolumeName(resolved); !isDrive(share) {
		resolved = strings.ToLower(share) + resolved[len(share):]
	}
	return resolved, nil
}

// finalPath asks Windows which file it opens for a path.
func finalPath(path string) (string, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return "", err
	}
	file, err := windows.CreateFile(name, 0, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = windows.CloseHandle(file) }()
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(file, &buffer[0], uint32(len(buffer)), 0); err != nil {
		return "", err
	}
	final := strings.TrimPrefix(windows.UTF16ToString(buffer), `\\?\`)
	if share, ok := strings.CutPrefix(final, `UNC\`); ok {
		return `\\` + share, nil
	}
	return final, nil
}
