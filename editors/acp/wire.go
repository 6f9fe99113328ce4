package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxMessage is the longest line that the SDK reads. A longer one would end the connection.
	maxMessage = 10<<20 - 1
	// maxRefused is the longest line that is still read to its end, in order to refuse it.
	maxRefused = 256 << 20
)

// passValidMessages copies messages to the SDK until the input ends, and answers the broken
// ones itself: the SDK would leave their sender waiting for ever.
func passValidMessages(in io.Reader, valid, replies io.Writer) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRefused)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		var message struct {
			ID     json.RawMessage
			Method *string
		}
		refuse := func(to io.Writer, err *sdk.RequestError) {
			reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": message.ID, "error": err})
			_, _ = to.Write(append(reply, '\n')) // a client that has gone needs no error
		}
		tooLong := sdk.NewRequestError(sdk.NewInvalidRequest(nil).Code, fmt.Sprintf("the message is over %d MB", (maxMessage+1)>>20), nil)
		switch err := json.Unmarshal(line, &message); {
		case len(line) == 0:
		case !json.Valid(line):
			refuse(replies, sdk.NewParseError(nil))
		case err != nil || message.Method == nil && message.ID == nil:
			refuse(replies, sdk.NewInvalidRequest(nil))
		case len(line) >= maxMessage && message.Method == nil:
			refuse(valid, tooLong) // it answers a request of ours, which then fails
		case len(line) >= maxMessage:
			refuse(replies, tooLong)
		default:
			if _, err := valid.Write(append(bytes.Clone(line), '\n')); err != nil {
				return
			}
		}
	}
}

// A lockedWriter keeps our own replies from landing in the middle of the SDK's messages.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}
