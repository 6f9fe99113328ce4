package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"patchpal-lsp/tests/bench/peers"
)

// patience bounds the life of every process.
const patience = 3 * time.Minute

// window is so large that no agent has to compact a history.
const window = 100_000_000

type object = map[string]any

func encode(v any) string { return string(must(json.Marshal(v))) }

func decode[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }
func write(dir, name, text string) { check(peers.Write(filepath.Join(dir, name), text)) }
func (b *bench) folder() string    { return must(os.MkdirTemp(b.dir, "")) }

// output is what a program of the user's own prints.
func output(name string, args ...string) string {
	return strings.TrimSpace(string(must(exec.Command(name, args...).Output())))
}

// A place is where programs run: a project, a throwaway home and their variables.
type place struct {
	root, home string
	env        []string
}

// place points patchpal-lsp at a model's address, which may be empty.
func (b *bench) place(root, url string) *place {
	home := b.folder()
	check(os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	p := &place{root: root, home: home, env: []string{
		"HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"), "PATH=" + b.scratch.Bin() + ":/usr/bin:/bin", "LANG=C.UTF-8",
		"PATCHPAL_MODEL=scripted", "PATCHPAL_BASE_URL=" + url, "PATCHPAL_MODE=auto-edit",
		"PATCHPAL_DROP_OLD_OUTPUT=false", // so that times compare equal histories
		fmt.Sprint("PATCHPAL_CONTEXT_LIMIT=", window), "PATCHPAL_MAX_ITERATIONS=100000",
	}}
	if b.profiles != "" {
		p.env = append(p.env, profileVariable+"="+filepath.Join(b.profiles, strings.NewReplacer(" ", "-", "/", "-").Replace(b.current)))
	}
	return p
}

// with adds variables. The last of a name counts.
func (p *place) with(variables ...string) *place {
	p.env = append(p.env, variables...)
	return p
}

// A process writes to files, so that no reader of ours competes with it.
type process struct {
	*exec.Cmd
	place  *place
	cancel func()
	began  time.Time
	wall   time.Duration
}

func (p *place) command(argv ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.root, p.env, detached()
	return &process{Cmd: cmd, place: p, cancel: cancel}
}

func (p *process) start() *process {
	stdout, stderr := must(os.Create(filepath.Join(p.place.home, "stdout"))), must(os.Create(filepath.Join(p.place.home, "stderr")))
	defer stdout.Close()
	defer stderr.Close()
	if p.Stderr = stderr; p.Stdout == nil {
		p.Stdout = stdout
	}
	p.began = time.Now()
	check(p.Start())
	return p
}

func (p *process) end() error {
	defer p.cancel()
	err := p.Wait()
	p.wall = time.Since(p.began)
	return err
}

func (p *process) wait() *process {
	if err := p.end(); err != nil {
		check(fmt.Errorf("%s: %w: %s", filepath.Base(p.Path), err, tail(read(p.place.home, "stderr")+p.output())))
	}
	return p
}

func (p *place) run(argv ...string) *process { return p.command(argv...).start().wait() }

// output holds until the next process starts in the same place.
func (p *process) output() string { return read(p.place.home, "stdout") }

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }

func tail(text string) string { return fmt.Sprintf("%q", text[max(0, len(text)-400):]) }

// procField is the rest of the line that starts with a label in a file under /proc.
func procField(file, label string) string {
	text, _ := os.ReadFile("/proc/" + file)
	_, rest, _ := strings.Cut(string(text), label)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(line, " \t:")
}

// peak is the process's own highest resident size so far in MB, or 0 once it has
// ended. ru_maxrss would not do: it starts from the size of the parent.
func (p *process) peak() (size float64) {
	_, _ = fmt.Sscan(procField(fmt.Sprint(p.Process.Pid, "/status"), "VmHWM"), &size)
	return size / 1024
}

// finalPeak follows the peak until the process ends.
func (p *process) finalPeak() (peak float64) {
	for size := p.peak(); size > 0; size = p.peak() {
		peak = size
		time.Sleep(200 * time.Microsecond)
	}
	return peak
}

// awaitIdle waits until the process has no background work.
func (p *process) awaitIdle() {
	ticks := func() string {
		fields := strings.Fields(procField(fmt.Sprint(p.Process.Pid, "/stat"), ") "))
		require(len(fields) > 12, "the server has ended")
		return fields[11] + " " + fields[12]
	}
	for before, now := "", ticks(); before != now; before, now = now, ticks() {
		time.Sleep(300 * time.Millisecond)
	}
}
