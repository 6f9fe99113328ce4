// Package cloud carries requests to Amazon Bedrock and Google Vertex AI: it
// changes the path and the body as each expects, and adds the cloud's
// credentials. It reads those only at the first request, and never looks for
// them at a cloud's metadata address.
package cloud

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"patchpal-lsp/agent/llm/wire"
)

// A call is a request to a model, being changed for a cloud.
type call struct {
	*http.Request
	fields wire.Fields // of the body
	model  string
}

func parseCall(request *http.Request) (*call, error) {
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	var named struct{ Model string }
	if err := json.Unmarshal(body, &named); err != nil {
		return nil, err
	}
	c := &call{Request: request.Clone(request.Context()), model: named.Model}
	if c.fields, err = wire.SplitFields(body); err != nil {
		return nil, err
	}
	if version := c.Header.Get("Anthropic-Version"); version != "" {
		c.fields["anthropic_version"] = version
		c.Header.Del("Anthropic-Version")
	}
	return c, nil
}

// replaceRoute replaces the end of the path. The new route must be escaped.
func (c *call) replaceRoute(old, route string) (err error) {
	c.URL.RawPath = strings.TrimSuffix(c.URL.EscapedPath(), old) + route
	c.URL.Path, err = url.PathUnescape(c.URL.RawPath)
	return err
}

// encode makes the fields the request's body, and returns that.
func (c *call) encode() ([]byte, error) {
	body, err := wire.Marshal(c.fields)
	c.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	c.Body, c.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return body, err
}

// setupError is a failure that only the user can fix, so it is not retried.
func setupError(message string) error { return &wire.Error{Message: message, Final: true} }

// firstSet returns the value of the first of these variables that has one.
func firstSet(getenv func(string) string, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// isRegion guards the host name, of which a region becomes a part.
func isRegion(name string) bool { return regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(name) }
