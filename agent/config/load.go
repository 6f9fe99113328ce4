package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Flags are the settings given on the command line.
type Flags struct {
	Model, Mode, Profile string
	Tools                *string // "a,b" replaces the profile and "+a,b" adds to it
	NoTools, Yolo, Trust bool
}

// WithTools returns the flags for a list of tools in place of the profile. An empty list is no tools.
func (f Flags) WithTools(names []string) Flags {
	f.Tools, f.NoTools = nil, len(names) == 0
	if len(names) > 0 {
		f.Tools = new(strings.Join(names, ","))
	}
	return f
}

// Sources says where settings come from. Any field may be left out.
type Sources struct {
	Root   string   // the project; "" for none
	Above  []string // the folders above Root whose settings count too, the outermost first
	Editor json.RawMessage
	Getenv func(string) string // os.Getenv if nil
	Flags  Flags
	// OtherRoots are the further folders of the workspace. Of their settings, only .cursorignore counts.
	OtherRoots []string
	// Trusted reports whether the user trusts this content of a folder's settings file.
	Trusted func(folder, digest string) bool
	// AnchorRule makes the paths of a rule from a folder in Above start at that folder.
	AnchorRule func(rule, folder string) string
	// ClaudeRule turns a rule of Claude Code's into ours. Its "/path" starts at base, and above is as for AnchorRule, or "".
	// It returns ErrRuleUnsupported or errors.ErrUnsupported for a rule without an equivalent.
	ClaudeRule func(rule, base, above string) (string, error)
	// Answers are what the user has given for inputs. "" is an input that they skipped.
	Answers map[Input]string
}

// A ProjectFile is a settings file that came with the project.
type ProjectFile struct {
	Path   string
	Folder string // Root, or one of Above
	Digest string // of its content
	// OtherName is the path from Folder of another agent's file, and "" for our own.
	OtherName string
}

// Loaded is the outcome of Load.
type Loaded struct {
	Settings
	Origins       map[string]string // by key: "default", a file, "editor", a variable or a flag
	Problems      []Problem
	Withheld      []string      // keys that wait for trust
	Untrusted     []ProjectFile // the project's files that the user has not trusted
	OtherFiles    []OtherFile
	IgnoreFiles   []IgnoreFile
	Unanswered    []Input // that MCP servers wait for
	Key           string  // PATCHPAL_API_KEY
	OpenAIBaseURL string  // OPENAI_BASE_URL
}

// A Problem is something in the settings that was not taken as written.
type Problem struct {
	Source, Key, Message string
	Fatal                bool // a bad value or an unreadable file: what the user meant is unknown
}

func (p Problem) String() string {
	if p.Key == "" {
		return printable(p.Source + ": " + p.Message)
	}
	return printable(p.Source + ": " + p.Key + ": " + p.Message)
}

// A loader applies one source after another.
type loader struct {
	Loaded
	Sources
	keys []key // bound to Loaded.Settings

	source    string // the one being read
	folder    string // that its relative paths start from, if that is not Root
	untrusted bool
	allowAdds bool // this source's allow rules join those in force, and do not replace them

	unsupported    *[]string         // takes the unknown keys of another agent's file; nil for our own
	declaredInputs map[string]object // by id
	namedServers   map[string]bool   // the MCP servers that a source has set or disabled
	claudeHooksOff bool
}

// Load merges all sources, later ones winning. It always gives usable
// settings: what it could not read is in Problems, and has granted nothing.
func Load(sources Sources) Loaded {
	if sources.Getenv == nil {
		sources.Getenv = os.Getenv
	}
	l := &loader{Sources: sources, namedServers: map[string]bool{}, Loaded: Loaded{Settings: defaults(), Origins: map[string]string{}}}
	l.keys = keysOf(&l.Settings)
	for _, k := range l.keys {
		l.Origins[k.name] = "default"
	}
	if dir := Locate(l.Getenv).Config; dir != "" {
		l.applyObject(l.parse(l.read(filepath.Join(dir, "settings.json"))))
		l.applyPolicyFolder(filepath.Join(dir, "policies"))
	}
	lister := ""
	for _, folder := range slices.Concat(l.Above, []string{l.Root}) {
		unlisted := l.CoreTools == nil
		if l.applyProject(folder); l.untrusted && (unlisted || lister != "") && l.Origins["coreTools"] == l.source && len(l.CoreTools) > 0 {
			lister = l.source // no trusted source has listed tools
		}
	}
	l.applyEditor()
	l.applyEnvironment()
	l.applyFlags()
	// Only now is the profile known. A list in place of a small one could add tools.
	if l.Origins["coreTools"] == lister && l.Origins["profile"] != lister && !isBroad(l.Profile) {
		l.CoreTools, l.Origins["coreTools"] = nil, "default"
		l.withhold("coreTools")
	}
	if l.OtherAgents {
		l.applyOtherAgents()
	}
	return l.Loaded
}

func (l *loader) begin(source string) {
	l.source, l.folder, l.untrusted, l.allowAdds = source, "", false, false
}

func (l *loader) fail(key, message string) {
	l.Problems = append(l.Problems, Problem{Source: l.source, Key: key, Message: message, Fatal: true})
}

