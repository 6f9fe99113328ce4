package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The events that can have hooks, by Claude Code's names.
const (
	SessionStart     = "SessionStart"
	UserPromptSubmit = "UserPromptSubmit"
	PreToolUse       = "PreToolUse"
	PostToolUse      = "PostToolUse"
	PreCompact       = "PreCompact"
	Stop             = "Stop"
)

func hookEvents() []string {
	return []string{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, PreCompact, Stop}
}

// A Hook is a command that runs at an event.
type Hook struct {
	Event   string
	Matcher *regexp.Regexp // of a tool's name, or of the event's cause; nil matches all
	If      string         // a permission rule, in Claude Code's form, that a call must match
	Command string
	Args    []string // if not nil, Command is a program and no shell is used
	Timeout int      // seconds; 0 is the event's default
	Async   bool
	Folder  string // the folder above Root that it was set for, or ""
}

// hooks adds a source's hooks to those in force.
func (l *loader) hooks(path string, n node) []Hook {
	all := slices.Clone(l.Hooks)
	for _, event := range l.members(path, n, hookEvents()) {
		path := join(path, event.name)
		for _, group := range l.items(path, event.node) {
			all = append(all, l.hookGroup(path, event.name, group)...)
		}
	}
	return all
}

// items returns the items of a list, and reports any other value.
func (l *loader) items(path string, n node) list {
	items, ok := n.(list)
	if !ok && n != nil && !isEmpty(n) {
		l.fail(path, wanted("a list", n).Error())
	}
	return items
}

// hookGroup reads a matcher and the hooks that share it.
func (l *loader) hookGroup(path, event string, n node) (hooks []Hook) {
	group := l.members(path, n, []string{"matcher", "hooks", "description"})
	shared := Hook{Event: event, Folder: l.folder}
	if matcher := group.get("matcher"); matcher != nil && event != UserPromptSubmit && event != Stop {
		text, err := asText(matcher)
		if err == nil {
			shared.Matcher, err = compileMatcher(text)
		}
		if err != nil {
			l.fail(join(path, "matcher"), err.Error())
			return nil
		}
	}
	if group.get("hooks") == nil {
		l.fail(path, `each entry needs a list "hooks"`)
	}
	for _, item := range l.items(join(path, "hooks"), group.get("hooks")) {
		if hook, err := l.hook(path, shared, item); err != nil {
			l.fail(path, err.Error())
		} else {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// compileMatcher reads a list of names, such as "Edit|Write", or else a regular expression.
func compileMatcher(text string) (*regexp.Regexp, error) {
	if text = strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")); text == "" || text == "*" {
		return nil, nil
	}
	if regexp.MustCompile(`^[\w\s,|-]+$`).MatchString(text) {
		names := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",| ", r) })
		text = "(?i)^(" + strings.Join(names, "|") + ")$"
	}
	return regexp.Compile(text)
}

func hookKeys() []string {
	return []string{"type", "command", "args", "if", "timeout", "async", "statusMessage"}
}

func (l *loader) hook(path string, hook Hook, n node) (_ Hook, err error) {
	for _, m := range l.members(path, n, hookKeys()) {
		switch m.name {
		case "type":
			if kind, _ := asText(m.node); fold(kind) != "command" {
				return hook, fmt.Errorf("a hook of the type %.40q is not supported, and does not run", kind)
			}
		case "command":
			hook.Command, err = asText(m.node)
		case "if":
			hook.If, err = asText(m.node)
		case "async":
			hook.Async, err = asBool(m)
		case "timeout":
			var value any
			value, err = key{kind: seconds}.scalar(m.node)
			hook.Timeout, _ = value.(int)
		case "args":
			hook.Args = []string{}
			for _, item := range l.items(join(path, m.name), m.node) {
				arg, bad := asWord(item)
				hook.Args, err = append(hook.Args, arg), cmp.Or(err, bad)
			}
		}
		if err != nil {
			return hook, fmt.Errorf("%s: %w", m.name, err)
		}
	}
	if strings.TrimSpace(hook.Command) == "" {
		return hook, errors.New(`a hook needs a "command"`)
	}
	return hook, nil
}

// showHooks counts the hooks of each event.
func showHooks(hooks []Hook) string {
	counts := map[string]int{}
	for _, hook := range hooks {
		counts[hook.Event]++
	}
	return showEntries(counts, func(n int) string { return fmt.Sprint(n) })
}
