package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

// maxManyMisses is how many files may fail to fit before the rest are not tried.
const maxManyMisses = 50

type readManyArgs struct {
	Paths   []string `json:"paths" jsonschema:"files, folders or globs"`
	Exclude []string `json:"exclude,omitempty" jsonschema:"globs"`
}

func planReadMany(_ context.Context, env *Env, args readManyArgs) (Plan, error) {
	if len(args.Paths) == 0 || slices.Contains(args.Paths, "") {
		return Plan{}, errors.New("paths is empty, or has an empty item; name files, folders or globs")
	}
	if len(args.Paths) > search.MaxGlobs {
		return Plan{}, fmt.Errorf("give at most %d paths; a folder or a glob names many files", search.MaxGlobs)
	}
	run := func(ctx context.Context, _ Approval) (Result, error) {
		var many manyFiles
		for _, path := range args.Paths {
			if err := many.gather(ctx, env, path, args.Exclude); err != nil {
				return Result{}, err
			}
		}
		return many.show(env), nil
	}
	return Plan{Title: searchTitle("Read", strings.Join(args.Paths, ", "), ""), Run: run}, nil
}

// manyFiles is the files of one call, in the order asked for.
type manyFiles struct {
	entries   []search.Entry
	skipped   search.Skipped
	unmatched []string
}

// gather adds what a path names: a file or folder if there is one, and else the matches of a glob.
func (m *manyFiles) gather(ctx context.Context, env *Env, path string, exclude []string) error {
	var entries []search.Entry
	var skipped search.Skipped
	err := fs.ErrNotExist
	// A name such as app/[id]/page.tsx may be meant as it stands. But "**/.env" must not ask for a secret of that name.
	if at, _ := env.Files.Resolve(path); !strings.ContainsAny(path, "*?") && (!at.Secret || !strings.ContainsAny(path, "[{")) {
		entries, skipped, err = env.Search.Files(ctx, env.Files, search.Scope{Path: path, Exclude: exclude})
	}
	if errors.Is(err, fs.ErrNotExist) {
		entries, skipped, err = env.Search.Files(ctx, env.Files, search.Scope{Include: []string{path}, Exclude: exclude})
	}
	if len(entries) == 0 && skipped == (search.Skipped{}) {
		m.unmatched = append(m.unmatched, search.OneLine(path))
	}
	m.entries = append(m.entries, entries...)
	m.skipped.Add(skipped)
	return err
}

// show gives whole files only, and no more than the pipeline lets through, so
// that each file noted as seen really was.
func (m *manyFiles) show(env *Env) Result {
	var text strings.Builder
	var tooLong, notText, unreadable []string
	lines, listed := 0, map[string]bool{}
	for _, entry := range m.entries {
		if listed[entry.Path] {
			continue
		}
		listed[entry.Path] = true
		name, room := search.OneLine(entry.Name), MaxResultBytes-text.Len()
		if len(tooLong) >= maxManyMisses || cannotFit(env, entry.Path, room) {
			tooLong = append(tooLong, name)
			continue
		}
		file, err := env.Files.Read(entry.Path)
		part := "==> " + name + " <==\n" + strings.TrimSuffix(shownText(file), "\n") + "\n"
		switch partLines := strings.Count(part, "\n"); {
		case err != nil:
			unreadable = append(unreadable, name)
		case workspace.IsBinary(file.Text):
			notText = append(notText, name)
		case len(part) > room || lines+partLines >= MaxResultLines:
			tooLong = append(tooLong, name)
		default:
			text.WriteString(part)
			lines += partLines
			env.Seen.Note(file, true)
		}
	}
	result := Result{Text: text.String(), Footer: footerOf(
		searchNameList("Did not fit, so use read_file or another call", tooLong),
		searchNameList("Not text, though read_file takes images and documents", notText),
		searchNameList("Could not be read", unreadable),
		searchNameList("No file matches", m.unmatched),
		m.skipped.String(),
	)}
	if result.Text == "" {
		result.Text, result.Failed = "No file was read.", true
	}
	return result
}

// cannotFit tells from its size on disk that a file is not worth reading. UTF-16 may shrink to half.
func cannotFit(env *Env, path string, room int) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() <= int64(2*room) || notebook.Is(path) {
		return false
	}
	_, unsaved := env.Files.Unsaved()[path]
	return !unsaved
}
