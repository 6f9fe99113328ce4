package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"patchpal-lsp/tools/workspace"
)

const (
	maxSourceSize = 1 << 20
	// maxContainers bounds the objects and lists of a source, and so their nesting.
	maxContainers = 10_000
)

// A node is a parsed value: nil, a string, a bare, a list, an object or a clash.
type node any

type (
	bare   string // a number, true or false, as written
	list   []node
	object []member // in order, with repeated names
	clash  struct{} // stands for a key that is given twice, with different values
)

type member struct {
	name string
	node node
}

// get returns the value of the last member with a name, or nil.
func (o object) get(name string) (value node) {
	for _, m := range o {
		if m.name == name {
			value = m.node
		}
	}
	return value
}

// read starts on a file. It returns nil if there is none, or it cannot be read.
func (l *loader) read(path string) []byte {
	l.begin(path)
	data, err := readSource(path, maxSourceSize)
	if err != nil && !isAbsent(err) {
		l.fail("", cause(err))
	}
	return data
}

func readSource(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !workspace.IsFile(info):
		return nil, errors.New("not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	return os.ReadFile(path)
}

// decodeText returns UTF-8 whose lines end in LF. Bad bytes become U+FFFD.
func decodeText(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (l *loader) parse(data []byte) node {
	if len(data) == 0 {
		return nil
	}
	data = append(decodeText(data), '\n') // which ends a comment on the last line
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxContainers {
		l.fail("", fmt.Sprintf("more than %d objects and lists", maxContainers))
		return nil
	}
	value, err := hujson.Parse(data)
	if err == nil {
		return toNode(value)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if _, err := hujson.Parse(append(data, "null"...)); err == nil {
			return nil // nothing but comments
		}
	}
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if place, _, found := strings.Cut(message, "invalid literal"); found { // the rest could quote a key
		message = place + `invalid value; put text in double quotes, and write a backslash as \\`
	}
	l.fail("", "not valid JSON: "+message)
	return nil
}

func toNode(value hujson.Value) node {
	switch v := value.Value.(type) {
	case *hujson.Object:
		members := make(object, len(v.Members))
		for i, m := range v.Members {
			members[i] = member{m.Name.Value.(hujson.Literal).String(), toNode(m.Value)}
		}
		return members
	case *hujson.Array:
		items := make(list, len(v.Elements))
		for i, item := range v.Elements {
			items[i] = toNode(item)
		}
		return items
	case hujson.Literal:
		if v.Kind() == '"' {
			return v.String()
		}
		if v.Kind() != 'n' {
			return bare(v)
		}
	}
	return nil
}

// isEmpty is true of both {} and [], which Lua cannot tell apart.
func isEmpty(n node) bool {
	items, isList := n.(list)
	members, isObject := n.(object)
	return isList && len(items) == 0 || isObject && len(members) == 0
}

// members returns an object's members that are not null. Given the known
// names, it reports others and returns each in its proper spelling.
func (l *loader) members(path string, n node, known []string) object {
	all, ok := n.(object)
	if !ok && n != nil && !isEmpty(n) {
		l.fail(path, wanted("an object", n).Error())
	}
	var members object
	first := map[string]node{}
	for _, m := range all {
		if m.node == nil || path == "" && m.name == "$schema" {
			continue
		}
		if known != nil {
			name, ok := match(m.name, known)
			if !ok {
				l.reportUnknown(path, m, known)
				continue
			}
			m.name = name
		}
		// Objects merge and lists of rules add up. Any other repeat leaves the meaning in doubt.
		_, merges := m.node.(object)
		if earlier, repeated := first[m.name]; !repeated {
			first[m.name] = m.node
		} else if !merges && path != "rules" && path != "permissions" && !reflect.DeepEqual(earlier, m.node) {
			m.node, first[m.name] = clash{}, clash{}
		}
		members = append(members, m)
	}
	return members
}

// reportUnknown warns of a key, or fails if rules that restrict would be lost with it.
func (l *loader) reportUnknown(path string, m member, known []string) {
	restricts := func(m member) bool {
		items, _ := m.node.(list)
		return len(items) > 0 && (fold(m.name) == "deny" || fold(m.name) == "ask")
	}
	inner, _ := m.node.(object)
	switch {
	case l.unsupported != nil && path == "" && (restricts(m) || slices.ContainsFunc(inner, restricts)):
		l.warn(m.name, `unknown key; deny and ask lists hold only in "permissions"`)
	case l.unsupported != nil:
		*l.unsupported = union(*l.unsupported, []string{join(path, m.name)})
	case path == "rules" && !strings.Contains(suggest(m.name, known), "allow"):
		l.fail(join(path, m.name), "unknown key; the lists are allow, ask and deny")
	case path == "" && (restricts(m) || slices.ContainsFunc(inner, restricts)):
		l.fail(m.name, `unknown key; deny and ask lists belong in "rules"`)
	default:
		l.warn(join(path, m.name), "unknown key, ignored"+suggest(m.name, known))
	}
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }
