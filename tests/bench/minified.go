package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	minifiedFiles   = 6
	minifiedSize    = 2_000_000
	minifiedPattern = "$A.push($B)"
)

// minifiedProject writes bundles as a minifier does: one line, all inside one function.
func (b *bench) minifiedProject() string {
	const function = `function f%[1]d(e,t,n){var r=[],o={key:"k%[1]d",size:e.length};for(let i=0;i<t.length;i++)t[i]&&!n.has(t[i])?r.push(g(t[i],o)):o.size--;` +
		`return e.map(a=>a.value+%[1]d).filter(Boolean).concat(r)}`
	root := b.folder()
	for file := range minifiedFiles {
		var text strings.Builder
		for i := 0; text.Len() < minifiedSize; i++ {
			fmt.Fprintf(&text, function, file*minifiedSize+i)
		}
		write(root, fmt.Sprintf("bundle%d.js", file), "(()=>{"+text.String()+"})();\n")
	}
	return root
}

// minified searches six bundles: those in the folder that PATCHPAL_BENCH_BUNDLES names, or else made-up ones.
func (b *bench) minified() {
	root := os.Getenv("PATCHPAL_BENCH_BUNDLES")
	if root == "" {
		root = b.minifiedProject()
	}
	p := b.place(root, "")
	took := b.metric("A structural search of six 2 MB minified files", "ms", 1)
	peak := b.metric("Peak memory of that search", "MB", 1)
	idle := b.metric("Memory of a server 10 s after that search", "MB", 0)
	idle.bound = 100
	arguments := object{"pattern": minifiedPattern, "language": "javascript"}
	for range (b.repeats + 1) / 2 {
		ours := b.toolCommand(p, "ast_grep", arguments).start()
		peak.add(viaTool, ours.finalPeak())
		took.add(viaTool, ms(ours.wait().wall))
		count := regexp.MustCompile(`of (\d+) matches`).FindStringSubmatch(ours.output())
		require(count != nil && !strings.Contains(ours.output(), "Not searched"), "the search was not whole: %s", tail(ours.output()))
		if b.skipPeers {
			continue
		}
		// Its report would repeat the whole line for each match, so it only lists the files.
		peer := p.command(filepath.Join(b.scratch.Bin(), "ast-grep"), "run", "--lang", "js", "--pattern", minifiedPattern, "--files-with-matches").start()
		peak.add("ast-grep", peer.finalPeak())
		took.add("ast-grep", ms(peer.wait().wall))
		require(strings.Count(peer.output(), ".js") == minifiedFiles, "ast-grep did not search each file: %s", tail(peer.output()))
	}

	s := b.session(b.place(root, ""))
	defer s.close()
	result, _ := s.use(nil, call("ast_grep", arguments))
	require(len(places(result)) > 0, "nothing matched: %s", tail(result))
	time.Sleep(10 * time.Second)
	var resident float64
	must(fmt.Sscan(procField(fmt.Sprint(s.server.Process.Pid, "/status"), "VmRSS"), &resident))
	idle.add(viaLSP, resident/1024)
}
