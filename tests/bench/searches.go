package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tests/llmtest"
)

var (
	placePattern = regexp.MustCompile(`(?m)^[^\s:]+:\d+:`)
	spillPattern = regexp.MustCompile(`The whole output is in (\S+)\]`)
)

// whole returns all of a result that may have been cut.
func whole(result string) string {
	if spill := spillPattern.FindStringSubmatch(result); spill != nil {
		return read("", spill[1])
	}
	return result
}

// places lists each "path:line:" of a result.
func places(result string) []string {
	return slices.Sorted(slices.Values(placePattern.FindAllString(whole(result), -1)))
}

func requireSame(what string, ours, theirs []string) {
	require(slices.Equal(ours, theirs), "%s: our %d results are not the peer's %d", what, len(ours), len(theirs))
}

func (b *bench) tool(p *place, name string, arguments object) *process {
	return b.toolCommand(p, name, arguments).start().wait()
}

func (b *bench) toolCommand(p *place, name string, arguments object) *process {
	cmd := p.command(b.product, "tool", name, "-")
	cmd.Stdin = strings.NewReader(encode(arguments))
	return cmd
}

func (b *bench) peer(p *place, name string, args ...string) *process {
	return p.run(append([]string{filepath.Join(b.scratch.Bin(), name)}, args...)...)
}

// rg takes hidden files, as we do.
func (b *bench) rg(p *place, args ...string) *process {
	return b.peer(p, "rg", append(args, "--hidden")...)
}

// warm reads a tree into the page cache.
func (b *bench) warm(t tree) *place {
	p := b.place(t.root, "")
	b.rg(p, "--count", "--text", "ErrShortWrite|import")
	return p
}

func (b *bench) firstSearch() {
	p := b.warm(b.goTree())
	for _, search := range []struct{ kind, pattern string }{
		{"a word", "ErrShortWrite"}, {"a regexp", `func \w+Reader\(`}, {"any letter case", "(?i)deadline exceeded"},
	} {
		m := b.metric("Text search, first in a process: "+search.kind, "ms", 1.5)
		for range 3 * b.repeats {
			ours := b.tool(p, "grep", object{"pattern": search.pattern, "limit": 2000})
			found := places(ours.output())
			require(len(found) > 0, "nothing matched %s", search.pattern)
			if m.add(viaTool, ms(ours.wall)); !b.skipPeers {
				rg := b.rg(p, "-n", search.pattern)
				requireSame(search.pattern, found, places(rg.output()))
				m.add("rg", ms(rg.wall))
			}
		}
	}
}

// rareWords are each in a few files of Go's source.
var rareWords = strings.Fields(`ErrNoProgress MaxHeaderBytes LookupCNAME ErrBadPattern NewTicker
	DisableKeepAlives ParseInLocation ErrFinalToken UnquoteChar InsecureSkipVerify SetMutexProfileFraction AppendQuoteRune
	ErrHijacked DisallowUnknownFields FieldByIndexErr`)

func (b *bench) laterSearch(t tree, suffix string) {
	still := b.metric("A later search for a new rare word"+suffix, "ms", 1.0/2)
	changed := b.metric("The same, right after a command changed a file"+suffix, "ms", 1.0/2)
	p := b.warm(t)
	const probe = "bench_probe.txt"
	write(t.root, probe, "nothing yet\n")
	defer os.Remove(filepath.Join(t.root, probe))
	s := b.session(b.place(t.root, ""))
	defer s.close()
	search := func(m *metric, word string, before ...llmtest.Step) {
		result, took := s.use(before, call("grep", object{"pattern": word, "limit": 2000}))
		require(len(places(result)) > 0, "%s was not found: %s", word, tail(result))
		if m.add(viaLSP, ms(took)); !b.skipPeers {
			rg := b.rg(p, "-n", word)
			requireSame(word, places(result), places(rg.output()))
			m.add("rg", ms(rg.wall))
		}
	}
	s.settle()
	for i := range min(2*b.repeats, len(rareWords)) {
		search(still, rareWords[i])
		word := fmt.Sprintf("freshlyWritten%03d", i)
		search(changed, word, call("run_shell", object{"command": "echo " + word + " > " + probe}))
	}
}

