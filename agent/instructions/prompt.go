package instructions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// placeholder matches $ARGUMENTS, $ARGUMENTS[0], $1, $name and ${NAME}. It takes in the rest of a price, such as $1.50.
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS(?:\[\d+\])?|\d+(?:[.,]\d)?|\w+|\{\w+\})`)
	})
	// embeddedCommand matches !`command`, and a fenced block that starts with ```!.
	embeddedCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)^```![ \t]*\n((?s:.*?))[ \t]*\n```[ \t]*$|(?:^|[ \t\u00a0])!`([^`\n]+)`")
	})
	// argument matches one word, or several in quotes.
	argument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })
)

// An Invocation is one use of a skill.
type Invocation struct {
	Arguments string
	Project   string // the workspace's folder
	// Run returns the output of a command that the skill embeds. If it is nil, the model is told to run them.
	Run func(command string) string
}

// Prompt returns what the model is told when a skill is run.
func (d *Definition) Prompt(call Invocation) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Follow the skill %q.", d.Name)
	if d.Dir != "" {
		b.WriteString(" Its files are in " + d.Dir + ".")
	}
	b.WriteString("\n\n")
	f := newFiller(d, call)
	commands, end := embeddedCommand().FindAllStringSubmatchIndex(d.Body, -1), 0
	for _, at := range commands {
		from, to := max(at[2], at[4]), max(at[3], at[5]) // one of the two groups has matched
		b.WriteString(f.fill(d.Body[end:at[0]], asText))
		if command := f.fill(d.Body[from:to], shellQuoter(d.Body[from:to])); call.Run == nil {
			b.WriteString(d.Body[at[0]:from] + command + d.Body[to:at[1]])
		} else {
			fmt.Fprintf(&b, "\n$ %s\n%s\n", command, strings.TrimSpace(call.Run(command)))
		}
		end = at[1]
	}
	b.WriteString(f.fill(d.Body[end:], asText))
	if len(commands) > 0 && call.Run == nil {
		b.WriteString("\n\nEach command above that is marked with ! stands for its output. Run those that you need first.")
	}
	if slices.Contains(f.used, false) {
		b.WriteString("\n\nThe request: " + call.Arguments)
	}
	return b.String()
}

// A quoter writes words that the user typed for a placeholder at an offset in a text.
type quoter func(offset int, words []string, asTyped string) string

func asText(_ int, _ []string, asTyped string) string { return asTyped }

// shellQuoter keeps the user's words from being read as shell syntax in a command. Where the skill's
// author has put the placeholder in quotes, as in "$1", the words become one piece of that string.
func shellQuoter(command string) quoter {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	return func(offset int, words []string, asTyped string) string {
		mark := ""
		if err == nil {
			mark = quoteMarkAt(script, uint(offset))
		}
		if mark != "" {
			words = []string{asTyped}
		}
		quoted := make([]string, len(words))
		for i, word := range words {
			quoted[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only for a NUL, which no command can take
		}
		if joined := strings.Join(quoted, " "); joined != asTyped {
			return mark + joined + mark
		}
		return asTyped
	}
}

// quoteMarkAt returns the quote mark that is open at an offset in a script, or "".
func quoteMarkAt(script *syntax.File, offset uint) (mark string) {
	syntax.Walk(script, func(node syntax.Node) bool {
		if node == nil || offset < node.Pos().Offset() || offset >= node.End().Offset() {
			return false
		}
		switch node.(type) {
		case *syntax.SglQuoted:
			mark = "'"
		case *syntax.DblQuoted:
			mark = `"`
		case *syntax.CmdSubst:
			mark = ""
		}
		return true
	})
	return mark
}

// A filler replaces the placeholders of one invocation.
type filler struct {
	*Definition
	call  Invocation
	words []string
	used  []bool // for each word
	first int    // the number of the first argument
}

func newFiller(d *Definition, call Invocation) *filler {
	f := &filler{Definition: d, call: call, first: 1}
	for _, match := range argument().FindAllStringSubmatch(call.Arguments, -1) {
		f.words, f.used = append(f.words, match[1]+match[2]+match[3]), append(f.used, false)
	}
	// Claude Code used to count from $1 and now counts from $0. Skills of both kinds are about.
	if slices.Contains(placeholder().FindAllString(d.Body, -1), "$0") {
		f.first = 0
	}
	return f
}

// fill replaces each placeholder that has a value.
func (f *filler) fill(text string, quote quoter) string {
	var b strings.Builder
	end := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		b.WriteString(text[end:at[0]])
		b.WriteString(f.valueOf(text[at[0]:at[1]], at[0], quote))
		end = at[1]
	}
	return b.String() + text[end:]
}

// valueOf returns what stands for a placeholder at an offset: its value, or else the placeholder itself.
func (f *filler) valueOf(match string, offset int, quote quoter) string {
	name := match[strings.IndexByte(match, '$')+1:]
	place := slices.Index(f.argumentNames, name)
	isNamed := place >= 0
	if n, err := strconv.Atoi(name); err == nil {
		place = n - f.first
	} else if n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]")); err == nil {
		place = n
	}
	switch escaped := match[0] == '\\'; {
	case escaped && (place >= 0 || name == "ARGUMENTS" || name[0] >= '0' && name[0] <= '9'):
		return match[1:]
	case escaped:
	case name == "{CLAUDE_SKILL_DIR}":
		return f.Dir
	case name == "{CLAUDE_PROJECT_DIR}":
		return f.call.Project
	case name == "ARGUMENTS":
		f.used = slices.Repeat([]bool{true}, len(f.words))
		return quote(offset, f.words, f.call.Arguments)
	case place >= 0 && place < len(f.words):
		f.used[place] = true
		return quote(offset, f.words[place:place+1], f.words[place])
	case isNamed:
		return ""
	}
	return match
}
