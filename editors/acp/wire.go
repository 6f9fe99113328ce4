package acp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxMessage is the longest line that the SDK reads. A longer one would end the connection.
	maxMessage = 10<<20 - 1
	// maxRefused is the longest line that is still read to its end, in order to refuse it.
	maxRefused = 256 << 20
)

// lenient accepts all JSON that the SDK does.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// passValidMessages copies messages to the SDK until the input ends, and answers the broken
// ones itself: the SDK would leave their sender waiting for ever.
func passValidMessages(in io.Reader, valid, replies io.Writer) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRefused)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		var message struct {
			ID     jsontext.Value `json:"id"`
			Method *string        `json:"method"`
		}
		refuse := func(to io.Writer, err *sdk.RequestError) {
			reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": message.ID, "error": err}, lenient)
			_, _ = to.Write(append(reply, '\n')) // a client that has gone needs no error
		}
		tooLong := sdk.NewRequestError(sdk.NewInvalidRequest(nil).Code, fmt.Sprintf("the message is over %d MB", (maxMessage+1)>>20), nil)
		switch err := json.Unmarshal(line, &message, lenient); {
		case len(line) == 0:
		case err != nil && !jsontext.Value(line).IsValid(lenient):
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
