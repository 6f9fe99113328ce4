package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	maxAttachments = 32  // files that one prompt attaches with "@"
	maxMentions    = 500 // words after "@" that are looked up; a pasted log can hold thousands
	maxNamedMisses = 5
)

// mention matches `@path` or `@"a path"`. After a Latin letter, a digit or most ASCII marks,
// an "@" is part of an address or of code. Chinese and Japanese put no space before it.
var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(,]|[^\x00-\x7f\p{Latin}])@("[^"\n]+"|[^\s"]{1,1000})`)
})

// filesToAttach returns the files, folders and MCP resources that a prompt mentions, and tells the user of those that it cannot attach.
func filesToAttach(w *worker, text string) (names []string) {
	files := w.pipeline.Files
	var misses []string
	for rest, n := textedit.WithoutCodeBlocks(text), 0; n < maxMentions; n++ {
		match := mention().FindStringSubmatchIndex(rest)
		if match == nil {
			break
		}
		word := rest[match[2]:match[3]]
		candidates := possibleNames(word)
		resource := resourceMention(w, strings.Trim(word, `"`))
		if resource != "" {
			candidates = []string{resource}
		}
		i := slices.IndexFunc(candidates, func(name string) bool { return resource != "" || exists(files, name) })
		if i >= 0 && !slices.Contains(names, candidates[i]) {
			names = append(names, candidates[i])
		}
		if shortest := candidates[len(candidates)-1]; i < 0 && looksLikePath(shortest) && !slices.Contains(misses, "@"+shortest) {
			misses = append(misses, "@"+shortest)
		}
		// Without spaces between words, the next mention can lie in the rest of this word.
		if rest = rest[match[2]:]; i >= 0 {
			rest = rest[len(candidates[i]):]
		}
	}
	if len(misses) > 0 {
		w.user.Warn("Nothing was attached for %s: there is no such file or folder.", strings.Join(misses[:min(len(misses), maxNamedMisses)], ", "))
	}
	if len(names) > maxAttachments {
		w.user.Warn("Only the first %d files were attached; the model can read the others.", maxAttachments)
	}
	return names[:min(len(names), maxAttachments)]
}

// possibleNames returns what the word after an "@" could name, the longest first. The sentence
// may go on without a space, as in "a.md," or "a.md然后", or a place may follow, as in "a.go:12".
func possibleNames(word string) []string {
	const maxCuts = 8
	if quoted, ok := strings.CutPrefix(word, `"`); ok {
		return []string{strings.TrimSuffix(quoted, `"`)}
	}
	var names []string
	var previous rune
	for i, r := range word {
		next, _ := utf8.DecodeRuneInString(word[i+1:]) // only used after a full stop, which is one byte
		endsSentence := r == '.' && !isASCIIAlphanumeric(next) && next != '/' && next != '.' && previous != '/' && previous != '.'
		isMark := strings.ContainsRune(",;:!?)#'", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
		leavesLatin := isASCIIAlphanumeric(previous) && unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r)
		if i > 0 && len(names) < maxCuts && (endsSentence || isMark || leavesLatin) {
			names = append(names, word[:i])
		}
		previous = r
	}
	names = append(names, word)
	slices.Reverse(names)
	return names
}

func isASCIIAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// looksLikePath is false for a person's name, an annotation such as @Override, a decorator's call and a diff's @@.
func looksLikePath(name string) bool {
	return strings.ContainsAny(name, "./ ") && !strings.Contains(name, "(") && strings.ContainsFunc(name, unicode.IsLetter)
}

func exists(files *workspace.Workspace, name string) bool {
	at, err := files.Resolve(name)
	if err != nil {
		return false
	}
	_, open := files.Buffer(at.Path)
	_, err = os.Stat(at.Path)
	return open || err == nil
}

// attach reads a file or lists a folder through the pipeline, whichever tools the model is offered.
func attach(ctx context.Context, w *worker, name string) *llm.Message {
	if resourceMention(w, name) != "" {
		return attachResource(ctx, w, name)
	}
	at, _ := w.pipeline.Files.Resolve(name)
	w.pipeline.Mention(at)
	tool := tools.Find(w.builtInTools, "read_file")
	if info, err := os.Stat(at.Path); err == nil && info.IsDir() {
		tool = tools.Find(w.builtInTools, "ls")
	}
	arguments, _ := json.Marshal(map[string]string{"path": name})
	return w.callOwn(ctx, project.Toolset{{As: tool.Name, Tool: tool}}, tool.Name, string(arguments))
}

// An Attachment is text that the editor has read for a prompt, such as a selection or a whole file.
type Attachment struct {
	Name string
	Path string // of its file; "" if it has none
	Text string
}

// describeAttachment holds the text to the same rules as if we had read its file.
func describeAttachment(ctx context.Context, w *worker, a Attachment) string {
	if at, err := w.pipeline.Files.Resolve(a.Path); a.Path != "" && err == nil {
		w.pipeline.Mention(at)
		if err := w.pipeline.Approve(ctx, tools.Find(w.builtInTools, "read_file"), at.Need(need.Read)); err != nil {
			return fmt.Sprintf("(The user attached %s, which you may not see: %v.)", at.Name, err)
		}
	}
	return "Attached, " + a.Name + ":\n" + textedit.CodeBlock(textedit.Readable(a.Text))
}
