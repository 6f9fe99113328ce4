package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/golang"
)

// longFile has some 4,000 lines.
const longFile = "net/http/server.go"

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func (b *bench) symbols() {
	changed := b.metric("Symbols of a 4,000-line file, after a change", "ms", 1.5)
	unchanged := b.metric("Symbols of that file, unchanged", "ms", 1.0/10)
	root := b.goTree().root
	text := []byte(read(root, longFile))
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(golang.GetLanguage())
	e := b.edit(b.place(root, ""))
	defer e.close()
	e.open(longFile)
	for i := range 6 * b.repeats {
		name := fmt.Sprint("typed", i)
		e.press(longFile, bytes.Count(text, []byte("\n")), "func "+name+"() {}\n")
		e.ping()
		for _, m := range []*metric{changed, unchanged} {
			var reply []byte
			m.add(viaLSP, ms(timed(func() { reply = e.call("textDocument/documentSymbol", e.document(longFile)) })))
			require(bytes.Contains(reply, []byte(`"`+name+`"`)) && bytes.Contains(reply, []byte("ListenAndServe")), "symbols are missing")
		}
		var parsed *sitter.Tree
		took := ms(timed(func() { parsed = must(parser.ParseCtx(context.Background(), nil, text)) }))
		require(parsed.RootNode().EndByte() == uint32(len(text)), "the bare parse stopped early")
		parsed.Close()
		changed.add("bare parse", took)
		unchanged.add("bare parse", took)
	}
}

// streamForever sends a delta each millisecond, which is faster than real
// models, and yet leaves the cores free enough to show what the server adds.
func streamForever(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for tick := time.Tick(time.Millisecond); r.Context().Err() == nil; <-tick {
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{"content":"word "}}]}`+"\n\n")
		if http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

func (b *bench) typing() {
	actions := b.metric("Code actions on a selection, while a turn streams", "ms", 2)
	keystroke := b.metric("A keystroke's `didChange` and an empty request, while a turn streams", "ms", 2)
	model := serveChat(http.HandlerFunc(streamForever))
	defer model.Close()
	e := b.edit(b.place(b.goTree().root, model.URL+"/v1"))
	defer e.close()
	e.open(longFile)
	e.command("run", object{"prompt": request})
	time.Sleep(200 * time.Millisecond)
	batches := e.events.Load()
	selection := []byte(encode(object{"textDocument": object{"uri": e.uri(longFile)}, "range": lines(2000, 2010), "context": object{"diagnostics": []any{}}}))
	// Each request finds the server as a user's would: not just woken by the one before.
	pause := func() { time.Sleep(2 * time.Millisecond) }
	for range 60 * b.repeats {
		pause()
		empty := ms(timed(e.ping))
		actions.add("empty request", empty)
		keystroke.add("empty request", empty)

		pause()
		var reply []byte
		actions.add(viaLSP, ms(timed(func() { reply = e.call("textDocument/codeAction", selection) })))
		require(bytes.Contains(reply, []byte("Explain")), "the actions lack Explain: %s", reply)

		pause()
		sent := e.press(longFile, 2020, " ")
		e.ping()
		keystroke.add(viaLSP, ms(time.Since(sent)))
	}
	status := e.command("status", object{})
	batches = e.events.Load() - batches
	require(decode[struct{ Busy bool }](status).Busy && batches > 3, "the turn did not stream all along: %d batches of events, and the status is %s", batches, status)
	e.command("cancel", object{})
}

// serveChat starts a model that has no list of models, so that a request for that list is not taken for a prompt.
func serveChat(model http.Handler) *httptest.Server {
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", model)
	return httptest.NewServer(routes)
}
