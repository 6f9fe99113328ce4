// Package llmtest is a scripted model on loopback. One script serves Chat
// Completions, Responses and Messages, and a request that a real service would
// reject gets status 400. It shares no code with the wires that it tests.
package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/agent/llm"
)

// awaitLimit turns a test that would hang into one that fails.
const awaitLimit = time.Minute

// A Request is what the server was sent.
type Request struct {
	API    string // chat, responses or messages
	Header http.Header
	Body   []byte

	Model    string
	System   string
	Tools    []string
	Messages []llm.Message
	// Rejected is why the request got status 400. It then took no step.
	Rejected string

	Read    time.Time // when all of the body had come
	Replied time.Time // when the last of the reply was handed over; zero until then
}

// A Server plays a script.
type Server struct {
	URL string // ends in /v1

	http   http.Server
	closed chan struct{}
	once   sync.Once
	busy   sync.WaitGroup

	mu          sync.Mutex
	steps       []Step
	requests    []*Request
	arrived     chan struct{} // closed and replaced at each request
	unchecked   bool
	connections int
	calls       int
	signed      map[string]string // by call id, the wire and model whose reasoning came with it
}

// Start serves the steps in order. A request past the last is rejected.
func Start(steps ...Step) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String() + "/v1", steps: slices.Clone(steps),
		closed: make(chan struct{}), arrived: make(chan struct{}), signed: map[string]string{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", s.serveModel)
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
	})
	s.routeScript(routes)
	s.http.Handler = routes
	s.http.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.busy.Add(1)
			s.locked(func() { s.connections++ })
		case http.StateClosed:
			s.busy.Done()
		}
	}
	s.busy.Go(func() { _ = s.http.Serve(listener) })
	return s
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Close ends every reply and waits for the server to stop.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closed) })
	s.http.Close()
	s.busy.Wait()
}

// Add appends steps to the script.
func (s *Server) Add(steps ...Step) { s.locked(func() { s.steps = append(s.steps, steps...) }) }

// Unchecked turns off the checks and the decoding of requests, for benchmarks and other clients.
func (s *Server) Unchecked() *Server {
	s.locked(func() { s.unchecked = true })
	return s
}

// Connections counts the connections that clients have opened.
func (s *Server) Connections() (n int) {
	s.locked(func() { n = s.connections })
	return n
}

// Requests returns the requests so far, rejected ones too.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() {
		for _, request := range s.requests {
			requests = append(requests, *request)
		}
	})
	return requests
}

// Await waits until n requests have come, or the server is closed. It panics after a minute.
func (s *Server) Await(n int) {
	limit := time.After(awaitLimit)
	for {
		s.mu.Lock()
		count, arrived := len(s.requests), s.arrived
		s.mu.Unlock()
		if count >= n {
			return
		}
		select {
		case <-arrived:
		case <-s.closed:
			return
		case <-limit:
			panic(fmt.Sprintf("llmtest: %d requests came, not %d", count, n))
		}
	}
}

// A format is one wire as the service sees it.
type format struct {
	api    string
	decode func(*Request) (signed []string, err error) // the ids of calls that came with valid reasoning
	reply  func(*stream, Step)
}

func (s *Server) serveModel(w http.ResponseWriter, r *http.Request) {
	var f format
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/v1/chat/completions"):
		f = format{"chat", decodeChat, replyChat}
	case strings.HasSuffix(path, "/v1/responses"):
		f = format{"responses", decodeResponses, replyResponses}
	case path == "/v1/messages":
		f = format{"messages", decodeMessages, replyMessages}
	default:
		http.NotFound(w, r)
		return
	}
	body := bytes.NewBuffer(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	request := &Request{API: f.api, Header: r.Header, Body: body.Bytes(), Read: time.Now()}
	step := s.admit(request, f)
	defer s.locked(func() { request.Replied = time.Now() })

	wait := func(ch <-chan struct{}) bool {
		select {
		case <-ch:
			return true
		case <-r.Context().Done():
		case <-s.closed:
		}
		return false
	}
	usage := step.usage
	for step.choose != nil {
		if step.gate != nil && !wait(step.gate) {
			return
		}
		step = step.choose(*request)
		usage = cmp.Or(usage, step.usage)
	}
	for name, values := range step.header {
		w.Header()[name] = values
	}
	if step.status != 0 {
		w.WriteHeader(step.status)
		_, _ = io.WriteString(w, step.raw)
		return
	}
	step.usage = cmp.Or(usage, &llm.Usage{Input: len(request.Body) / 4, Output: 1 + len(step.deltas) + 10*len(step.calls)})
	s.nameCalls(&step, request)
	w.Header().Set("Content-Type", "text/event-stream")
	out := &stream{w: w, model: request.Model, flushEach: step.hang || len(step.deltas) > 1}
	if step.resume != nil {
		out.w = &pausingWriter{ResponseWriter: w, after: quote(step.deltas[0]), pause: func() { wait(step.resume) }}
	}
	f.reply(out, step)
	if step.hang {
		out.flush()
		wait(nil)
	}
}

// admit records the request, and returns the step that answers it.
func (s *Server) admit(request *Request, f format) (step Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.unchecked {
		if err := s.check(request, f); err != nil {
			request.Rejected = err.Error()
		}
	}
	if request.Rejected == "" && len(s.steps) == 0 {
		request.Rejected = "the script has no more steps"
	}
	if request.Rejected == "" {
		step, s.steps = s.steps[0], s.steps[1:]
	} else {
		step = Fail(http.StatusBadRequest, `{"type":"error","error":{"type":"invalid_request_error","message":`+quote(request.Rejected)+`}}`)
	}
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	return step
}

func (s *Server) nameCalls(step *Step, request *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step.calls = slices.Clone(step.calls)
	for i := range step.calls {
		s.calls++
		step.calls[i].ID = fmt.Sprintf("call_%d", s.calls)
	}
	if len(step.calls) > 0 && step.reasoning != "" {
		s.signed[step.calls[0].ID] = request.API + " " + request.Model
	}
}

// A pausingWriter pauses once, when it has sent a piece of text.
type pausingWriter struct {
	http.ResponseWriter
	after   string
	pause   func()
	written []byte
}

func (p *pausingWriter) Unwrap() http.ResponseWriter { return p.ResponseWriter }

func (p *pausingWriter) Write(data []byte) (int, error) {
	n, err := p.ResponseWriter.Write(data)
	p.written = append(p.written, data...)
	if text := string(p.written); p.pause != nil && strings.Contains(text, p.after) && strings.HasSuffix(text, "\n\n") {
		_ = http.NewResponseController(p.ResponseWriter).Flush()
		p.pause()
		p.pause = nil
	}
	return n, err
}

// A stream writes server-sent events.
type stream struct {
	w         http.ResponseWriter
	model     string
	flushEach bool
}

func (s *stream) data(format string, args ...any) {
	fmt.Fprintf(s.w, "data: "+format+"\n\n", args...)
	if s.flushEach {
		s.flush()
	}
}

// event writes an event whose data repeats its name as "type", before the other members.
func (s *stream) event(name, members string, args ...any) {
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(`{"type":"`+name+`"`+members+"}", args...)
}

func (s *stream) flush() { _ = http.NewResponseController(s.w).Flush() }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// halves splits text between two characters, so that clients must join deltas.
func halves(text string) [2]string {
	runes := []rune(text)
	return [2]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
