//go:build unix

package seatbelt

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	pathRule  = regexp.MustCompile(`^\((allow|deny) ([a-z* -]+) \((subpath|literal) \(param "(\w+)"\)\)\)$`)
	nameRule  = regexp.MustCompile(`^\((allow|deny) (file-read-data) \(regex `)
	nameRegex = regexp.MustCompile(`#"([^"]*)"`)
)

// allows reads a profile as sandbox-exec is documented to: the last rule that matches decides.
// It knows only the rules on files that Arguments adds, and starts from what basics says of them.
func allows(args []string, operation, path string) bool {
	allowed := operation == "file-read-data"
	for rule := range strings.SplitSeq(args[len(args)-1], "\n") {
		if m := pathRule.FindStringSubmatch(rule); m != nil {
			i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, m[4]+"=") })
			value := strings.TrimPrefix(args[i], m[4]+"=")
			applies := slices.ContainsFunc(strings.Fields(m[2]), func(op string) bool { return strings.HasPrefix(operation, strings.TrimSuffix(op, "*")) })
			if applies && (path == value || m[3] == "subpath" && strings.HasPrefix(path, value+"/")) {
				allowed = m[1] == "allow"
			}
		} else if m := nameRule.FindStringSubmatch(rule); m != nil && m[2] == operation {
			for _, pattern := range nameRegex.FindAllStringSubmatch(rule, -1) {
				if regexp.MustCompile(pattern[1]).MatchString(path) {
					allowed = m[1] == "allow"
				}
			}
		}
	}
	return allowed
}

func TestProfile(t *testing.T) {
	const root, odd = "/Users/me/app", `/Users/me/app/a") (allow default) ("/.env`
	args := Arguments(Paths{
		Writable: []string{root}, Scanned: []string{root}, Temp: "/private/tmp/s",
		ReadOnly: []string{root + "/.git", root + "/lib/.vscode"}, Hidden: []string{root + "/backend/conf/.env", odd},
	})
	for _, c := range []struct {
		operation string
		want      bool
		paths     string
	}{
		{"file-read-data", true, "~/app/main.go ~/app/.git/HEAD ~/other/lib.py ~/other/.env.example /private/tmp/s/test.key"},
		{"file-read-data", false, "~/app/backend/conf/.env ~/other/.ENV ~/.ssh/work ~/other/.git/config"},
		{"file-write-data", true, "~/app/main.go ~/app/backend/conf/new /private/tmp/s/x"},
		{"file-write-data", false, "~/x ~/app/.git/config ~/app/lib/.vscode/tasks.json ~/app/backend/conf/.env /private/tmp/x"},
		{"file-write-unlink", true, "~/app/main.go ~/app/backend/main.py ~/app/frontend"},
		{"file-write-unlink", false, "~/app ~/app/backend ~/app/backend/conf ~/app/backend/conf/.env ~/app/lib /private/tmp/s"},
		{"network-outbound", true, "/private/tmp/s/socket"},
		{"network-outbound", false, "/private/tmp/socket"},
	} {
		for path := range strings.FieldsSeq(c.paths) {
			if allows(args, c.operation, strings.Replace(path, "~", "/Users/me", 1)) != c.want {
				t.Errorf("%s of %s: want %v", c.operation, path, c.want)
			}
		}
	}
	profile := args[len(args)-1]
	if strings.Contains(profile, "/Users/me") || allows(args, "file-read-data", odd) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("a path has got into the profile, or its brackets do not match:\n%s", profile)
	}
	closed := Arguments(Paths{Scanned: []string{root}, Closed: true})
	if allows(closed, "file-read-data", "/Users/me/other/lib.py") || !allows(closed, "file-read-data", root+"/main.go") {
		t.Error("a closed workspace is not closed, or cannot be read itself")
	}
}
