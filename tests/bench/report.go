package main

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// The ways in which patchpal-lsp is driven. Any other name is a peer's.
const (
	viaRun  = "`run`"
	viaTool = "`tool`"
	viaLSP  = "LSP"
	viaACP  = "ACP"
)

func isOurs(who string) bool {
	return who == viaRun || who == viaTool || who == viaLSP || who == viaACP
}

// A metric gives one row for each of our ways that it has samples of.
type metric struct {
	title, unit string
	ratio       float64 // the target, as a multiple of the best peer
	bound       float64 // or as a figure
	editorRatio float64 // if set, it replaces ratio for LSP and ACP
	order       []string
	samples     map[string][]float64
}

func (b *bench) metric(title, unit string, ratio float64) *metric {
	m := &metric{title: title, unit: unit, ratio: ratio, samples: map[string][]float64{}}
	b.metrics = append(b.metrics, m)
	return m
}

func (m *metric) add(who string, value float64) {
	if m.samples[who] == nil {
		m.order = append(m.order, who)
	}
	m.samples[who] = append(m.samples[who], value)
}

// target returns a row's target as it is printed, and the largest value that meets it.
func (m *metric) target(who string, best float64) (text string, limit float64) {
	if m.bound > 0 {
		return figure(m.bound, m.unit), m.bound
	}
	ratio := m.ratio
	if m.editorRatio > 0 && (who == viaLSP || who == viaACP) {
		ratio = m.editorRatio
	}
	return fmt.Sprintf("%.2f", ratio), ratio * best
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func figure(value float64, unit string) string {
	format := "%.3g %s"
	if value >= 100 {
		format = "%.0f %s"
	}
	return strings.TrimSpace(fmt.Sprintf(format, value, unit))
}

func (b *bench) printComparison() {
	fmt.Println("| Work | Through | Ours | Peers | Ratio to the best | Target | |\n|---|---|--:|---|--:|--:|---|")
	for _, m := range b.metrics {
		var others []string
		best := math.Inf(1)
		for _, who := range m.order {
			if value := median(m.samples[who]); !isOurs(who) {
				others, best = append(others, who+" "+figure(value, m.unit)), min(best, value)
			}
		}
		for _, who := range m.order {
			if !isOurs(who) {
				continue
			}
			target, limit := m.target(who, best)
			value, ratio, verdict := median(m.samples[who]), "", "met"
			if len(others) > 0 {
				ratio = fmt.Sprintf("%.2f", value/best)
			}
			if math.IsInf(limit, 1) {
				verdict = ""
			} else if value > limit {
				verdict = "**missed**"
			}
			fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", m.title, who, figure(value, m.unit), strings.Join(others, ", "), ratio, target, verdict)
		}
	}
}

// A survey is the machine before the run.
type survey struct {
	time time.Time
	load string
}

func (b *bench) survey() survey {
	return survey{time.Now(), strings.Fields(read("/proc", "loadavg"))[0]}
}

func (b *bench) printSetting(began survey) {
	var memory float64
	_, _ = fmt.Sscan(procField("meminfo", "MemTotal"), &memory)
	fmt.Printf("\nMedians, with -n %d, in %.0f s. %d cores of %s, %.0f GB, Linux %s, %s; load %s at the start.\n",
		b.repeats, time.Since(began.time).Seconds(), runtime.NumCPU(), procField("cpuinfo", "model name"), memory/(1<<20),
		output("uname", "-r"), output("findmnt", "-nfo", "FSTYPE", "-T", b.dir), began.load)
	b.attempt("versions", func() {
		p := b.place(b.dir, "")
		version := func(argv ...string) string {
			said := p.run(append(argv, "--version")...).output() + read(p.home, "stderr")
			return strings.TrimSpace(said[:strings.IndexAny(said+"\n", "(,\n")])
		}
		versions := []string{version(b.product), runtime.Version()}
		if bin := b.scratch.Bin(); !b.skipPeers {
			versions = append(versions, "Pi "+version(b.pi().argv(p, "")[:2]...), "Node "+version(filepath.Join(bin, "node")), version(must(b.scratch.Codex())))
			for _, name := range []string{"rg", "ctags", "ast-grep"} {
				versions = append(versions, version(filepath.Join(bin, name)))
			}
		}
		fmt.Println(strings.Join(versions, ", ") + ".")
	})
}
