package semantic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/search"
)

const (
	maxLoaded   = 100 // files that hold the name, and are loaded for one question
	maxAttempts = 5   // at a question that typing or a cold server has spoilt
	// indexingWait bounds the wait for a server that says it is busy.
	indexingWait = 20 * time.Second
	// silenceWait is how long a new server may know nothing without saying that it is busy, which VS Code cannot pass on.
	silenceWait = 3 * time.Second
	// attachWait is how long the editor may take to start a server once it has loaded the first file of a type.
	attachWait   = time.Second
	pollInterval = 100 * time.Millisecond
)

// errIncomplete says that an answer lacks places that the server itself links to the symbol.
var errIncomplete = errors.New("the answer is incomplete")

// An inquiry is one attempt at a question about one symbol.
type inquiry struct {
	Project
	name        string
	status      Status
	at          Point
	definitions []Place

	holders []Holder
	skipped search.Skipped
	loaded  map[string]bool
}

// inquire finds a symbol, waits until its server knows it, and calls ask. It tries again if the user
// has typed meanwhile, or if ask returns errIncomplete, which it must not do on the last attempt.
func (p Project) inquire(ctx context.Context, symbol Symbol, ask func(q *inquiry, last bool) error) error {
	for attempt := 1; ; attempt++ {
		q := &inquiry{Project: p, loaded: map[string]bool{}}
		_, q.name = symbol.parts()
		if err := q.awaitServer(ctx, symbol); err != nil {
			return err
		}
		unsaved := p.Files.Unsaved()
		err := q.locate(ctx, symbol)
		if err == nil {
			err = ask(q, attempt == maxAttempts)
		}
		switch typed := q.typedSince(unsaved); {
		case typed != "" && attempt == maxAttempts:
			return fmt.Errorf("the user keeps typing in %s; try again in a moment", typed)
		case typed == "" && !errors.Is(err, errIncomplete):
			return err
		}
		if err := pause(ctx, time.Duration(attempt)*2*pollInterval); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// typedSince names a file with the symbol's name in it whose unsaved text has changed, or returns "".
func (q *inquiry) typedSince(before map[string]string) string {
	now := q.Files.Unsaved()
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(before)) {
		if now[path] != before[path] && (holds(now[path], q.name) || holds(before[path], q.name)) && q.Files.MayRead(path) {
			return q.Files.Describe(path).Name
		}
	}
	return ""
}

// awaitServer returns once the server of a symbol's file has started, has indexed and knows the symbol.
func (q *inquiry) awaitServer(ctx context.Context, symbol Symbol) error {
	began := time.Now()
	var busyAt time.Time
	for {
		points, err := q.candidates(ctx, symbol)
		if err != nil {
			return err
		}
		q.status, err = q.Servers.Load(ctx, []string{points[0].Path})
		switch {
		case errors.Is(err, ErrNoServer) && time.Since(q.status.FirstLoad) < attachWait:
		case err != nil:
			return err
		case q.status.Busy && time.Since(began) < indexingWait:
			busyAt = time.Now()
		default:
			if known, err := q.knowsAny(ctx, points); known || err != nil {
				return err
			}
			if min(time.Since(busyAt), time.Since(q.status.FirstLoad)) > silenceWait {
				return fmt.Errorf("%s knows no symbol %s there", q.status.Name, q.name)
			}
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (q *inquiry) knowsAny(ctx context.Context, points []Point) (bool, error) {
	for _, at := range points {
		places, err := q.Servers.Find(ctx, Definitions, at)
		description := ""
		if err == nil && len(places) == 0 { // some servers give no definition at the definition itself
			description, err = q.Servers.Describe(ctx, at)
		}
		if err != nil && !errors.Is(err, ErrUnsupported) {
			return false, err
		}
		if len(places) > 0 || description != "" {
			// While TypeScript's server loads a project, it answers from the open files alone. Only a request for diagnostics waits for the load.
			_, _, _ = q.Servers.Check(ctx, at.Path)
			return true, nil
		}
	}
	return false, nil
}

// locate picks the point to ask about, and refuses if the symbol could mean several things.
func (q *inquiry) locate(ctx context.Context, symbol Symbol) error {
	points, err := q.candidates(ctx, symbol)
	if err != nil {
		return err
	}
	q.at, q.loaded[points[0].Path] = points[0], true
	for _, at := range points {
		definitions, err := q.Servers.Find(ctx, Definitions, at)
		switch {
		case err != nil:
			return err
		case len(definitions) == 0:
		case q.definitions == nil:
			q.at, q.definitions = at, definitions
		case !q.isDefinedAt(definitions):
			return fmt.Errorf("%s stands for several symbols in lines %s; give a line that has only the one that you mean",
				q.name, lineNumbers(at.Text, []int{q.at.Offset, at.Offset}))
		}
	}
	if q.definitions == nil {
		q.definitions = []Place{{Point: q.at}}
	}
	return nil
}

// isDefinedAt reports whether one of the places is a definition of the symbol.
func (q *inquiry) isDefinedAt(places []Place) bool {
	return slices.ContainsFunc(places, func(p Place) bool {
		return slices.ContainsFunc(q.definitions, func(d Place) bool { return d.Path == p.Path && d.Offset == p.Offset })
	})
}

// loadHolders loads the files that hold the name, since some servers search only the open files at first.
func (q *inquiry) loadHolders(ctx context.Context) (err error) {
	if d := q.definitions[0]; d.Path == q.at.Path && isLocal(ctx, d.Point, q.name) {
		q.holders = []Holder{{search.Entry{Path: d.Path, Name: q.Files.Describe(d.Path).Name}, true}}
		return nil
	}
	if q.holders, q.skipped, err = q.Holders(ctx, q.at.Path, []string{q.name}); err != nil {
		return err
	}
	var paths []string
	for _, h := range q.holders {
		if h.Related && len(paths) < maxLoaded {
			paths = append(paths, h.Path)
		}
	}
	_, err = q.load(ctx, paths)
	return err
}

// load reports whether any of the files had not been loaded yet.
func (q *inquiry) load(ctx context.Context, paths []string) (bool, error) {
	paths = slices.DeleteFunc(paths, func(path string) bool { return q.loaded[path] })
	if len(paths) == 0 {
		return false, nil
	}
	for _, path := range paths {
		q.loaded[path] = true
	}
	_, err := q.Servers.Load(ctx, slices.Insert(paths, 0, q.at.Path))
	return true, err
}

// footer says where an answer comes from, and why it may lack something.
func (q *inquiry) footer(notes ...string) string {
	notes = append([]string{"By meaning, from " + q.status.Name + "."}, notes...)
	if q.status.Busy {
		notes = append(notes, "That server was still busy, so its answer may be incomplete.")
	}
	return strings.Join(slices.DeleteFunc(append(notes, q.skipped.String()), func(note string) bool { return note == "" }), "\n")
}
