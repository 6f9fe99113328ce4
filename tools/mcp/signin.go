package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
)

// The choices of the dialogs about signing in.
const (
	signInChoice = "Sign in"
	notNowChoice = "Not now"
	cancelChoice = "Cancel"
)

// account returns nil for a program, and for a server whose settings give its credentials.
func (s Server) account(tokenDir string) *oauth.Account {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil
		}
	}
	if s.URL == "" || tokenDir == "" {
		return nil
	}
	return oauth.NewAccount(tokenDir, s.URL, s.OAuth)
}

func needsSignIn(err error) bool {
	_, is := errors.AsType[*oauth.Challenge](err)
	return is
}

// SignIn connects the servers that wait for a sign-in. It asks the user once about
// each, and later only looks whether they have signed in from a terminal.
func (c *Clients) SignIn(ctx context.Context, user User) {
	for _, one := range c.all() {
		one.mu.Lock()
		challenge, offered := one.challenge, one.offered
		one.offered = challenge != nil
		one.mu.Unlock()
		if challenge == nil {
			continue
		}
		if !one.account.RenewedSince(challenge) {
			if offered {
				continue
			}
			if err := one.offerSignIn(ctx, challenge, user); err != nil {
				one.reportLeftOut(one.explain(err))
				continue
			}
		}
		one.reconnect(ctx)
	}
}

// reconnect ends the wait for a sign-in, and returns once the server has answered.
func (c *client) reconnect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.limits.firstLists)
	defer cancel()
	done := make(chan struct{})
	select {
	case c.resume <- done:
	case <-c.ended:
		return
	case <-ctx.Done():
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
		return
	}
	c.mu.Lock()
	refused := c.challenge != nil
	c.mu.Unlock()
	if refused {
		c.reportLeftOut("it refuses the token of your sign-in")
	}
}

// offerSignIn returns the challenge itself if the user does not want to sign in.
func (c *client) offerSignIn(ctx context.Context, challenge *oauth.Challenge, user User) error {
	text := fmt.Sprintf("The MCP server %s (%s) needs you to sign in.", c.name, c.account.Host())
	if challenge.MoreAccess {
		text = fmt.Sprintf("The MCP server %s (%s) needs more access for this call, which you grant by signing in again.", c.name, c.account.Host())
	}
	if user.Ask(ctx, Question{Text: text, Choices: []string{signInChoice, notNowChoice}}) != signInChoice {
		return challenge
	}
	// The second dialog shows the address where no browser opens, and closes by itself.
	ctx, cancel := context.WithCancelCause(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel(nil)
	return c.account.SignIn(ctx, challenge, func(address string) {
		asking.Go(func() {
			user.OpenBrowser(ctx, address)
			if user.Ask(ctx, Question{Text: "Sign in to " + c.name + " in your browser. If none has opened, go to " + address, Choices: []string{cancelChoice}}) == cancelChoice {
				cancel(challenge)
			}
		})
	})
}

// Login signs in to one server anew, and returns its status. show must get the user to the address.
func Login(ctx context.Context, name string, server Server, options Options, show func(address string)) (status string, err error) {
	account := server.account(options.TokenDir)
	if account == nil {
		return "", fmt.Errorf("MCP server %s takes no sign-in: it is a program, or its settings give an Authorization header", name)
	}
	// A connection without the stored token draws the challenge, which says where to sign in.
	handshake, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("no answer within a minute"))
	defer cancel()
	challenge := &oauth.Challenge{} // a server that lets anyone connect may still want a sign-in for some tools
	link, err := connect(handshake, server, options, oauth.NewAccount("", server.URL, server.OAuth), &sdk.ClientOptions{})
	if err == nil {
		err = link.close(nil)
	}
	if err == nil || errors.As(err, &challenge) {
		err = account.SignIn(ctx, challenge, show)
	}
	if err != nil {
		return "", fmt.Errorf("MCP server %s: %s", name, server.explain(err))
	}
	options.Report = func(string) {} // the status says it all
	clients := Start(map[string]Server{name: server}, options)
	defer clients.Close()
	clients.Wait(ctx)
	if status = clients.Status()[0]; len(clients.Offers()) == 0 {
		return "", fmt.Errorf("you are signed in, but the server does not connect: %s", status)
	}
	return status, nil
}

// Logout forgets the tokens of one server.
func Logout(server Server, options Options) error {
	if account := server.account(options.TokenDir); account != nil {
		return account.SignOut()
	}
	return nil
}
