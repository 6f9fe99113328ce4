package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An OtherFile is a settings file of another agent, and what was made of it.
type OtherFile struct {
	Path        string
	Used        []string
	Waiting     []string // for the user's trust
	Unsupported []string
}

// An IgnoreFile is a .cursorignore, which lists files that are not for the model.
type IgnoreFile struct{ Path, Text string }

// ErrRuleUnsupported marks a rule of another agent that is about nothing that exists here.
var ErrRuleUnsupported = errors.New("there is no such tool here")

// A place is where another agent's file lies.
type place struct {
	folder, name string
	ofUser       bool
}

func (p place) path() string { return filepath.Join(p.folder, filepath.FromSlash(p.name)) }

// applyOtherAgents reads the settings of Claude Code, Cursor and VS Code. It comes after all of our own
// sources, since any of those can turn it off. Rules and hooks add up. Of MCP servers with one name, the first counts.
func (l *loader) applyOtherAgents() {
	dirs := Locate(l.Getenv)
	folders := slices.DeleteFunc(append(slices.Clone(l.Above), l.Root), func(folder string) bool { return folder == "" || folder == dirs.Home })
	slices.Reverse(folders)
	ownHooks, hooksOrigin := l.Hooks, l.Origins["hooks"]
	for _, folder := range folders {
		l.applyOther(place{folder: folder, name: ".claude/settings.local.json"}, l.claudeSettings)
		l.applyOther(place{folder: folder, name: ".claude/settings.json"}, l.claudeSettings)
	}
	l.applyOther(place{dirs.Claude, "settings.local.json", true}, l.claudeSettings)
	l.applyOther(place{dirs.Claude, "settings.json", true}, l.claudeSettings)
	if l.claudeHooksOff {
		l.Hooks, l.Origins["hooks"] = ownHooks, hooksOrigin
	}
	state := l.readClaudeState(dirs, folders)
	for _, folder := range folders {
		for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"} {
			l.applyOther(place{folder: folder, name: name}, l.mcpFile)
		}
	}
	l.applyClaudeState(state)
	l.applyOther(place{dirs.Home, ".cursor/mcp.json", true}, l.mcpFile)
	for _, folder := range slices.Concat(l.Above, []string{l.Root}, l.OtherRoots) {
		l.applyOther(place{folder: folder, name: cursorIgnore}, l.ignoreFile)
	}
	for _, folder := range folders {
		for _, name := range unreadFiles {
			path := place{folder: folder, name: name}.path()
			if _, err := os.Stat(path); err == nil {
				l.OtherFiles = append(l.OtherFiles, OtherFile{Path: path, Unsupported: []string{"all of it, since its format is not supported"}})
			}
		}
	}
}

const cursorIgnore = ".cursorignore"

// ignoreFile takes a .cursorignore. It only restricts, so it needs no trust.
func (l *loader) ignoreFile(at place, data []byte, file *OtherFile) {
	if data != nil {
		l.IgnoreFiles = append(l.IgnoreFiles, IgnoreFile{Path: at.path(), Text: string(decodeText(data))})
		file.Used = append(file.Used, "an ask rule on reading the files that it lists")
	}
}

// unreadFiles are those of other agents that a user may be relying on. Doctor says that they have no effect here.
var unreadFiles = []string{".cursor/hooks.json", ".github/hooks", ".github/agents"}

// applyOther reads one file, if it exists. Keys that we do not know are no mistake there, and only doctor names them.
func (l *loader) applyOther(at place, apply func(place, []byte, *OtherFile)) {
	if at.folder == "" {
		return
	}
	mark := len(l.Problems)
	data := l.read(at.path())
	if data == nil && len(l.Problems) == mark {
		return
	}
	l.applyData(at, data, mark, apply)
}

// applyData is applyOther once the file has been read. The problems from mark on are the file's.
func (l *loader) applyData(at place, data []byte, mark int, apply func(place, []byte, *OtherFile)) {
	if !at.ofUser && at.folder != l.Root {
		l.folder = at.folder
	}
	file := OtherFile{Path: at.path()}
	l.unsupported = &file.Unsupported
	apply(at, data, &file)
	l.unsupported = nil
	// Only a mistake that could cost a deny or ask rule stops the work.
	holdsRules := strings.Contains(at.name, "settings") || at.name == cursorIgnore
	for i := mark; i < len(l.Problems); i++ {
		p := &l.Problems[i]
		if p.Fatal = p.Fatal && holdsRules && (p.Key == "" || strings.HasPrefix(p.Key, "permissions")); p.Fatal {
			p.Message += `. Mend it, since a deny rule could be lost, or set "otherAgents": false`
		}
	}
	l.OtherFiles = append(l.OtherFiles, file)
}