func (l *loader) warn(key, message string) {
	l.Problems = append(l.Problems, Problem{Source: l.source, Key: key, Message: message})
}

func (l *loader) applyObject(root node) {
	for _, m := range l.members("", root, namesOf(l.keys)) {
		l.apply(findKey(l.keys, m.name), m.node)
	}
}

// applyPolicyFolder reads files that hold "policies" and "rules", or bare policy names.
func (l *loader) applyPolicyFolder(dir string) {
	l.begin(dir)
	entries, err := os.ReadDir(dir)
	if err != nil && !isAbsent(err) {
		l.fail("", cause(err))
	}
	policies := findKey(l.keys, "policies")
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch ext := strings.ToLower(filepath.Ext(path)); {
		case strings.HasPrefix(entry.Name(), "."):
		case ext == ".toml" || ext == ".yaml" || ext == ".yml":
			l.begin(path)
			l.fail("", "not read: write policy files as JSON, and name them *.json")
		case ext == ".json" || ext == ".jsonc":
			root := l.parse(l.read(path))
			l.allowAdds = true
			for _, m := range l.members("", root, append([]string{"policies", "rules"}, policies.choices...)) {
				if slices.Contains(policies.choices, m.name) {
					l.apply(policies, object{m})
				} else {
					l.apply(findKey(l.keys, m.name), m.node)
				}
			}
		}
	}
}

func (l *loader) applyProject(folder string) {
	if folder == "" {
		return
	}
	path := filepath.Join(folder, ".patchpal", "settings.json")
	data := l.read(path)
	if data == nil {
		return
	}
	sum := sha256.Sum256(data)
	l.untrusted = !l.isTrusted(ProjectFile{Path: path, Folder: folder, Digest: hex.EncodeToString(sum[:])})
	if folder != l.Root {
		l.folder = folder
	}
	l.applyObject(l.parse(data))
}

// isTrusted also lists a file that is not, for the dialog.
func (l *loader) isTrusted(file ProjectFile) bool {
	if l.Flags.Trust || l.Trusted != nil && l.Trusted(file.Folder, file.Digest) {
		return true
	}
	l.Untrusted = append(l.Untrusted, file)
	return false
}

func (l *loader) applyEditor() {
	l.begin("editor")
	root := l.parse(l.Editor)
	if sections, ok := root.(object); ok {
		if i := slices.IndexFunc(sections, func(m member) bool { return fold(m.name) == "patchpal" }); i >= 0 {
			root = sections[i].node
		}
	}
	l.applyObject(root)
}

func (l *loader) applyEnvironment() {
	getenv := func(name string) string { return strings.TrimSpace(l.Getenv(name)) }
	l.Key, l.OpenAIBaseURL = getenv("PATCHPAL_API_KEY"), getenv("OPENAI_BASE_URL")

	// These two switch one value of a key on or off. The key's own variable wins.
	shorthand := func(variable string, on bool, name, value, otherwise string) {
		if getenv(variable) == "" {
			return
		}
		l.begin(variable)
		k := findKey(l.keys, name)
		switch given, err := parseBool(getenv(variable)); {
		case err != nil:
			l.reject(k, err)
		case given == on:
			l.apply(k, value)
		case k.get() == value:
			l.apply(k, otherwise)
		}
	}
	shorthand("PATCHPAL_REQUIRE_PERMISSION", false, "mode", "yolo", "ask")
	shorthand("PATCHPAL_MINIMAL_TOOLS", true, "profile", "minimal", "default")
	for _, k := range l.keys {
		if k.variable != "" {
			l.applyText(k.variable, k.name, getenv(k.variable))
		}
	}
}

func (l *loader) applyText(source, name, value string) {
	if value != "" {
		l.begin(source)
		l.apply(findKey(l.keys, name), value)
	}
}

func (l *loader) applyFlags() {
	flags := l.Flags
	l.applyText("--model", "model", flags.Model)
	l.applyText("--profile", "profile", flags.Profile)
	l.applyText("--mode", "mode", flags.Mode)
	if flags.Yolo && flags.Mode != "" && l.Mode != "yolo" {
		l.fail("mode", "it contradicts --yolo; give one of the two")
	} else if flags.Yolo {
		l.applyText("--yolo", "mode", "yolo")
	}
	if flags.NoTools {
		l.CoreTools, l.Origins["coreTools"] = []string{}, "--no-tools"
	}
	if flags.Tools == nil {
		return
	}
	l.begin("--tools")
	listed, extra := list{}, list{}
	for _, name := range splitList(*flags.Tools) {
		if bare, plus := strings.CutPrefix(name, "+"); plus || len(extra) > 0 && len(listed) == 0 {
			extra = append(extra, bare)
		} else {
			listed = append(listed, name)
		}
	}
	if len(extra) > 0 {
		l.ExtraTools = l.rules("coreTools", extra)
	}
	if len(listed) > 0 || len(extra) == 0 {
		l.apply(findKey(l.keys, "coreTools"), listed)
	}
}

// cause drops the path from a file error, since a Problem names it already.
func cause(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "cannot be read: " + failure.Err.Error()
	}
	return err.Error()
}
