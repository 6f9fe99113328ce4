package tools

import (
	"cmp"
	"context"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/guess"
	"patchpal-lsp/tools/workspace"
)

// The limits of ranking a project.
const (
	mapMaxRanked   = 20_000   // files that are read
	mapSampleTotal = 8 << 20  // bytes of code searched for uses, over all files
	mapMinSample   = 2 << 10  // and of each file at least
	mapBulkyFile   = 32 << 10 // past this size a file's score falls: it is dear to parse, and little of it fits
	mapMaxFile     = 1 << 20  // past this size a file is listed without symbols, unless it is open or focused
)

// mapNearWeight is the worth of a use in an open or focused file, against 1 elsewhere.
const mapNearWeight = 50

// A mapClass outweighs every score.
type mapClass int

const (
	mapFocused mapClass = iota
	mapOpen
	mapSource
	mapBuilt   // vendored and generated code, which is all that many published packages have
	mapSupport // tests, examples and tools' configuration
	mapData
)

type mapFile struct {
	search.Entry
	class   mapClass
	size    int
	profile *guess.Profile
	credit  guess.Credit
	score   float64
}

// rankProject returns the source files in scope, the most useful first. It parses nothing.
func rankProject(ctx context.Context, env *Env, scope search.Scope, focused map[string]search.Entry, wanted int) ([]*mapFile, search.Skipped, error) {
	scope.Accept = syntax.MayBeSource
	entries, skipped, err := env.Search.Files(ctx, env.Files, scope)
	if err != nil {
		return nil, skipped, err
	}
	files := classifyForMap(env.Files, entries, focused)

	// Classes that cannot reach the map are not read.
	count := min(len(files), wanted)
	for count < min(len(files), mapMaxRanked) && files[count].class <= max(mapSource, files[count-1].class) {
		count++
	}
	read := map[string]*mapFile{}
	for _, file := range files[:count] {
		read[file.Path] = file
	}
	sample := max(mapSampleTotal/max(count, 1), mapMinSample)
	scope.Accept = func(path string) bool { return read[path] != nil }
	unread, err := env.Search.Scan(ctx, env.Files, scope, nil, func(e search.Entry, data []byte) {
		file, text := read[e.Path], search.Lent(data)
		file.size = len(text)
		if !syntax.IsGenerated(text) && !syntax.IsMinified(text) {
			file.profile = guess.ProfileOf(e.Name, text, sample)
		} else if file.class == mapSource {
			file.class = mapBuilt
		}
	})
	skipped.Unreadable, skipped.Binary, skipped.TooLarge = max(skipped.Unreadable, unread.Unreadable), unread.Binary, unread.TooLarge
	scoreForMap(ctx, files[:count])
	slices.SortStableFunc(files, compareForMap)
	return files, skipped, cmp.Or(err, ctx.Err())
}

func compareForMap(a, b *mapFile) int {
	return cmp.Or(int(a.class-b.class), cmp.Compare(b.score, a.score))
}

// classifyForMap goes by paths, and sorts by class and then by depth.
func classifyForMap(view *workspace.View, entries []search.Entry, focused map[string]search.Entry) []*mapFile {
	open := view.OpenPaths()
	names := map[string]bool{}
	for _, e := range entries {
		names[e.Name] = true
	}
	var files []*mapFile
	for _, e := range focused {
		files = append(files, &mapFile{Entry: e, class: mapFocused})
	}
	for _, e := range entries {
		file := &mapFile{Entry: e, class: mapSource}
		language := syntax.Detect(e.Path, "", "")
		if language == nil {
			language = syntax.Detect(e.Path, "", string(scriptHead(view, e.Path)))
		}
		if _, taken := focused[e.Path]; taken || language == nil {
			continue
		}
		switch {
		case slices.Contains(open, e.Path):
			file.class = mapOpen
		case language.Data:
			file.class = mapData
		case guess.IsSupport(e.Name):
			file.class = mapSupport
		case guess.IsBuilt(e.Name) || guess.IsCompiledTwin(e.Name, names):
			file.class = mapBuilt
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b *mapFile) int {
		return cmp.Or(int(a.class-b.class), strings.Count(a.Name, "/")-strings.Count(b.Name, "/"), strings.Compare(a.Name, b.Name))
	})
	return files
}

// scriptHead returns enough of a file to hold its #! line, or nil if it cannot be read.
func scriptHead(view *workspace.View, path string) []byte {
	file, _, err := view.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return head
}

func scoreForMap(ctx context.Context, files []*mapFile) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *mapFile) bool { return f.profile == nil })
	profiles, weights := make([]*guess.Profile, len(files)), make([]float64, len(files))
	for i, file := range files {
		profiles[i], weights[i] = file.profile, 1
		if file.class <= mapOpen {
			weights[i] = mapNearWeight
		}
	}
	each := func(count int, work func(int)) { _ = search.Each(ctx, count, work) } // the caller looks at ctx
	for i, credit := range guess.References(profiles, weights, each) {
		file := files[i]
		file.credit, file.profile = credit, nil
		// Of files that nobody uses, such as a program's entry, those near the top count most.
		file.score = credit.Total() + 1/float64(1+strings.Count(file.Name, "/"))
		file.score /= math.Max(1, float64(file.size)/mapBulkyFile)
	}
	// A map of one busy folder would say little of the project.
	slices.SortStableFunc(files, compareForMap)
	before := map[string]float64{}
	for _, file := range files {
		folder := path.Dir(file.Name)
		file.score /= 1 + before[folder]/4
		before[folder]++
	}
}
