// Package seatbelt writes the profile for macOS's sandbox-exec. It makes no system
// call, so its tests run on any system.
package seatbelt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"patchpal-lsp/tools/workspace"
)

// basics keeps a command from the network, from other processes, and from the services
// that would start a program or open the keychain for it. macOS has no loopback of a
// sandbox's own, so that is closed too. The extension limits ptys to the command's own.
const basics = `(version 1)
(allow default)
(deny network*)
(deny file-write*)
(deny appleevent-send)
(deny signal)
(allow signal (target same-sandbox))
(deny process-info*)
(allow process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny mach-lookup)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger") (global-name "com.apple.system.notification_center") (global-name "com.apple.bsd.dirhelper"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// Paths say what a command may touch. They are canonical, and each stands for all below it.
type Paths struct {
	Writable []string
	Temp     string   // writable too, and the one place where sockets work; it may be ""
	ReadOnly []string // wins over Writable
	Scanned  []string // readable whatever the files in them are called, since their secrets are in Hidden
	Hidden   []string
	Closed   bool // other projects cannot be read
}

// Arguments returns the options of sandbox-exec. In a profile, later rules win. Paths go
// in as parameters, so that no file's name can become a rule.
func Arguments(p Paths) (args []string) {
	profile := basics
	rule := func(action, filter string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("PATH", len(args)/2)
			args = append(args, "-D", name+"="+path)
			profile += fmt.Sprintf("(%s (%s (param %q)))\n", action, filter, name)
		}
	}
	var temp []string
	if p.Temp != "" {
		temp = []string{p.Temp}
	}
	writable := slices.Concat(p.Writable, temp)
	rule("allow file-write*", "subpath", writable...)
	rule("allow network-bind network-inbound network-outbound", "subpath", temp...)
	rule("deny file-write*", "subpath", p.ReadOnly...)
	// Outside the folders that were scanned, secret files are known by their names.
	profile += byName("deny", workspace.SecretNames, "$") + byName("allow", workspace.PublicNames, "$") +
		byName("deny", append([]string{".git"}, workspace.SecretFolders...), "/") + byName("allow", []string{"node_modules", "site-packages"}, "/")
	if p.Closed {
		rule("deny file-read-data", "subpath", "/Users", "/Volumes")
	}
	rule("allow file-read-data", "subpath", slices.Concat(p.Scanned, temp)...)
	rule("deny file-read-data file-write*", "subpath", p.Hidden...)
	// A rule holds for a path and not for a file, so after "mv backend b" nothing would hide b/.env.
	rule("deny file-write-unlink", "literal", foldersAbove(slices.Concat(p.Hidden, p.ReadOnly), writable)...)
	return append(args, "-p", strings.TrimSpace(profile))
}

// foldersAbove returns the writable folders themselves, and those in them that hold one of the paths.
func foldersAbove(paths, writable []string) []string {
	folders := slices.Clone(writable)
	for _, path := range paths {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir) && workspace.WithinAny(writable, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// byName returns a rule on reading, for files with these names in any letter case.
func byName(action string, names []string, ending string) string {
	var rule strings.Builder
	for _, name := range names {
		rule.WriteString(` (regex #"/`)
		for _, r := range name {
			switch {
			case r == '*':
				rule.WriteString("[^/]*")
			case unicode.IsLetter(r):
				fmt.Fprintf(&rule, "[%c%c]", r, unicode.ToUpper(r))
			default:
				rule.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
		rule.WriteString(ending + `")`)
	}
	return "(" + action + " file-read-data" + rule.String() + ")\n"
}
