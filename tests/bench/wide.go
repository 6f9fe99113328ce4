package main

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tests/llmtest"
)

const (
	// Work that takes longer than quick at the first size is timed once at each.
	quick = 25 * time.Millisecond
	// Growth is too steep past this multiple of the input's, if the larger time is not quick.
	steepness = 1.5
)

// A timing is one kind of work on one input by one route, at both sizes.
type timing struct {
	work, input, route string
	repeats            int
	ms                 [2]float64
	refused, failed    [2]bool
	scale              float64
}

// A sweep is one input at one size. Its place and server are made on first use,
// so that what -run leaves out costs nothing.
type sweep struct {
	*bench
	timings map[string]*timing
	input   string
	large   bool
	scale   int // how many times the first size this is
	prepare func(*sweep) *place
	made    *place
	running *session
	site    *httptest.Server
	refused bool // the work being timed met a stated limit
}

func (w *sweep) at() *place {
	if w.made == nil {
		w.made = w.prepare(w).with("PATCHPAL_MODE=yolo", "PATCHPAL_PROFILE=all")
	}
	return w.made
}

// apart is the same project with a home of its own, holding the same settings.
func (w *sweep) apart() *place {
	p := w.place(w.at().root, "")
	if settings, err := os.ReadFile(w.at().home + "/" + settingsFile); err == nil {
		write(p.home, settingsFile, string(settings))
	}
	return p.with("PATCHPAL_MODE=yolo", "PATCHPAL_PROFILE=all", mockKey)
}

func (w *sweep) server() *session {
	if w.running == nil {
		w.running = w.session(w.apart())
		w.running.settle()
	}
	return w.running
}

func (w *sweep) stopServer() {
	if s := w.running; s != nil {
		w.running = nil
		w.attempt(w.input+": ending the server", s.close)
	}
}

func (w *sweep) time(work, route string, measure func() time.Duration) {
	w.timeAtMost(w.repeats, work, route, measure)
}

func (w *sweep) timeAtMost(repeats int, work, route string, measure func() time.Duration) {
	key := strings.Join([]string{work, w.input, strings.Trim(route, "`")}, " ")
	size, name := 0, key+" first"
	if w.large {
		size, name = 1, key+" larger"
	}
	if !w.pick.MatchString(name) {
		return
	}
	t := cmp.Or(w.timings[key], &timing{work: work, input: w.input, route: route, repeats: repeats})
	w.timings[key], w.refused = t, false
	ok := w.attempt(name, func() {
		var samples []float64
		for len(samples) < t.repeats {
			took := measure()
			if samples = append(samples, ms(took)); !w.large && len(samples) == 1 && took > quick {
				t.repeats = 1
			}
		}
		t.ms[size], t.refused[size] = median(samples), w.refused
	})
	t.failed[size], t.scale = !ok, float64(w.scale) // a tree's scale is known once it is made
	if t.ms[size] > 1000 {
		fmt.Fprintf(os.Stderr, "  %s: %.0f ms\n", name, t.ms[size])
	}
	if !ok {
		w.stopServer() // its script may be out of step
	}
}

// refusal is how the product words a limit of size.
var refusal = regexp.MustCompile(`too large|(is|are) over [\d,.]+ [KM]B`)

// expect checks a result, unless it is the refusal of an input past a limit.
func (w *sweep) expect(result, want string) {
	if !regexp.MustCompile(want).MatchString(result) {
		w.refused = refusal.MatchString(result)
		require(w.refused, "the result lacks %s: %s", want, tail(result))
	}
}

// A use is one call of a tool.
type use struct {
	arguments object
	want      string         // a regexp that the result must match
	before    object         // the arguments of a todo_write that comes first
	inner     []llmtest.Step // for a subagent
	after     func()         // checks its effect
}

// useTool times a tool by both routes. The first word of work names it.
func (w *sweep) useTool(work string, next func() use) {
	w.useFromShell(work, next)
	w.useFromEditor(work, next)
}

func (w *sweep) useFromShell(work string, next func() use) {
	w.time(work, viaTool, func() time.Duration {
		u := next()
		p := w.apart()
		model := llmtest.Start(u.inner...)
		defer model.Close()
		cmd := w.toolCommand(p.with("PATCHPAL_BASE_URL="+model.URL), strings.Fields(work)[0], u.arguments)
		if u.before != nil {
			model.Add(call("todo_write", u.before), llmtest.Say("All done."), llmtest.Say("All done."))
			p.run(w.product, "run", request)
			cmd.Args = append(cmd.Args, "--continue")
		}
		err := cmd.start().end()
		w.verify(u, cmd.output()+read(p.home, "stderr"))
		require(err == nil || w.refused, "%v: %s", err, tail(cmd.output()))
		return cmd.wall
	})
}

