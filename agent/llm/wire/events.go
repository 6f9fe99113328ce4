package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxEventBytes  = 16 << 20  // of one server-sent event
	maxStreamBytes = 256 << 20 // a token takes some 300 bytes as an event
	// Some servers send no blank line after an event, so an event is passed on as soon as its
	// lines are valid JSON. Past this size that check would take quadratic time, and is skipped.
	eagerBytes = 4 << 10
)

// events passes on the data of server-sent events, one valid JSON value to a
// line, and nothing else. The SDKs give up after many comments, lose an error
// that follows one, and mistake a response that is not a stream for an empty reply.
type events struct {
	body  io.ReadCloser
	alive func()
	lines *bufio.Scanner

	reads    int
	received int
	lastRead time.Time

	data  []byte // of the event so far
	out   bytes.Buffer
	begun bool   // a data line has come
	stray []byte // lines that belong to no event
	done  bool
	err   error
}

func newEvents(body io.ReadCloser, alive func()) *events {
	e := &events{body: body, alive: alive}
	e.lines = bufio.NewScanner(readFunc(e.fill))
	e.lines.Buffer(make([]byte, 16<<10), maxEventBytes)
	return e
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

// fill reads from the network. Waking the goroutine costs more CPU than decoding
// a delta, so when many small reads come in quick succession it waits for a batch.
func (e *events) fill(p []byte) (int, error) {
	const flood, gather = 64, time.Millisecond
	if e.reads > flood && time.Since(e.lastRead) < gather {
		time.Sleep(gather)
	}
	start := time.Now()
	n, err := e.body.Read(p)
	if e.received += n; e.received > maxStreamBytes {
		return 0, bufio.ErrTooLong
	}
	e.alive()
	e.lastRead = time.Time{}
	if n < len(p)/2 {
		e.reads++
		e.lastRead = start
	}
	return n, err
}

func (e *events) Read(p []byte) (int, error) {
	for e.out.Len() == 0 {
		if e.done || e.err != nil {
			return 0, io.EOF
		}
		if e.lines.Scan() {
			e.take(e.lines.Bytes())
		} else if e.err = e.lines.Err(); e.err == nil {
			e.err = io.EOF
		}
	}
	return e.out.Read(p)
}

func (e *events) take(line []byte) {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "data":
		e.takeData(bytes.TrimSpace(value))
	case "", "event", "id", "retry":
		if len(line) > 0 || len(e.data) == 0 {
			break
		}
		if Valid(e.data) {
			e.pass()
		} else {
			e.err = &Error{Message: "the service sent an event that is not JSON: " + string(e.data)}
		}
	case "error":
		e.err = ParseError(string(bytes.TrimSpace(value)))
	default:
		if room := maxErrorBytes - len(e.stray); room > 0 {
			e.stray = append(append(e.stray, line[:min(room, len(line))]...), '\n')
		}
	}
}

func (e *events) takeData(value []byte) {
	e.data, e.begun = append(e.data, value...), true
	switch {
	case len(e.data) > maxEventBytes:
		e.err = bufio.ErrTooLong
	case string(value) == "[DONE]":
		e.done = true
	case len(e.data) > eagerBytes && len(value) < len(e.data): // checked at the event's blank line
	case Valid(e.data):
		e.pass()
	}
}

func (e *events) pass() {
	// go-openai swallows a line that starts with {"error":, so a space is put after the brace.
	e.out.WriteString("data: ")
	if rest, ok := bytes.CutPrefix(e.data, []byte(`{"error"`)); ok {
		e.out.WriteString(`{ "error"`)
		e.out.Write(rest)
	} else {
		e.out.Write(e.data)
	}
	e.out.WriteString("\n\n")
	e.data = e.data[:0]
}

// failure says why a stream has ended before its reply.
func (e *events) failure() error {
	if e.received > maxStreamBytes { // first, since its last event is cut
		return &Error{Final: true, Message: fmt.Sprintf("the service has sent over %d MB without finishing the reply", maxStreamBytes>>20)}
	}
	if refused, ok := errors.AsType[*Error](e.err); ok {
		return refused
	}
	if errors.Is(e.err, bufio.ErrTooLong) {
		return &Error{Final: true, Message: fmt.Sprintf("one event of the reply is over %d MB", maxEventBytes>>20)}
	}
	if len(e.stray) > 0 {
		stray := ParseError(string(e.stray))
		if !e.begun && !gjson.GetBytes(e.stray, "error").Exists() {
			stray.Message, stray.Final = "the answer is not a stream of events, so check baseURL and api: "+stray.Message, true
		}
		return stray
	}
	return &Error{Message: "the reply broke off before its end"}
}
