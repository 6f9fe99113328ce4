package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"patchpal-lsp/tools/workspace"
)

// Program is the sandbox program of this system, and Name what to call it.
const (
	Program = "sandbox-exec"
	Name    = "sandbox-exec (written from its documentation, and untested)"
)

const missing = "sandbox-exec is not on the PATH"

// Every refusal shows alike here, of a file or of the network.
var systemSymptoms = [][2]string{{"operation not permitted", "it was refused a file or a connection"}}

// basics keeps a command from the network, from other processes, and from the
// services that would start a program or open the keychain for it. macOS has
// no loopback of a sandbox's own, so that is closed too.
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
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.bsd.dirhelper"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
`

var private []string

// build writes a profile, in which later rules win. Paths go in as parameters,
// so that no name can become a rule.
func (b *Box) build(program string) error {
	s := &b.spec
	profile, args := basics, []string{program}
	rule := func(action string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("PATH", len(args))
			args = append(args, "-D", name+"="+path)
			profile += fmt.Sprintf("(%s (subpath (param %q)))\n", action, name)
		}
	}
	temp := filepath.Join(b.dir, "tmp")
	if err := os.Mkdir(temp, 0o700); err != nil {
		return err
	}
	b.slowCleanup = append(b.slowCleanup, func() { os.RemoveAll(temp) })
	s.Env["TMPDIR"] = temp
	rule("allow file-write*", slices.Concat(s.Roots, s.caches(), []string{temp})...)
	rule("allow network-bind network-inbound network-outbound", temp)
	rule("deny file-write*", s.ReadOnly...)
	if s.ReadOnlyRoots {
		rule("deny file-write*", s.Roots...)
	}
	for _, root := range s.Roots {
		rule("deny file-write*", filepath.Join(root, ".git"), filepath.Join(root, ".patchpal"))
	}
	// Outside the folders that were scanned, secret files are known by their names.
	profile += byName("deny", workspace.SecretNames, "$") + byName("allow", workspace.PublicNames, "$") +
		byName("deny", append([]string{".git"}, workspace.SecretFolders...), "/") + byName("allow", []string{"node_modules", "site-packages"}, "/")
	if s.Closed {
		rule("deny file-read-data", "/Users", "/Volumes")
	}
	rule("allow file-read-data", slices.Concat(s.Roots, s.Shown, []string{temp})...)
	rule("deny file-read-data file-write*", slices.Concat(s.Hidden, s.Watched, s.Histories, s.Unchecked)...)
	b.prefix = append(args, "-p", strings.TrimSpace(profile))
	return nil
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
