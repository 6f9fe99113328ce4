package connect_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/eventstream"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
)

// A fakeCloud is Bedrock, Vertex AI and Google's token service. It answers "ok".
type fakeCloud struct {
	*httptest.Server
	env env

	mu         sync.Mutex
	last       *http.Request
	body       []byte
	tokens     int
	exceptions []string // each ends one of Bedrock's streams
}

func startCloud(t *testing.T) *fakeCloud {
	c := &fakeCloud{}
	c.Server = httptest.NewServer(c)
	t.Cleanup(c.Close)
	t.Setenv("PATH", t.TempDir()) // so that a real AWS CLI never runs
	home := t.TempDir()
	c.env = env{
		"CLOUDSDK_CONFIG": home, "AWS_REGION": "eu-west-1",
		"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "session",
	}
	login := `{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r","quota_project_id":"my-project","token_uri":"` + c.URL + `/token"}`
	equal(t, os.WriteFile(filepath.Join(home, "application_default_credentials.json"), []byte(login), 0o600), nil)
	return c
}

func (c *fakeCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = r
	c.body, _ = io.ReadAll(r.Body)
	reply := []string{block(`"type":"text","text":"ok"`), blockStop, messageStop}
	switch {
	case r.URL.Path == "/token":
		c.tokens++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"token","expires_in":3600}`)
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		fmt.Fprint(w, events(delta(`"content":"ok"`), "[DONE]"))
	case strings.HasSuffix(r.URL.Path, ":streamRawPredict"):
		fmt.Fprint(w, events(reply...))
	default:
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		frame := func(header, value, payload string) {
			headers := eventstream.Headers{{Name: header, Value: eventstream.StringValue(value)}}
			_ = eventstream.NewEncoder().Encode(w, eventstream.Message{Headers: headers, Payload: []byte(payload)})
		}
		if len(c.exceptions) > 0 {
			frame(":exception-type", c.exceptions[0], `{"message":"not now"}`)
			c.exceptions = c.exceptions[1:]
			return
		}
		for _, event := range reply {
			frame(":event-type", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`"}`)
		}
	}
}

func (c *fakeCloud) open(t *testing.T, model string) *connect.Model {
	return open(t, connect.Options{Model: model, BaseURL: c.URL, Getenv: c.env.get, MaxOutputTokens: 4000})
}

// ask sends what testdata/record.go sends, and returns the answer or the error.
func (c *fakeCloud) ask(t *testing.T, model *connect.Model) string {
	request := llm.Request{System: "Be brief.", Tools: []llm.ToolSpec{{Name: "list", Description: "Lists."}}, Messages: []*llm.Message{user("go")}}
	reply, err := model.Stream(t.Context(), request, func(llm.Delta) {})
	c.mu.Lock() // orders the handler's writes before the test's reads
	defer c.mu.Unlock()
	if err != nil {
		return err.Error()
	}
	return reply.Message.Text
}

// signature signs the request as it arrived, as AWS does to check it.
func (c *fakeCloud) signature(t *testing.T, credentials aws.Credentials) string {
	_, names, _ := strings.Cut(c.last.Header.Get("Authorization"), "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again, err := http.NewRequest(http.MethodPost, c.URL+c.last.RequestURI, bytes.NewReader(c.body))
	equal(t, err, nil)
	for name, values := range c.last.Header {
		if strings.Contains(";"+names+";", ";"+strings.ToLower(name)+";") && name != "Content-Length" {
			again.Header[name] = values
		}
	}
	when, _ := time.Parse("20060102T150405Z", c.last.Header.Get("X-Amz-Date"))
	equal(t, v4.NewSigner().SignHTTP(t.Context(), credentials, again, fmt.Sprintf("%x", sha256.Sum256(c.body)), "bedrock", "eu-west-1", when), nil)
	return again.Header.Get("Authorization")
}

func TestCloudRequestsAreThoseOfTheOfficialSDK(t *testing.T) {
	recorded, err := os.ReadFile("testdata/sdk.jsonl")
	equal(t, err, nil)
	for line := range bytes.Lines(recorded) {
		var want struct {
			Model, Region, URL, Authorization, SessionToken string
			Body                                            any
		}
		equal(t, json.Unmarshal(line, &want), nil)
		c := startCloud(t)
		c.env["CLOUD_ML_REGION"] = want.Region
		equal(t, c.ask(t, c.open(t, want.Model)), "ok")

		unsent, err := connect.OpenUnmeasured(t.Context(), connect.Options{Model: want.Model, Getenv: c.env.get})
		equal(t, err, nil)
		equal(t, strings.TrimSuffix(unsent.Address, "/v1")+c.last.RequestURI, want.URL)
		var body any
		equal(t, json.Unmarshal(c.body, &body), nil)
		equal(t, body, want.Body)
		equal(t, c.last.Header.Get("X-Amz-Security-Token"), want.SessionToken)
		contains(t, c.last.Header, "!Anthropic-", "!X-Api-Key")
		if strings.HasPrefix(want.Authorization, "AWS4") { // it depends on the time and the host
			want.Authorization = c.signature(t, aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "secret", SessionToken: "session"})
		}
		equal(t, c.last.Header.Get("Authorization"), want.Authorization)
	}
}

func TestBedrocksCredentialsAndFailures(t *testing.T) {
	c := startCloud(t)
	c.exceptions = []string{"throttlingException", "validationException"}
	contains(t, c.ask(t, c.open(t, "bedrock/")), "bedrock/global.anthropic.claude", "not now")
	equal(t, len(c.exceptions), 0)

	c.env = env{"AWS_BEARER_TOKEN_BEDROCK": "api-key"}
	equal(t, c.ask(t, c.open(t, "bedrock/")), "ok")
	equal(t, c.last.Header.Get("Authorization"), "Bearer api-key")

	c.env = env{"AWS_REGION": "eu-west-1"}
	contains(t, c.ask(t, c.open(t, "bedrock/")), "no AWS credentials", "AWS CLI", "!cannot reach")
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the AWS CLI is a shell script")
	}
	script := "#!/bin/sh\n" + `echo '{"Version":1,"AccessKeyId":"CLI","SecretAccessKey":"s","SessionToken":"metadata-disabled='$AWS_EC2_METADATA_DISABLED'","Expiration":"2099-01-01T00:00:00+00:00"}'`
	cli := filepath.Join(os.Getenv("PATH"), "aws")
	equal(t, os.WriteFile(cli, []byte(script), 0o700), nil)
	model := c.open(t, "bedrock/")
	equal(t, c.ask(t, model), "ok")
	equal(t, os.Remove(cli), nil) // its answer is kept until it expires
	equal(t, c.ask(t, model), "ok")
	equal(t, c.last.Header.Get("Authorization"), c.signature(t, aws.Credentials{AccessKeyID: "CLI", SecretAccessKey: "s", SessionToken: "metadata-disabled=true"}))
}

func TestGeminiOnVertexAndMissingCredentials(t *testing.T) {
	c := startCloud(t)
	c.env["GOOGLE_CLOUD_PROJECT"] = "other"
	model := c.open(t, "vertex/gemini-3.8-flash")
	equal(t, []any{c.ask(t, model), c.ask(t, model), c.tokens}, []any{"ok", "ok", 1})
	equal(t, c.last.URL.Path, "/v1/projects/other/locations/global/endpoints/openapi/chat/completions")
	contains(t, c.body, `"model":"google/gemini-3.8-flash"`, "!anthropic")

	c.env["CLOUDSDK_CONFIG"] = t.TempDir()
	contains(t, c.ask(t, c.open(t, "vertex/")), "gcloud auth application-default login")
}
