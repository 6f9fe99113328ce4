// Command eval gives small coding tasks to "patchpal-lsp run", with the model
// that the user's settings and variables name, and prints Markdown. Agent and
// check run confined, so it needs Linux and bubblewrap, besides go, python3 and
// node. It sees the product only from outside, as a process.
//
//	go run ./tests/eval -model ollama/qwen3-coder -peer pi
//	go run ./tests/eval -scripted -peer pi    prove the harness, with no model
//
// A dialog is a call that was refused since nobody could be asked. Pi never
// asks; -mode yolo puts us on the same footing.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"patchpal-lsp/tests/bench/peers"
	"patchpal-lsp/tests/llmtest"
)

// checkTime allows for a first compilation of Go's library.
const checkTime = 3 * time.Minute

// An eval is one run.
type eval struct {
	mode, profile string
	limit         time.Duration
	steps, tokens int
	scratch       peers.Scratch
	dir           string // a folder for each attempt is made in it
	self          string
	model         *model
	scripted      *llmtest.Server
	cell          *cell
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if len(os.Args) > 2 && os.Args[1] == relayFlag {
		err = relay(os.Args[2:])
	} else {
		err = run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	e := &eval{}
	tasks := loadTasks()
	flag.Func("run", "a `regexp` that picks tasks by name", func(s string) error {
		pick, err := regexp.Compile(s)
		if err == nil {
			tasks = slices.DeleteFunc(tasks, func(t task) bool { return !pick.MatchString(t.name) })
		}
		return err
	})
	name := flag.String("model", "", "the model, in place of the configured one")
	peer := flag.String("peer", "", "also run `pi` on the same model")
	scripted := flag.Bool("scripted", false, "use a scripted model that knows the solutions")
	program := flag.String("bin", "", "run this `program` instead of building one")
	keep := flag.String("keep", "", "keep each attempt's project, requests, events and check output under this `folder`")
	scratch := flag.String("scratch", peers.DefaultScratch(), "the `folder` for Pi and a build cache, which is reused")
	flag.StringVar(&e.profile, "profile", "default", "our profile")
	flag.StringVar(&e.mode, "mode", "auto-edit", "our mode")
	flag.DurationVar(&e.limit, "time", 5*time.Minute, "the time limit of a task")
	flag.IntVar(&e.steps, "steps", 0, "the most requests to the model in a task; 0 for no limit")
	flag.IntVar(&e.tokens, "tokens", 0, "the most tokens in a reply; 0 for the agent's own limit")
	flag.Parse()
	if len(tasks) == 0 || flag.NArg() > 0 || *peer != "" && *peer != "pi" {
		return errors.New("give only flags, a -run that picks a task of tests/eval/testdata, and no -peer but pi")
	}

	temporary, err := os.MkdirTemp("", "eval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	e.dir = temporary
	if *keep != "" {
		if err := os.MkdirAll(*keep, 0o755); err != nil {
			return err
		}
		if e.dir, err = os.MkdirTemp(absolute(*keep), time.Now().Format("0102-1504-")); err != nil {
			return err
		}
	}
	e.scratch = peers.Scratch(absolute(*scratch))
	if e.self, err = os.Executable(); err != nil {
		return err
	}

	address := ""
	if *scripted {
		e.scripted = llmtest.Start().Unchecked() // it would refuse some of what Pi sends
		defer e.scripted.Close()
		*name, address = "scripted", e.scripted.URL
	}
	if e.model, err = openModel(ctx, *name, address); err != nil {
		return err
	}
	defer e.model.Close()

	if *program == "" {
		*program = filepath.Join(temporary, "patchpal-lsp")
		if err := peers.Build(*program); err != nil {
			return err
		}
	}
	agents, readable := []agent{e.ours(absolute(*program))}, []string{e.self, absolute(*program)}
	if *peer != "" {
		if e.model.API != "chat" {
			return errors.New("we set Pi up for Chat Completions only; set PATCHPAL_API=chat")
		}
		if err := e.scratch.InstallPi(); err != nil {
			return err
		}
		agents, readable = append(agents, e.pi()), append(readable, e.scratch.Path("conda"), e.scratch.Path("pi"))
	}
	if e.cell, err = newCell(e.scratch.Path("eval-go-cache"), readable...); err != nil {
		return err
	}
	if err := peers.Run(e.cell.command(ctx, temporary, nil, "sh", "-c", "go version && python3 -V && node -v")); err != nil {
		return fmt.Errorf("the tasks cannot run under bubblewrap: %w", err)
	}
	if e.mode != "yolo" {
		fmt.Print("Our sandbox cannot start inside the eval's, so tests and builds count as dialogs.\n\n")
	}
	return e.compare(ctx, agents, tasks, filepath.Join(temporary, "model.sock"))
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working directory
	return path
}

func (e *eval) compare(ctx context.Context, agents []agent, tasks []task, socket string) error {
	fmt.Printf("Model %s, profile %s, mode %s, -time %v, -steps %d, -tokens %d.\n\n%s\n", e.model.Name, e.profile, e.mode, e.limit, e.steps, e.tokens, tableHead)
	sums := make([]result, len(agents))
	for _, t := range tasks {
		for i, a := range agents {
			r, err := e.attempt(ctx, a, t, socket)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return fmt.Errorf("%s, %s: %w", t.name, a.name, err)
			}
			r.print(t.name, a.name)
			sums[i].add(r)
		}
	}
	for i, a := range agents {
		sums[i].print("**All**", a.name)
	}
	if e.scripted != nil && slices.ContainsFunc(sums, func(sum result) bool { return sum.solved < sum.tasks }) {
		return errors.New("a known solution did not pass; -keep shows why")
	}
	return nil
}

// attempt returns an error only for a fault of the harness.
func (e *eval) attempt(ctx context.Context, a agent, t task, socket string) (r result, err error) {
	dir := filepath.Join(e.dir, t.name+"-"+a.name)
	project, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	if err := errors.Join(os.MkdirAll(project, 0o755), os.MkdirAll(home, 0o700), lay(project, t.project)); err != nil {
		return r, err
	}
	argv, env, err := a.command(home, t.prompt)
	if err != nil {
		return r, err
	}
	if e.scripted != nil {
		e.scripted.Add(a.script(t)...)
	}
	limited, cancel := context.WithTimeout(ctx, e.limit)
	defer cancel()
	limits := &meter{steps: e.steps, tokens: e.tokens, stop: cancel}
	stop, err := e.model.serve(socket, limits)
	if err != nil {
		return r, err
	}
	defer stop()

	options := append(variables(env...), "--bind", home, homeDir, "--bind", socket, socketPath)
	began := time.Now()
	events, failure := e.cell.command(limited, project, options, append([]string{e.self, relayFlag}, argv...)...).CombinedOutput()
	requests, outOfSteps := limits.admitted()
	r = result{tasks: 1, took: time.Since(began), requests: len(requests)}
	a.tallyAll(&r, events)
	switch {
	case outOfSteps:
		r.note = "out of steps"
	case limited.Err() != nil:
		r.note = "out of time"
	case r.requests == 0:
		return r, fmt.Errorf("no request reached the model: %w\n%s", failure, events)
	}

	limited, cancel = context.WithTimeout(ctx, checkTime)
	defer cancel()
	var verdict []byte
	if failure = lay(project, t.check); failure == nil {
		verdict, failure = e.cell.command(limited, project, []string{"--tmpfs", homeDir}, t.checkCommand()...).CombinedOutput()
	}
	if failure == nil {
		r.solved = 1
	}
	return r, errors.Join(
		peers.Write(filepath.Join(dir, "requests.jsonl"), string(bytes.Join(requests, []byte("\n")))),
		peers.Write(filepath.Join(dir, "events.jsonl"), string(events)),
		peers.Write(filepath.Join(dir, "check.txt"), string(verdict)))
}
