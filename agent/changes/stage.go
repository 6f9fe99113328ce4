package changes

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Staging is how to stage the changes of one conversation, and nobody else's.
type Staging struct {
	// Patch is for "git apply --cached" in the checkout of the first workspace folder.
	Patch string
	// Whole are the files that a patch cannot hold, such as binary ones. They have no changes but the conversation's.
	Whole []string
	// Mixed are the files in which the conversation's changes cannot be parted from other uncommitted ones.
	Mixed []string
}

// Staging returns the uncommitted changes of these sessions, whether or not the user has reviewed them.
// The patch holds only files that mayShow accepts.
func (r *Record) Staging(sessions []string, mayShow func(workspace.Location) bool) (staging Staging, err error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.compareForJobs()
	state, top := r.Stores()[0], workspace.RepositoryOf(r.Files.Root())
	files, err := state.Entries()
	if err != nil || top == "" {
		return staging, err
	}
	f := newFold(nil, false)
	defer f.objects.Close()
	f.addEntries(state, slices.DeleteFunc(files, func(file store.EntryFile) bool { return !slices.Contains(sessions, file.Session) }))
	head, rules := git.HeadOf(top).Commit, search.IgnoreRules{Roots: []string{top}}
	for _, path := range slices.Sorted(maps.Keys(f.files)) {
		file, err := r.look(path)
		name, inside := workspace.Within(top, path)
		if err != nil || !inside || file.Secret || workspace.RepositoryOf(filepath.Dir(path)) != top || rules.Ignores(path, 0) {
			continue
		}
		var index workspace.File
		name = filepath.ToSlash(name)
		index.Text, index.Exists = f.objects.Read(top, ":0:"+name, workspace.MaxFileSize)
		index.Text, index.Encoding = workspace.Decode(index.Text)
		switch p := f.at(f.files[path], unlessFolder(file), head); {
		case p.empty() && f.files[path].created() && file.Exists && !index.Exists:
			staging.Mixed = append(staging.Mixed, file.Name)
		case p.empty() || p.deleted() && !index.Exists:
		case p.hasLines() && mayShow(file.Location) && isPatchable(p.file.Encoding) && isPatchable(index.Encoding):
			patch, parted := stagePatch(name, &p, index)
			if staging.Patch += patch; !parted {
				staging.Mixed = append(staging.Mixed, file.Name)
			}
		case strings.ReplaceAll(p.without(p.hunks), "\r\n", "\n") == strings.ReplaceAll(index.Text, "\r\n", "\n"): // git may convert them
			staging.Whole = append(staging.Whole, file.Name)
		case !sameContent(file, index):
			staging.Mixed = append(staging.Mixed, file.Name)
		}
	}
	return staging, nil
}

// isPatchable is false of UTF-16, which git takes for binary.
func isPatchable(e workspace.Encoding) bool { return e == workspace.Plain || e == workspace.UTF8BOM }

// stagePatch returns the patch that makes a file's pending changes in its staged text. It reports false if they do not fit there.
func stagePatch(name string, p *pending, index workspace.File) (string, bool) {
	staged, err := textedit.Merge(p.without(p.hunks), p.file.Text, index.Text)
	if err != nil || !index.Exists && p.origin.Exists || p.deleted() && staged != "" {
		return "", false
	}
	if index.Text = index.Encoding.Encode(index.Text); !p.deleted() {
		staged = p.file.Encoding.Encode(staged)
	}
	from, to := quoted("a/"+name), quoted("b/"+name)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case p.deleted():
		header, to = header+"deleted file mode "+gitMode(p.origin.Mode)+"\n", "/dev/null"
	case !index.Exists:
		header, from = header+"new file mode "+gitMode(p.file.Mode)+"\n", "/dev/null"
	case p.origin.Exists && gitMode(p.origin.Mode) != gitMode(p.file.Mode):
		header += "old mode " + gitMode(p.origin.Mode) + "\nnew mode " + gitMode(p.file.Mode) + "\n"
	case staged == index.Text:
		return "", true
	}
	if _, hunks, differs := strings.Cut(textedit.Unified("file", index.Text, staged), "\n@@"); differs {
		header += fmt.Sprintf("--- %s\n+++ %s\n@@%s", from, to, hunks)
	}
	return header, true
}

func gitMode(mode fs.FileMode) string {
	if mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// quoted writes a name as git reads it in a patch.
func quoted(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r == '"' || r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return name
	}
	var out strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b == '"' || b == '\\' || b == 0x7f {
			out.WriteString(`\` + strconv.FormatInt(0o1000+int64(b), 8)[1:])
		} else {
			out.WriteByte(b)
		}
	}
	return `"` + out.String() + `"`
}