// mayRun reports whether the user trusts the part of a file that can run programs, and else notes that it waits.
// The digest covers only that part, since Claude Code rewrites its settings each time the user allows something.
func (l *loader) mayRun(at place, key string, part node, file *OtherFile) bool {
	if at.ofUser {
		return true
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %#v", at.name, part))
	if l.isTrusted(ProjectFile{Path: at.path(), Folder: at.folder, OtherName: at.name, Digest: hex.EncodeToString(sum[:])}) {
		return true
	}
	l.withhold(key)
	file.Waiting = append(file.Waiting, key)
	return false
}

// addOrigin names the present source as one more that a key's value came from.
func (l *loader) addOrigin(key string) {
	if l.Origins[key] == "default" {
		l.Origins[key] = l.source
	} else if !strings.HasSuffix(l.Origins[key], l.source) {
		l.Origins[key] += ", " + l.source
	}
}

func (l *loader) claudeSettings(at place, data []byte, file *OtherFile) {
	var hookPart object
	for _, m := range l.members("", l.parse(data), []string{"permissions", "hooks", "disableAllHooks", "disabledMcpjsonServers"}) {
		switch {
		case m.name == "permissions":
			l.claudePermissions(at, m.node, file)
		case m.name == "disabledMcpjsonServers":
			for _, item := range l.items(m.name, m.node) {
				name, _ := asText(item)
				l.namedServers[name] = true
			}
			file.Used = append(file.Used, m.name)
		case !isEmpty(m.node) && m.node != bare("false"):
			hookPart = append(hookPart, m)
		}
	}
	if hookPart == nil || !l.mayRun(at, "hooks", hookPart, file) {
		return
	}
	before := len(l.Hooks)
	for _, m := range hookPart {
		if m.name == "hooks" {
			l.Hooks = l.hooks(m.name, m.node)
		} else if off, _ := asBool(m); off {
			l.claudeHooksOff, file.Used = true, append(file.Used, m.name)
		}
	}
	if added := l.Hooks[before:]; len(added) > 0 {
		l.addOrigin("hooks")
		file.Used = append(file.Used, "hooks ("+showHooks(added)+")")
	}
}

// claudePermissions takes the deny and ask rules, which need no trust. Allow rules were given to another
// agent, with another sandbox, and are left out.
func (l *loader) claudePermissions(at place, n node, file *OtherFile) {
	for _, m := range l.members("permissions", n, []string{"deny", "ask"}) {
		path, rules := join("permissions", m.name), &l.Rules.Deny
		if m.name == "ask" {
			rules = &l.Rules.Ask
		}
		var taken []string
		for _, item := range l.items(path, m.node) {
			text, err := asText(item)
			rule := ""
			if err == nil {
				rule, err = l.ClaudeRule(text, at.folder, l.folder)
			}
			switch {
			case err == nil:
				taken = append(taken, rule)
			case errors.Is(err, ErrRuleUnsupported):
				file.Unsupported = append(file.Unsupported, m.name+" "+text)
			case errors.Is(err, errors.ErrUnsupported):
				l.warn(path, fmt.Sprintf("the rule %s is not supported, and does not hold", text))
			default:
				l.fail(path, err.Error())
			}
		}
		if len(taken) > 0 {
			*rules = union(*rules, taken)
			l.addOrigin("rules")
			file.Used = append(file.Used, fmt.Sprintf("%s rules (%d)", m.name, len(taken)))
		}
	}
}

// mcpFile reads a list of servers: "servers" and "inputs" in VS Code's file, "mcpServers" in the others.
func (l *loader) mcpFile(at place, data []byte, file *OtherFile) {
	members := l.members("", l.parse(data), []string{"mcpServers", "servers", "inputs"})
	var servers object
	for _, m := range members {
		if m.name != "inputs" {
			servers = append(servers, l.members(m.name, m.node, nil)...)
		}
	}
	if len(servers) == 0 || !l.mayRun(at, "mcpServers", members, file) {
		return
	}
	l.declareInputs(members.get("inputs"))
	for _, m := range servers {
		if l.namedServers[m.name] {
			file.Unsupported = append(file.Unsupported, "server "+m.name+" (another file sets or disables it)")
			continue
		}
		l.namedServers[m.name] = true
		if server, usable := l.server(m.name, m.node); usable {
			if l.MCPServers == nil {
				l.MCPServers = map[string]MCPServer{}
			}
			l.MCPServers[m.name] = server
			l.addOrigin("mcpServers")
			file.Used = append(file.Used, "server "+m.name)
		}
	}
}
