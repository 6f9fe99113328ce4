package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Result is what a tool returned.
type Result struct {
	Text   string
	Images [][]byte // as sent, unchecked
	Failed bool
}

func resultOf(reply *sdk.CallToolResult) Result {
	result := Result{Failed: reply.IsError}
	var parts []string
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			result.Images = append(result.Images, c.Data)
		case *sdk.AudioContent:
			parts = append(parts, fmt.Sprintf("[%s, %d bytes, not shown]", c.MIMEType, len(c.Data)))
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[resource %s] %s %s", c.URI, c.Name, c.Description)))
		case *sdk.EmbeddedResource:
			switch r := c.Resource; {
			case r == nil:
			case len(r.Blob) == 0:
				parts = append(parts, fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text))
			case strings.HasPrefix(r.MIMEType, "image/"):
				result.Images = append(result.Images, r.Blob)
			case strings.HasPrefix(r.MIMEType, "text/"):
				parts = append(parts, fmt.Sprintf("[resource %s]\n%s", r.URI, r.Blob))
			default:
				parts = append(parts, fmt.Sprintf("[resource %s: %s, %d bytes, not shown]", r.URI, r.MIMEType, len(r.Blob)))
			}
		}
	}
	if value := reply.StructuredContent; value != nil && !repeats(parts, value) {
		parts = append(parts, structuredText(value))
	}
	result.Text = strings.Join(parts, "\n")
	return result
}

// repeats reports whether the text parts say what value does, and do not only sum it up.
// Servers wrap a text or a list in an object of one member, and give each item a part.
func repeats(parts []string, value any) bool {
	same := func(text string, value any) bool {
		var decoded any
		return text == value || json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
	}
	if object, ok := value.(map[string]any); ok && len(object) == 1 {
		for _, only := range object {
			if list, _ := only.([]any); len(list) > 0 && slices.EqualFunc(parts, list, same) || len(parts) == 1 && same(parts[0], only) {
				return true
			}
		}
	}
	return slices.ContainsFunc(parts, func(part string) bool { return same(part, value) })
}

func structuredText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	if mayBeRounded(value) {
		text.WriteString("[Numbers of 16 or more digits are rounded here; do not use one as an id.]")
	}
	return strings.TrimSpace(text.String())
}

// mayBeRounded finds a number that the SDK, which decodes each as a float, cannot hold exactly.
func mayBeRounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, mayBeRounded)
	case map[string]any:
		return mayBeRounded(slices.Collect(maps.Values(value)))
	}
	return false
}
