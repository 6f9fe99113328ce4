// Package web fetches pages and talks to search services. It asks nobody for
// consent: callers say which hosts may be reached.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/net/idna"
)

const (
	maxBodySize = 5 << 20
	// maxURLSize is the longest URL or search query, in bytes.
	maxURLSize  = 16 << 10
	requestTime = 30 * time.Second
	userAgent   = "Mozilla/5.0 (compatible; patchpal-lsp)"
)

// ParseURL reads an http or https address; one without a scheme gets the likely
// one. Its host comes out in the one spelling that rules are matched against.
func ParseURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if len(raw) > maxURLSize {
		return nil, fmt.Errorf("the URL is over %d KB long", maxURLSize>>10)
	}
	before := raw[:strings.IndexAny(raw+"/", "/?#")]
	_, port, _ := strings.Cut(before[strings.LastIndex(before, "]")+1:], ":")
	bare := !strings.HasSuffix(before, ":") && strings.Trim(port, "0123456789") == ""
	if bare {
		raw = "https://" + raw
	}
	address, err := url.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err))
	}
	if address.Scheme != "http" && address.Scheme != "https" || Host(address) == "" {
		return nil, fmt.Errorf("%.200q is not an http or https URL; give one such as https://example.com/page", address.Redacted())
	}
	if name := address.Hostname(); utf8.RuneCountInString(name) != len(name) {
		ascii, err := idna.Lookup.ToASCII(name)
		if err != nil {
			return nil, fmt.Errorf("the URL's host is malformed: %w", err)
		}
		address.Host = ascii + strings.TrimPrefix(address.Host, name)
	}
	if bare && namesItself(Host(address)) {
		address.Scheme = "http"
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, nil
}

// Host returns the name that consent is given for: lower case, without the port.
func Host(address *url.URL) string {
	return strings.TrimRight(strings.ToLower(address.Hostname()), ".")
}

// namesItself reports whether a user who approves host can see where it leads.
func namesItself(host string) bool {
	return isLiteral(host) || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func isLiteral(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// A Response is a reply, read whole.
type Response struct {
	URL         *url.URL
	Status      int
	ContentType string
	Body        []byte

	location string
}

// MediaType returns the content's type, in lower case and without parameters.
func (r *Response) MediaType() string {
	kind, _, _ := strings.Cut(r.ContentType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// IsHTML reports whether the body is a web page.
func (r *Response) IsHTML() bool {
	return r.MediaType() == "text/html" || r.MediaType() == "application/xhtml+xml"
}

// Text returns the body in UTF-8. With no charset in its header, that is what
// it is, except for a page that cannot be, which is decoded as a browser would.
func (r *Response) Text() string {
	contentType := r.ContentType
	if _, parameters, _ := mime.ParseMediaType(contentType); parameters["charset"] == "" && (!r.IsHTML() || utf8.Valid(r.Body)) {
		contentType = "text/plain; charset=utf-8"
	}
	decoded, err := charset.NewReader(bytes.NewReader(r.Body), contentType)
	if err != nil { // the body is empty
		return ""
	}
	text, _ := io.ReadAll(decoded) // a decoder replaces what it cannot read
	return strings.TrimPrefix(string(text), "\ufeff")
}

// StatusText is the status as people write it.
func (r *Response) StatusText() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
}

func withinTime(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no full answer within %v", limit))
}

// newTransport returns one that holds no connection once its request is done.
func newTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}
}

// exchange sends one request, and follows no redirect.
func exchange(transport *http.Transport, request *http.Request) (*Response, error) {
	request.Header.Set("User-Agent", userAgent)
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	defer transport.CloseIdleConnections()
	host := Host(request.URL)
	reply, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("could not reach %s: %w", host, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	response := &Response{URL: request.URL, Status: reply.StatusCode, ContentType: reply.Header.Get("Content-Type")}
	if reply.StatusCode/100 == 3 {
		response.location = reply.Header.Get("Location")
		return response, nil
	}
	if reply.ContentLength <= maxBodySize {
		if response.Body, err = io.ReadAll(io.LimitReader(reply.Body, maxBodySize+1)); err != nil {
			return nil, fmt.Errorf("the reply of %s broke off: %w", host, err)
		}
	}
	if reply.ContentLength > maxBodySize || len(response.Body) > maxBodySize {
		return nil, fmt.Errorf("the reply of %s (%.100s) is over %d MB; download it with a command, then read the file", host, response.MediaType(), maxBodySize>>20)
	}
	if response.ContentType == "" {
		response.ContentType = http.DetectContentType(response.Body)
	}
	return response, nil
}
