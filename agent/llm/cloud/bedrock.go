package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/eventstream"

	"patchpal-lsp/agent/llm/wire"
)

// BedrockAddress returns the address of the region that the environment names.
func BedrockAddress(getenv func(string) string) (string, error) {
	region, err := awsRegion(getenv)
	return "https://bedrock-runtime." + region + ".amazonaws.com", err
}

func awsRegion(getenv func(string) string) (string, error) {
	region := firstSet(getenv, "AWS_REGION", "AWS_DEFAULT_REGION")
	if !isRegion(region) {
		return "", setupError("set AWS_REGION to the region in which you use Bedrock, such as us-east-1")
	}
	return region, nil
}

type bedrock struct {
	next   http.RoundTripper
	getenv func(string) string

	mu          sync.Mutex
	credentials aws.Credentials
}

// Bedrock returns a transport that turns a Messages request into one for
// InvokeModelWithResponseStream, and its answer into server-sent events.
// It signs a request that has no key.
func Bedrock(next http.RoundTripper, getenv func(string) string) http.RoundTripper {
	return &bedrock{next: next, getenv: getenv}
}

func (b *bedrock) RoundTrip(request *http.Request) (*http.Response, error) {
	c, err := parseCall(request)
	if err != nil {
		return nil, err
	}
	delete(c.fields, "model")
	delete(c.fields, "stream")
	// Bedrock rejects eager_input_streaming on a tool. This older switch does the same.
	c.fields["anthropic_beta"] = append(strings.Fields(strings.ReplaceAll(c.Header.Get("Anthropic-Beta"), ",", " ")), "fine-grained-tool-streaming-2025-05-14")
	c.Header.Del("Anthropic-Beta")
	body, err := c.encode()
	err = cmp.Or(err, c.replaceRoute("/v1/messages", "/model/"+url.PathEscape(c.model)+"/invoke-with-response-stream"))
	if err == nil && c.Header.Get("Authorization") == "" {
		err = b.sign(c.Request, body)
	}
	if err != nil {
		return nil, err
	}
	response, err := b.next.RoundTrip(c.Request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusForbidden: // the user may sign in again before the next try
		b.mu.Lock()
		b.credentials = aws.Credentials{}
		b.mu.Unlock()
	case strings.HasPrefix(response.Header.Get("Content-Type"), "application/vnd.amazon.eventstream"):
		response.Body = &bedrockEvents{ReadCloser: response.Body, decoder: eventstream.NewDecoder()}
	}
	return response, err
}

func (b *bedrock) sign(request *http.Request, body []byte) error {
	region, err := awsRegion(b.getenv)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if expires := b.credentials.Expires; !b.credentials.HasKeys() || !expires.IsZero() && time.Until(expires) < time.Minute {
		if b.credentials, err = awsCredentials(request.Context(), b.getenv); err != nil {
			return err
		}
	}
	delete(request.Header, "Idempotency-Key") // it has no value and is not sent, so it must not be signed
	sum := sha256.Sum256(body)
	return v4.NewSigner().SignHTTP(request.Context(), b.credentials, request, hex.EncodeToString(sum[:]), "bedrock", region, time.Now())
}

// awsCredentials takes keys from the environment, or else asks the AWS CLI, which knows profiles, SSO and roles.
func awsCredentials(ctx context.Context, getenv func(string) string) (aws.Credentials, error) {
	keys := aws.Credentials{
		AccessKeyID: firstSet(getenv, "AWS_ACCESS_KEY_ID"), SecretAccessKey: firstSet(getenv, "AWS_SECRET_ACCESS_KEY"),
		SessionToken: firstSet(getenv, "AWS_SESSION_TOKEN"),
	}
	if keys.HasKeys() {
		return keys, nil
	}
	cmd := exec.CommandContext(ctx, "aws", "configure", "export-credentials", "--format", "process")
	cmd.Dir, _ = os.UserHomeDir() // not the project, whose files could stand in for a credential_process
	cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED="+cmp.Or(getenv("AWS_EC2_METADATA_DISABLED"), "true"))
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	var exported struct {
		aws.Credentials
		Expiration time.Time
	}
	if err = cmp.Or(err, json.Unmarshal(output, &exported)); err != nil {
		return keys, setupError(fmt.Sprintf("no AWS credentials were found. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and "+
			"AWS_SECRET_ACCESS_KEY, or sign in with version 2 of the AWS CLI (%v)", err))
	}
	exported.Expires = exported.Expiration
	return exported.Credentials, nil
}

// bedrockEvents reads AWS's binary event stream as server-sent events.
type bedrockEvents struct {
	io.ReadCloser
	decoder *eventstream.Decoder
	out     bytes.Buffer
}

// maxFrameBytes is AWS's limit on one message of an event stream, with room for its headers.
const maxFrameBytes = 25 << 20

func (e *bedrockEvents) Read(p []byte) (int, error) {
	for e.out.Len() == 0 {
		frame, err := e.decoder.Decode(io.LimitReader(e.ReadCloser, maxFrameBytes), nil)
		if err != nil {
			return 0, err
		}
		header := func(name string) string {
			if value := frame.Headers.Get(name); value != nil {
				return value.String()
			}
			return ""
		}
		var payload struct {
			Bytes   []byte
			Message string
		}
		if err := json.Unmarshal(frame.Payload, &payload); err != nil && len(frame.Payload) > 0 {
			return 0, err
		}
		if kind := cmp.Or(header(":exception-type"), header(":error-code")); kind != "" {
			failure := wire.Fields{"type": kind, "message": cmp.Or(payload.Message, header(":error-message"), kind)}
			if payload.Bytes, err = wire.Marshal(wire.Fields{"type": "error", "error": failure}); err != nil {
				return 0, err
			}
		}
		// JSON has line breaks only between its tokens, and an event's data must be on one line.
		fmt.Fprintf(&e.out, "data: %s\n\n", bytes.ReplaceAll(payload.Bytes, []byte("\n"), nil))
	}
	return e.out.Read(p)
}
