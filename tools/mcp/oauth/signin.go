package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// signInTime is how long the user may take in the browser.
const signInTime = 10 * time.Minute

// SignIn runs the authorization code flow, and stores the tokens. show must
// get the user to an address, and must not wait for them.
func (a *Account) SignIn(ctx context.Context, challenge *Challenge, show func(address string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTime, fmt.Errorf("the sign-in was not finished within %v", signInTime))
	defer cancel()
	earlier, err := a.load()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(a.client.CallbackPort)))
	if err != nil {
		return fmt.Errorf("the sign-in needs a port for the browser's answer: %w", err)
	}
	defer listener.Close()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	defer transport.CloseIdleConnections()

	var resource string
	config := a.registration(listener.Addr())
	config.Client = &http.Client{Transport: transport, Timeout: requestTime}
	config.RequestRefreshToken, config.AcceptUnadvertisedIss = true, true
	config.ScopeFilter = func(wanted []string) []string { // more access must not cost the access that was granted before
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, earlier.Scopes))))
	}
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := WebAddress(args.URL)
		if err != nil {
			return nil, err
		}
		resource = page.Query().Get("resource")
		return awaitRedirect(ctx, listener, page.Query().Get("state"), func() { show(page.String()) })
	}
	config.NewTokenSource = func(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		fresh := tokens{
			Scopes: used.Scopes, Resource: resource, TokenURL: used.Endpoint.TokenURL,
			ClientID: used.ClientID, ClientSecret: used.ClientSecret, AuthStyle: used.Endpoint.AuthStyle,
		}
		fresh.take(token)
		_, err := a.update(ctx, func(tokens) (tokens, error) { return fresh, nil })
		return oauth2.StaticTokenSource(token), err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.address, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery, request.URL.User = "", nil // options and keys are no part of the server's identity
	err = handler.Authorize(ctx, request, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge.header, Body: http.NoBody})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case resource == "": // it did not get as far as the browser
		return fmt.Errorf(`the sign-in could not start (%w); the server may need a key in "headers", or a registered client in "oauth"`, err)
	}
	return fmt.Errorf("the sign-in failed: %w", err)
}

func (a *Account) registration(callback net.Addr) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: "http://" + callback.String() + "/callback"}
	if a.client.CallbackPort != 0 { // the form that users have registered for other agents
		config.RedirectURL = fmt.Sprintf("http://localhost:%d/callback", a.client.CallbackPort)
	}
	if a.client.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "PatchPal", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.client.ID}
	if a.client.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: a.client.Secret}
	}
	return config
}

// WebAddress parses an address that a server wants opened. It refuses any
// scheme but http and https, since another could make the system start a program.
func WebAddress(address string) (*url.URL, error) {
	page, err := url.Parse(address)
	if err != nil || page.Host == "" || page.Scheme != "https" && page.Scheme != "http" {
		return nil, fmt.Errorf("%.200q is not the address of a web page", address)
	}
	return page, nil
}

// awaitRedirect serves the page that the browser is sent back to, until a request bears state.
func awaitRedirect(ctx context.Context, listener net.Listener, state string, listening func()) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != state {
			http.NotFound(w, r)
			return
		}
		text := "You can close this page and return to PatchPal.\n"
		if query.Get("code") == "" {
			text = "You are not signed in. " + text
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush() // the server closes next
		select {
		case answers <- query:
		default:
		}
	})}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	defer func() {
		server.Close()
		<-stopped
	}()
	listening()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case query := <-answers:
		if query.Get("code") == "" {
			return nil, errors.New(cmp.Or(query.Get("error_description"), query.Get("error"), "the browser brought no code"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
