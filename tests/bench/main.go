// Command bench measures patchpal-lsp beside its peers, against a scripted model
// in a network namespace with only loopback, and prints Markdown. It sees the
// product only from outside, as a process. It needs Linux and micromamba.
//
//	go run ./tests/bench                      the targets
//	go run ./tests/bench -wide                every tool, request and subcommand, at two sizes
//	go run ./tests/bench -run 'edit' -n 3 -skip-peers -profile DIR
//
// It exits with status 1 if a program did not do its work. A missed target is only reported.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"patchpal-lsp/tests/bench/peers"
)

// insideVariable tells the run inside the namespace which folder is its own.
const insideVariable = "PATCHPAL_BENCH_RUN"

// A bench is one run.
type bench struct {
	scratch   peers.Scratch
	dir       string // throwaway
	product   string
	repeats   int
	skipPeers bool
	pick      *regexp.Regexp
	profiles  string
	current   string // the name of what is being measured
	failures  []string
	metrics   []*metric
}

// An experiment fills one or more rows of the table.
type experiment struct {
	name string
	run  func(*bench)
}

var experiments = []experiment{
	{"start", (*bench).start},
	{"reads", (*bench).reads},
	{"edits-text", func(b *bench) { b.edits("txt", "plain text") }},
	{"edits-go", func(b *bench) { b.edits("go", "Go") }},
	{"stream", (*bench).stream},
	{"prompt", (*bench).prompt},
	{"cost", (*bench).cost},
	{"edit-results", (*bench).editResults},
	{"selection", (*bench).selection},
	{"first-search", (*bench).firstSearch},
	{"later-search", func(b *bench) { b.laterSearch(b.goTree(), "") }},
	{"later-search-1gb", func(b *bench) { b.laterSearch(b.copies(b.goTree()), ", 1 GB tree") }},
	{"cover", (*bench).cover},
	{"cover-200k", (*bench).coverLarge},
	{"list", (*bench).list},
	{"ast-grep", (*bench).astGrep},
	{"minified", (*bench).minified},
	{"large-files", (*bench).largeFiles},
	{"cold", (*bench).cold},
	{"symbols", (*bench).symbols},
	{"typing", (*bench).typing},
}

func main() {
	var names []string
	for _, e := range experiments {
		names = append(names, e.name)
	}
	b := &bench{dir: os.Getenv(insideVariable), pick: regexp.MustCompile("")}
	wide := flag.Bool("wide", false, "time every tool, request and subcommand instead")
	scratch := flag.String("scratch", peers.DefaultScratch(), "the `folder` for peers and inputs, which is reused")
	flag.Func("run", "a `regexp` that picks from: "+strings.Join(names, ", ")+"; with -wide, from \"WORK INPUT ROUTE first|larger\"", func(s string) (err error) {
		b.pick, err = regexp.Compile(s)
		return err
	})
	flag.IntVar(&b.repeats, "n", 5, "repeats; quick rows take a multiple of it, and with -wide slow ones take fewer")
	flag.BoolVar(&b.skipPeers, "skip-peers", false, "measure only patchpal-lsp")
	flag.StringVar(&b.product, "bin", "", "measure this `program` instead of building one")
	flag.StringVar(&b.profiles, "profile", "", "write a CPU profile of each of our processes into this `folder`; this spoils the figures")
	flag.Parse()
	if flag.NArg() > 0 || b.repeats < 1 || b.product != "" && b.profiles != "" {
		fmt.Fprintln(os.Stderr, "bench takes only flags, -n must be at least 1, and -profile builds its own program; see -help")
		os.Exit(2)
	}
	for _, path := range []*string{scratch, &b.product, &b.profiles} {
		if *path != "" {
			*path = must(filepath.Abs(*path))
		}
	}
	b.scratch = peers.Scratch(*scratch)

	switch {
	case b.dir == "":
		b.attempt("setting up", b.launch)
	case *wide:
		b.enter()
		b.wide()
	default:
		b.enter()
		b.compare()
	}
	for _, failure := range b.failures {
		fmt.Printf("\n**Failed:** %s\n", failure)
	}
	if len(b.failures) > 0 || insideFailed {
		os.Exit(1)
	}
}

var insideFailed bool

// launch does all that needs the network, and then runs this program again without one.
func (b *bench) launch() {
	check(b.scratch.InstallPi())
	check(b.scratch.InstallCodex())
	b.dir = must(os.MkdirTemp(string(b.scratch), "run-"))
	defer os.RemoveAll(b.dir)
	if built := filepath.Join(b.dir, "patchpal-lsp"); b.profiles != "" {
		check(peers.Build(built, "-overlay", b.profilingOverlay()))
	} else if b.product == "" {
		check(peers.Build(built))
	}
	cmd := exec.Command(must(os.Executable()), os.Args[1:]...)
	cmd.Env = append(os.Environ(), insideVariable+"="+b.dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	err := runIsolated(cmd)
	if _, insideFailed = errors.AsType[*exec.ExitError](err); !insideFailed {
		check(err)
	}
}

func (b *bench) enter() {
	check(raiseLoopback())
	if b.product == "" {
		b.product = filepath.Join(b.dir, "patchpal-lsp")
	}
}

func (b *bench) compare() {
	began := b.survey()
	for _, e := range experiments {
		if b.pick.MatchString(e.name) {
			start := time.Now()
			b.attempt(e.name, func() { e.run(b) })
			fmt.Fprintf(os.Stderr, "%s took %.0f s\n", e.name, time.Since(start).Seconds())
		}
	}
	if b.current == "" {
		b.failures = append(b.failures, "-run picks nothing; -help lists the names")
	}
	b.printComparison()
	b.printSetting(began)
}

// A failure ends one experiment, as t.Fatal ends one test.
type failure struct{ error }

// attempt reports whether the work succeeded. If not, its figures are dropped.
func (b *bench) attempt(name string, work func()) (ok bool) {
	b.current = name
	kept := len(b.metrics)
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case failure:
			b.metrics = b.metrics[:kept]
			b.failures = append(b.failures, name+": "+fault.Error())
		default:
			panic(fault)
		}
	}()
	work()
	return true
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func require(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}
