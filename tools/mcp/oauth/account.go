// Package oauth signs the user in to a remote MCP server, keeps the tokens on
// disk, and adds them to requests. It knows nothing of MCP's messages or of dialogs.
package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// requestTime bounds each request to the authorization server.
const requestTime = 20 * time.Second

// A Client is an application that the user has registered with the authorization
// server. With the zero Client, we register one ourselves at each sign-in.
type Client struct {
	ID, Secret   string
	CallbackPort int // of the redirect address that was registered; zero for any
}

// An Account is the user's sign-in to one server. It holds nothing in memory,
// so that all processes see a sign-in, a refresh or a sign-out at once.
type Account struct {
	address string
	client  Client
	folder  string // empty for an account that is never signed in
}

// NewAccount returns the account whose tokens are kept under dir. They are filed
// by the server's address, so that another server of the same name never gets them.
func NewAccount(dir, address string, client Client) *Account {
	a := &Account{address: address, client: client}
	if dir != "" {
		a.folder = filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(address+"\x00"+client.ID))))
	}
	return a
}

// Host returns the host of the server's address.
func (a *Account) Host() string {
	if address, err := url.Parse(a.address); err == nil {
		return address.Host
	}
	return ""
}

// A Challenge is a server's refusal of a request, which a sign-in would cure.
type Challenge struct {
	Bearer     bool // the server said that it wants a token
	MoreAccess bool // the token is good, but lacks a scope

	header  http.Header
	refused string // the Authorization header that was sent
}

func (*Challenge) Error() string { return "it needs a sign-in" }

// ChallengeOf returns nil for any response that is no challenge.
func ChallengeOf(response *http.Response) *Challenge {
	c := &Challenge{header: response.Header, refused: response.Request.Header.Get("Authorization")}
	offered, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // SignIn reports a bad one
	for _, one := range offered {
		if one.Scheme == "bearer" {
			c.Bearer, c.MoreAccess = true, one.Params["error"] == "insufficient_scope"
		}
	}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden && c.MoreAccess {
		return c
	}
	return nil
}

// RenewedSince reports whether there is another token now than the one that the server refused.
func (a *Account) RenewedSince(c *Challenge) bool {
	stored, err := a.load()
	return err == nil && stored.AccessToken != "" && stored.AccessToken != strings.TrimPrefix(c.refused, "Bearer ")
}

// Send sends a request with the stored token, if there is one, and refreshes a token that has expired or is refused.
func (a *Account) Send(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	stored, err := a.load()
	fresh := false
	if err == nil && stored.RefreshToken != "" && stored.expired() {
		stored, err = a.refresh(request.Context(), stored)
		fresh = true
	}
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(stored.authorize(request))
	if err != nil || response.StatusCode != http.StatusUnauthorized || stored.RefreshToken == "" || fresh {
		return response, err
	}
	response.Body.Close()
	if stored, err = a.refresh(request.Context(), stored); err != nil {
		return nil, err
	}
	again := stored.authorize(request)
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return transport.RoundTrip(again)
}

// refresh trades the refresh token for new tokens. It returns none if the sign-in has ended.
func (a *Account) refresh(ctx context.Context, stale tokens) (tokens, error) {
	// A refresh token works once. So only one process may use it, and must not be cancelled before it has stored the next.
	return a.update(ctx, func(stored tokens) (tokens, error) {
		if stored.AccessToken != stale.AccessToken {
			return stored, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
		defer cancel()
		// Unlike oauth2.Config, this one can send the "resource" that MCP requires.
		config := clientcredentials.Config{
			ClientID: stored.ClientID, ClientSecret: stored.ClientSecret, TokenURL: stored.TokenURL, AuthStyle: stored.AuthStyle,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {stored.RefreshToken}, "resource": {stored.Resource}},
		}
		token, err := config.Token(ctx)
		refusal, _ := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case refusal != nil && (refusal.Response.StatusCode == http.StatusBadRequest || refusal.Response.StatusCode == http.StatusUnauthorized || refusal.ErrorCode == "invalid_grant"):
			return tokens{Scopes: stored.Scopes}, nil
		case err != nil:
			return stored, fmt.Errorf("renewing your sign-in: %w", err)
		}
		stored.take(token)
		return stored, nil
	})
}
