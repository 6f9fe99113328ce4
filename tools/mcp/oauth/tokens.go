package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"patchpal-lsp/tools/workspace"
)

const (
	format = 1
	// tokenFile is a name that workspace.IsSecret knows, also with "~" after it.
	// That is what keeps tools and sandboxed commands from reading the file.
	tokenFile = "credentials.json"
)

// tokens are what is stored of one sign-in.
type tokens struct {
	Format       int       `json:"format"`
	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`

	// What a refresh needs.
	Resource     string           `json:"resource,omitempty"`
	TokenURL     string           `json:"tokenUrl,omitempty"`
	ClientID     string           `json:"clientId,omitempty"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle,omitempty"`
}

func (t *tokens) take(token *oauth2.Token) {
	t.AccessToken, t.RefreshToken, t.Expiry = token.AccessToken, cmp.Or(token.RefreshToken, t.RefreshToken), token.Expiry
}

func (t *tokens) expired() bool {
	return !(&oauth2.Token{AccessToken: t.AccessToken, Expiry: t.Expiry}).Valid()
}

// authorize returns a copy of a request that bears the token.
func (t *tokens) authorize(request *http.Request) *http.Request {
	request = request.Clone(request.Context())
	if t.AccessToken != "" {
		request.Header.Set("Authorization", "Bearer "+t.AccessToken)
	}
	return request
}

// load takes a damaged file for none, since a new sign-in replaces all that it held.
func (a *Account) load() (tokens, error) {
	if a.folder == "" {
		return tokens{}, nil
	}
	path := filepath.Join(a.folder, tokenFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tokens{}, err
	}
	var stored tokens
	readable := json.Unmarshal(data, &stored) == nil
	switch {
	case stored.Format > format:
		return tokens{}, fmt.Errorf("%s is from a newer version of patchpal-lsp; upgrade, or sign out and in again", path)
	case !readable:
		return tokens{}, nil
	}
	return stored, nil
}

// update stores what change makes of the stored tokens, while no other process does.
func (a *Account) update(ctx context.Context, change func(tokens) (tokens, error)) (tokens, error) {
	if err := os.MkdirAll(a.folder, 0o700); err != nil {
		return tokens{}, err
	}
	lock := flock.New(filepath.Join(a.folder, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return tokens{}, err
	}
	defer lock.Close()
	stored, err := a.load()
	if err == nil {
		stored, err = change(stored)
	}
	if err != nil {
		return tokens{}, err
	}
	stored.Format = format
	data, _ := json.Marshal(stored) // all its fields encode
	path := filepath.Join(a.folder, tokenFile)
	if err := os.WriteFile(path+"~", data, 0o600); err != nil {
		return tokens{}, err
	}
	return stored, workspace.WhenFree(func() error { return os.Rename(path+"~", path) })
}

// SignOut forgets the tokens. It does not revoke them.
func (a *Account) SignOut() error { return os.RemoveAll(a.folder) }
