package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// patience bounds one question to git, whose settings may include a file that never ends.
const patience = time.Minute

// BlobID returns the name that git gives to a file's bytes, by the same hash function as the name like.
func BlobID(data []byte, like string) string {
	digest := sha1.New()
	if len(like) == 2*sha256.Size {
		digest = sha256.New()
	}
	fmt.Fprintf(digest, "blob %d\x00", len(data))
	digest.Write(data)
	return hex.EncodeToString(digest.Sum(nil))
}

// Objects reads files from repositories, through one process for each. The zero
// value is ready. It must be closed, and is not safe for concurrent use.
type Objects struct {
	readers map[string]*reader // by the checkout's top; nil where git failed
}

type reader struct {
	requests io.Writer
	replies  *bufio.Reader
	kill     func()
	wait     func() error
}

// Read returns a file of the repository at top, by its object name, as "COMMIT:PATH" or, from the
// index, as ":0:PATH". It reports false if git has no such file, or none of at most limit bytes.
func (o *Objects) Read(top, name string, limit int64) (string, bool) {
	r := o.reader(top)
	if r == nil || strings.ContainsAny(name, "\r\n") {
		return "", false
	}
	defer time.AfterFunc(patience, r.kill).Stop()
	if _, err := io.WriteString(r.requests, name+"\n"); err != nil {
		return "", false
	}
	line, _ := r.replies.ReadString('\n')
	fields := strings.Fields(line) // the object's name, type and size, or our request and "missing"
	if len(fields) != 3 {
		return "", false
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil {
		return "", false
	}
	if size > limit || fields[1] != "blob" {
		_, _ = io.CopyN(io.Discard, r.replies, size+1) // after a failure, the next read fails too
		return "", false
	}
	var data strings.Builder
	data.Grow(int(size) + 1)
	if _, err := io.CopyN(&data, r.replies, size+1); err != nil {
		return "", false
	}
	return data.String()[:size], true
}

func (o *Objects) reader(top string) *reader {
	if r, started := o.readers[top]; started {
		return r
	}
	if o.readers == nil {
		o.readers = map[string]*reader{}
	}
	ctx, kill := context.WithCancel(context.Background())
	cmd := command(ctx, top, "cat-file", "--batch")
	requests, _ := cmd.StdinPipe() // these fail only for a command that has been started
	replies, _ := cmd.StdoutPipe()
	if requests == nil || replies == nil || cmd.Start() != nil {
		kill()
		o.readers[top] = nil
		return nil
	}
	o.readers[top] = &reader{requests, bufio.NewReader(replies), kill, cmd.Wait}
	return o.readers[top]
}

// Close ends the processes. A later Read starts others.
func (o *Objects) Close() {
	for _, r := range o.readers {
		if r != nil {
			r.kill()
			_ = r.wait() // it was killed
		}
	}
	o.readers = nil
}
