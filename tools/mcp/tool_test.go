package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestStructuredContentIsShownOnce(t *testing.T) {
	for _, c := range []struct{ parts, structured, added string }{
		{"Found 1 row.", `{"a": "<b>"}`, `{"a":"<b>"}`},
		{"2", `{"count": 2, "ids": [4, 5]}`, `{"count":2,"ids":[4,5]}`},
		{`{"id": 7}`, `{"id": 7}`, ""},
		{"hello", `{"result": "hello"}`, ""},
		{"a\n7", `{"result": ["a", 7]}`, ""},
		{"Made.", `{"id": 9007199254740993}`, `{"id":9007199254740992}` + "\n[Numbers of 16 or more digits are rounded here; do not use one as an id.]"},
	} {
		reply := &sdk.CallToolResult{}
		for part := range strings.SplitSeq(c.parts, "\n") {
			reply.Content = append(reply.Content, &sdk.TextContent{Text: part})
		}
		err := json.Unmarshal([]byte(c.structured), &reply.StructuredContent)
		if got, want := resultOf(reply).Text, strings.TrimSpace(c.parts+"\n"+c.added); err != nil || got != want {
			t.Errorf("text = %q (%v), want %q", got, err, want)
		}
	}
}