func (b *bench) list() {
	t := b.goTree()
	p := b.warm(t)
	files, _ := t.size()
	m := b.metric("List files (ours sorted by time)", "ms", 1.5)
	for range 3 * b.repeats {
		ours := b.tool(p, "find", object{"limit": 2 * files})
		listed := strings.Count(strings.TrimSpace(whole(ours.output())), "\n") + 1
		require(listed == files, "we listed %d of %d files", listed, files)
		if m.add(viaTool, ms(ours.wall)); !b.skipPeers {
			rg := b.rg(p, "--files")
			require(strings.Count(rg.output(), "\n") == files, "rg did not list %d files", files)
			m.add("rg", ms(rg.wall))
		}
	}
}

const errorCheck = "if $E != nil { return nil, $E }"

func (b *bench) astGrep() {
	p := b.warm(b.goTree())
	m := b.metric("`"+errorCheck+"` in Go", "ms", 1.0/2)
	for range (b.repeats + 1) / 2 {
		ours := b.tool(p, "ast_grep", object{"pattern": errorCheck, "language": "go", "limit": 10_000})
		found := places(ours.output())
		require(len(found) > 0, "nothing matched")
		m.title = fmt.Sprintf("`%s` in Go (%d matches)", errorCheck, len(found))
		if m.add(viaTool, ms(ours.wall)); b.skipPeers {
			continue
		}
		peer := b.peer(p, "ast-grep", "run", "--lang", "go", "--pattern", errorCheck, "--json=compact", "--no-ignore", "hidden")
		var theirs []string
		for _, match := range decode[[]struct {
			File  string
			Range span
		}]([]byte(peer.output())) {
			theirs = append(theirs, fmt.Sprintf("%s:%d:", match.File, match.Range.Start.Line+1))
		}
		slices.Sort(theirs)
		requireSame(errorCheck, found, theirs)
		m.add("ast-grep", ms(peer.wall))
	}
}

// cold starts each process with an empty home, so that it finds no cache.
func (b *bench) cold() {
	t := b.goTree()
	p := b.warm(t)
	callers := b.metric("Callers of a function, from cold", "ms", 1.0/4)
	symbol := b.metric("A workspace symbol, from cold", "ms", 1.0/4)
	repoMap := b.metric("The default repo map, from cold", "ms", 1.0/4)
	for range b.repeats {
		ours := b.tool(b.place(t.root, ""), "structural_analysis", object{"mode": "callers", "symbol": "ParseInt"})
		require(strings.Contains(ours.output(), "in Tree.newNumber"), "a caller of ParseInt is missing: %s", tail(ours.output()))
		callers.add(viaTool, ms(ours.wall))

		func() {
			e := b.edit(b.place(t.root, ""))
			defer e.close()
			reply := string(e.call("workspace/symbol", object{"query": "ParseInLocation"}))
			symbol.add(viaLSP, ms(time.Since(e.server.began)))
			require(strings.Contains(reply, "time/format.go"), "ParseInLocation was not found: %s", tail(reply))
		}()

		ours = b.tool(b.place(t.root, ""), "get_repo_map", object{})
		require(strings.Count(ours.output(), "func ") >= 100, "the map has few functions: %s", tail(ours.output()))
		if repoMap.add(viaTool, ms(ours.wall)); b.skipPeers {
			continue
		}
		ctags := b.peer(p, "ctags", "-R", "-f", filepath.Join(p.home, "tags"))
		require(strings.Contains(read(p.home, "tags"), "\nParseInLocation\ttime/format.go"), "ctags did not find ParseInLocation")
		for _, m := range []*metric{callers, symbol, repoMap} {
			m.add("ctags", ms(ctags.wall))
		}
	}
}
