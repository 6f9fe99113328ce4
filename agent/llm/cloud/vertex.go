package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// VertexAddress returns the address of the region that the environment names, or the global one.
func VertexAddress(getenv func(string) string) (string, error) {
	switch region := vertexRegion(getenv); {
	case region == "global":
		return "https://aiplatform.googleapis.com/v1", nil
	case region == "us" || region == "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com/v1", nil
	case isRegion(region):
		return "https://" + region + "-aiplatform.googleapis.com/v1", nil
	}
	return "", setupError("set CLOUD_ML_REGION to a region of Vertex AI, such as global or us-east5")
}

func vertexRegion(getenv func(string) string) string {
	return cmp.Or(firstSet(getenv, "CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"), "global")
}

type vertex struct {
	next   http.RoundTripper
	getenv func(string) string

	mu    sync.Mutex
	token *oauth2.Token
}

// Vertex returns a transport that sends a Messages request to Claude on Vertex AI, and a
// chat request to its OpenAI-compatible endpoint. It adds a token to a request that has no key.
func Vertex(next http.RoundTripper, getenv func(string) string) http.RoundTripper {
	return &vertex{next: next, getenv: getenv}
}

func (v *vertex) RoundTrip(request *http.Request) (*http.Response, error) {
	c, err := parseCall(request)
	if err != nil {
		return nil, err
	}
	credentials, unreadable := os.ReadFile(v.credentialsFile())
	project := cmp.Or(firstSet(v.getenv, "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
		gjson.GetBytes(credentials, "project_id").Str, gjson.GetBytes(credentials, "quota_project_id").Str)
	if c.Header.Get("Authorization") == "" {
		if err := cmp.Or(unreadable, v.authorize(c.Request, credentials)); err != nil {
			return nil, setupError(fmt.Sprintf("Google's credentials do not work. Run `gcloud auth application-default login`, "+
				"or set GOOGLE_APPLICATION_CREDENTIALS (%v)", err))
		}
	}
	if project == "" {
		return nil, setupError("set GOOGLE_CLOUD_PROJECT to the project in which you use Vertex AI")
	}

	location := "/projects/" + url.PathEscape(project) + "/locations/" + url.PathEscape(vertexRegion(v.getenv))
	if strings.HasSuffix(c.URL.Path, "/messages") {
		delete(c.fields, "model")
		err = c.replaceRoute("/messages", location+"/publishers/anthropic/models/"+url.PathEscape(c.model)+":streamRawPredict")
	} else {
		if !strings.Contains(c.model, "/") {
			c.fields["model"] = "google/" + c.model
		}
		err = c.replaceRoute("/chat/completions", location+"/endpoints/openapi/chat/completions")
	}
	if _, bad := c.encode(); bad != nil || err != nil {
		return nil, cmp.Or(bad, err)
	}
	return v.next.RoundTrip(c.Request)
}

// credentialsFile returns where the Application Default Credentials are.
// google.FindDefaultCredentials is not used, since it goes on to probe the metadata address.
func (v *vertex) credentialsFile() string {
	gcloud := filepath.Join(v.getenv("HOME"), ".config", "gcloud")
	if runtime.GOOS == "windows" {
		gcloud = filepath.Join(v.getenv("APPDATA"), "gcloud")
	}
	if gcloud = cmp.Or(v.getenv("CLOUDSDK_CONFIG"), gcloud); !filepath.IsAbs(gcloud) {
		return v.getenv("GOOGLE_APPLICATION_CREDENTIALS") // with no home folder, a file of the project must not be taken
	}
	return cmp.Or(v.getenv("GOOGLE_APPLICATION_CREDENTIALS"), filepath.Join(gcloud, "application_default_credentials.json"))
}

func (v *vertex) authorize(request *http.Request, file []byte) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.token.Valid() {
		ctx := context.WithValue(request.Context(), oauth2.HTTPClient, &http.Client{Transport: v.next, Timeout: tokenTimeout})
		kind := google.CredentialsType(gjson.GetBytes(file, "type").Str)
		credentials, err := google.CredentialsFromJSONWithType(ctx, file, kind, "https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return err
		}
		if v.token, err = credentials.TokenSource.Token(); err != nil {
			return err
		}
	}
	v.token.SetAuthHeader(request)
	return nil
}

// tokenTimeout bounds the request for a token, which a service account makes without a context.
const tokenTimeout = 30 * time.Second
