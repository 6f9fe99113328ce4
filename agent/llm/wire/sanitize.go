package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
)

// A Piece of an assistant message is text, a call, or neither. Data is the
// opaque data that came with it.
type Piece struct {
	Text string
	Call *llm.Call
	Data []byte
}

// Pieces splits an assistant message in the order in which this model wrote it.
// Another model's message is its text and then its calls, with no opaque data.
func (e *Endpoint) Pieces(m *llm.Message) []Piece {
	text, calls := m.Text, m.Calls
	var pieces []Piece
	if m.Opaque != nil && m.Opaque.Maker == e.Maker {
		for _, part := range m.Opaque.Parts {
			switch {
			case part.Call && len(calls) > 0:
				pieces = append(pieces, Piece{Call: &calls[0], Data: part.Data})
				calls = calls[1:]
			case part.Text > 0 && text != "":
				n := min(part.Text, len(text))
				pieces = append(pieces, Piece{Text: text[:n], Data: part.Data})
				text = text[n:]
			case !part.Call && part.Text == 0 && len(part.Data) > 0:
				pieces = append(pieces, Piece{Data: part.Data})
			}
		}
	}
	if text != "" {
		pieces = append(pieces, Piece{Text: text})
	}
	for i := range calls {
		pieces = append(pieces, Piece{Call: &calls[i]})
	}
	return pieces
}

// Blank reports whether text is only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// NonEmptyText returns the text of a user message or a tool result. Services reject an empty one.
func NonEmptyText(m *llm.Message) string {
	if Blank(m.Text) {
		return "(no text)"
	}
	return m.Text
}

// Arguments returns a call's arguments as a JSON object. Services parse them
// again, so broken ones would fail each later request; the call's result has
// told the model what was wrong.
func Arguments(call *llm.Call) string {
	if !Valid([]byte(call.Arguments)) || !gjson.Parse(call.Arguments).IsObject() {
		return "{}"
	}
	return strings.ToValidUTF8(call.Arguments, "\uFFFD")
}

// The longest call id and tool name that every service takes.
const (
	maxIDBytes   = 40
	maxNameBytes = 64
)

// CallName returns a call's name in the form that every service takes, even if the model made it up.
func CallName(call *llm.Call) string {
	name := strings.Map(func(r rune) rune {
		if isUnsafeInName(r) {
			return '_'
		}
		return r
	}, call.Name)
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), maxNameBytes)]
}

// CallID maps a call's id, which another service may have chosen, to one that this
// service takes: the same one each time.
func (e *Endpoint) CallID(id string) string {
	fits := id != "" && len(id) <= maxIDBytes && !strings.ContainsFunc(id, isUnsafeInName)
	if e.Has(ShortIDs) {
		fits = fits && len(id) == shortIDBytes && !strings.ContainsAny(id, "_-")
	}
	// Some chat models read meaning into their own ids, such as functions.read_file:0.
	if fits || e.Quirks&(ShortIDs|PlainIDs) == 0 && id != "" && len(id) <= maxIDBytes {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	if e.Has(ShortIDs) {
		return strings.NewReplacer("-", "a", "_", "b").Replace(base64.RawURLEncoding.EncodeToString(sum[:]))[:shortIDBytes]
	}
	return "call_" + hex.EncodeToString(sum[:12])
}

const shortIDBytes = 9

func isUnsafeInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