func (w *sweep) useFromEditor(work string, next func() use) {
	w.time(work, viaLSP, func() time.Duration {
		u := next()
		s := w.server()
		var before []llmtest.Step
		if u.before != nil {
			before = append(before, call("todo_write", u.before))
		}
		result, took := s.use(before, call(strings.Fields(work)[0], u.arguments), u.inner...)
		w.verify(u, result)
		return took
	})
}

func (w *sweep) verify(u use, result string) {
	if w.expect(result, u.want); u.after != nil && !w.refused {
		u.after()
	}
}

func fixed(arguments object, want string) func() use {
	return func() use { return use{arguments: arguments, want: want} }
}

// ask times a request in the running server.
func (w *sweep) ask(work, want string, send func(*session) []byte) {
	w.askAfter(work, want, func(*session) {}, send)
}

func (w *sweep) askAfter(work, want string, prepare func(*session), send func(*session) []byte) {
	w.time(work, viaLSP, func() time.Duration {
		s := w.server()
		prepare(s)
		s.ping()
		var reply []byte
		took := timed(func() { reply = send(s) })
		w.expect(string(reply), want)
		return took
	})
}

func (w *sweep) askCommand(name string, argument object, want string) {
	w.ask("patchpal."+name, want, func(s *session) []byte { return s.command(name, argument) })
}

const viaShell = "shell"

// subcommand times the program with these words, and a model that answers once.
func (w *sweep) subcommand(want string, words ...string) {
	w.time("patchpal-lsp "+strings.Join(words, " "), viaShell, func() time.Duration {
		model := llmtest.Start(llmtest.Say("All done.")).Unchecked()
		defer model.Close()
		// setup asks the user's editor about itself.
		done := w.apart().with("PATCHPAL_BASE_URL="+model.URL, "PATH="+os.Getenv("PATH")).run(append([]string{w.product}, words...)...)
		w.expect(done.output(), want)
		return done.wall
	})
}

func (b *bench) wide() {
	began := b.survey()
	timings := map[string]*timing{}
	for _, input := range b.inputs() {
		start := time.Now()
		for _, scale := range []int{1, 10} {
			w := &sweep{bench: b, timings: timings, input: input.name, large: scale > 1, scale: scale, prepare: input.prepare}
			input.run(w)
			w.stopServer()
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", input.name, time.Since(start).Seconds())
	}
	b.attempt("coverage", func() {
		require(len(timings) > 0, "-run picks nothing")
		if b.pick.String() != "" {
			return
		}
		timed := map[string]bool{"rename_symbol": true} // its time is a language server's, and this editor has none
		for _, t := range timings {
			timed[strings.Fields(t.work)[0]] = true
		}
		for line := range strings.Lines(b.place(b.dir, "").run(b.product, "tool").output()) {
			require(timed[strings.Fields(line)[0]], "this tool is not timed: %s", line)
		}
	})
	printTimings(timings)
	b.printSetting(began)
}

func (t *timing) compared() bool { return t.ms[0] > 0 && t.ms[1] > 0 && !t.refused[0] && !t.refused[1] }

func (t *timing) steep() bool {
	return t.compared() && t.ms[1] > ms(quick) && t.ms[1]/t.ms[0] > steepness*t.scale
}

// printTimings puts first what grows faster than its input, and then the slowest.
func printTimings(byName map[string]*timing) {
	var timings []*timing
	for _, t := range byName {
		timings = append(timings, t)
	}
	slices.SortFunc(timings, func(a, b *timing) int {
		if a.steep() != b.steep() {
			if a.steep() {
				return -1
			}
			return 1
		}
		return cmp.Compare(max(b.ms[0], b.ms[1]), max(a.ms[0], a.ms[1]))
	})
	fmt.Println("| Work | Input | Through | Time | On the larger input | Growth | Input's growth |\n|---|---|---|--:|--:|--:|--:|")
	for _, t := range timings {
		cell := func(size int) string {
			switch {
			case t.failed[size]:
				return "**failed**"
			case t.ms[size] == 0:
				return ""
			case t.refused[size]:
				return "refused in " + figure(t.ms[size], "ms")
			}
			return figure(t.ms[size], "ms")
		}
		growth := ""
		if t.compared() {
			growth = fmt.Sprintf("%.1f", t.ms[1]/t.ms[0])
		}
		if t.steep() {
			growth = "**" + growth + "**"
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %.0f |\n", t.work, t.input, t.route, cell(0), cell(1), growth, t.scale)
	}
}
