package main

import (
	"path/filepath"
	"time"
)

// An input is swept twice: as it is, and ten times as large.
type input struct {
	name    string
	prepare func(*sweep) *place
	run     func(*sweep)
}

// A subject is what to look for in a tree.
type subject struct {
	language, extension string
	function, class     string // each is defined, and the function is called
	pattern             string
	file                string
}

const sampleFile = "sample.go"

func (b *bench) inputs() []input {
	file := func(lineCount int) func(*sweep) *place {
		return func(w *sweep) *place {
			root := b.folder()
			write(root, sampleFile, source(0, lineCount*w.scale))
			write(root, "types.go", "package sample\n\nimport \"io\"\n\ntype Base struct{ io.Reader }\n\ntype Derived struct{ Base }\n")
			return b.place(root, "")
		}
	}
	realTree := func(name string, s subject, original func() tree) input {
		return input{name, func(w *sweep) *place {
			t := original()
			if w.large {
				t = b.copies(t)
				w.scale = t.copies
			}
			return b.warm(t)
		}, func(w *sweep) {
			s := s
			if w.large {
				s.file = "copy0/" + s.file
			}
			w.treeWork(s)
		}}
	}
	sample := subject{"go", "go", "Step3", "Base", "log($A, $B)", "types.go"}
	return []input{
		{"small", file(500), func(w *sweep) {
			w.treeWork(sample)
			w.fileWork(500 * w.scale)
			w.agentWork()
			w.controlWork()
		}},
		{"web", (*sweep).serveWeb, (*sweep).webWork},
		{"100,000-line file", file(100_000), func(w *sweep) {
			w.searchWork(sample)
			w.fileWork(100_000 * w.scale)
		}},
		{"200 changed files", (*sweep).manyFiles, (*sweep).changeWork},
		{"1,000 steps", file(0), (*sweep).historyWork},
		realTree("Python", subject{"python", "py", "urlparse", "HTTPException", "raise ValueError($M)", "http/client.py"}, func() tree {
			return b.tree("python", b.scratch.Path("conda/lib/python3.12"), read(string(b.scratch), "conda.recipe"))
		}),
		realTree("node_modules", subject{"javascript", "js", "parseArgs", "APIError", "throw new TypeError($M)", "openai/client.js"}, func() tree {
			return b.tree("node", b.scratch.Path("pi/node_modules"), read(string(b.scratch), "pi.recipe"))
		}),
		realTree("Go", subject{"go", "go", "ParseInLocation", "ReadCloser", "errors.Is($E, io.EOF)", "net/url/url.go"}, b.goTree),
	}
}

const anyPlace = `\.\w+:\d+`

// searchWork is what reads every file.
func (w *sweep) searchWork(s subject) {
	w.useTool("grep for a word", fixed(object{"pattern": s.function}, anyPlace))
	w.useTool("grep with no literal", fixed(object{"pattern": `[A-Z]\w{45,}\(|^type B`, "limit": 2000}, anyPlace+"|No match"))
	w.useTool("get_repo_map", fixed(object{}, `(?m)^\d+: `))
	w.useTool("ast_grep", fixed(object{"pattern": s.pattern, "language": s.language}, anyPlace))
	for _, mode := range []string{"callers", "references"} {
		w.useTool("structural_analysis "+mode, fixed(object{"mode": mode, "symbol": s.function}, anyPlace))
	}
	w.ask("workspace/symbol", s.function, func(e *session) []byte {
		return w.unlessUnparsed(e.call("workspace/symbol", object{"query": s.function}))
	})
}

func (w *sweep) treeWork(s subject) {
	w.searchWork(s)
	w.useTool("find", fixed(object{"pattern": "*." + s.extension}, `\.`+s.extension))
	w.useTool("ls", fixed(object{}, `\w`))
	w.useTool("read_many_files", fixed(object{"paths": []string{"**/*." + s.extension}}, `\.`+s.extension))
	for mode, symbol := range map[string]string{"callees": s.function, "definitions": s.function, "hierarchy": s.class} {
		w.useTool("structural_analysis "+mode, fixed(object{"mode": mode, "symbol": symbol}, anyPlace))
	}
	for _, mode := range []string{"dependencies", "exports"} {
		w.useTool("structural_analysis "+mode, fixed(object{"mode": mode, "target": s.file}, anyPlace))
	}
	// In this mode a command that only looks is first checked for secrets in its reach.
	w.time("run_shell unasked", viaTool, func() time.Duration {
		done := w.tool(w.apart().with("PATCHPAL_MODE=ask"), "run_shell", object{"command": "grep -rl import " + filepath.Dir(s.file)})
		w.expect(done.output(), filepath.Base(s.file))
		return done.wall
	})
	name := filepath.Base(s.file)
	w.askCommand("complete", object{"text": "@" + name[:len(name)-1]}, name)
	w.subcommand("All done", "run", "hello")
	w.time("initialize and shutdown", viaLSP, func() time.Duration {
		e := w.edit(w.apart())
		e.close()
		return e.server.wall
	})
}
