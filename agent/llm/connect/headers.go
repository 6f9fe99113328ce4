package connect

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// findHeaders returns what is added to each request: Anthropic's variables for
// its own models, and over those the headers setting. Errors quote no value, since one may be a key.
func findHeaders(o Options, p provider) (http.Header, error) {
	headers := http.Header{}
	if p.name == "anthropic" {
		if id := strings.TrimSpace(o.Getenv("ANTHROPIC_WORKSPACE_ID")); id != "" {
			headers.Set("Anthropic-Workspace-Id", id)
		}
		for line := range strings.Lines(o.Getenv("ANTHROPIC_CUSTOM_HEADERS")) {
			name, value, found := strings.Cut(strings.TrimSpace(line), ":")
			if name = strings.TrimSpace(name); found && httpguts.ValidHeaderFieldName(name) {
				headers.Set(name, strings.TrimSpace(value))
			} else if found || name != "" {
				return nil, errors.New("each line of ANTHROPIC_CUSTOM_HEADERS must look like Name: value")
			}
		}
	}
	for name, value := range o.Headers {
		headers.Set(name, strings.TrimSpace(value))
	}
	for name := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers.Get(name)) {
			return nil, fmt.Errorf("the header %q has a character that HTTP does not allow, such as a line break or a space in its name", name)
		}
	}
	return headers, nil
}
