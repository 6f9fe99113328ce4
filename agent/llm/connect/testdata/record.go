// Record prints what the official Anthropic SDK sends to Bedrock and Vertex AI, as the file sdk.jsonl.
// It has static credentials and a transport that sends nothing. The SDK's cloud packages bring in
// many modules, so run it in a folder of its own: go mod init record && go mod tidy && go run .
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"

	anthropic "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

type sent struct {
	Model, Region, URL, Authorization, SessionToken string
	Body                                            json.RawMessage
}

func (s *sent) RoundTrip(r *http.Request) (*http.Response, error) {
	s.URL, s.Authorization, s.SessionToken = r.URL.String(), r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token")
	s.Body, _ = io.ReadAll(r.Body)
	return nil, errors.New("recorded")
}

func main() {
	var all []*sent
	record := func(provider, model, region string, tool anthropic.ToolParam, options ...option.RequestOption) {
		s := &sent{Model: provider + "/" + model, Region: region}
		all = append(all, s)
		options = append([]option.RequestOption{option.WithHTTPClient(&http.Client{Transport: s}), option.WithMaxRetries(0)}, options...)
		mark := anthropic.NewCacheControlEphemeralParam()
		prompt := anthropic.NewTextBlock("go")
		prompt.OfText.CacheControl = mark
		tool.Name, tool.Description, tool.InputSchema.Properties = "list", anthropic.String("Lists."), map[string]any{}
		service := anthropic.NewMessageService(options...)
		service.NewStreaming(context.Background(), anthropic.MessageNewParams{
			Model: model, MaxTokens: 4000, System: []anthropic.TextBlockParam{{Text: "Be brief.", CacheControl: mark}},
			Tools: []anthropic.ToolUnionParam{{OfTool: &tool}}, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(prompt)},
		})
	}
	for _, model := range []string{"eu.anthropic.claude-sonnet-4-5-20250929-v1:0", "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2"} {
		config := aws.Config{Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("AKID", "secret", "session")}
		record("bedrock", model, config.Region, anthropic.ToolParam{}, bedrock.WithConfig(config), option.WithHeader("anthropic-beta", "fine-grained-tool-streaming-2025-05-14"))
	}
	token := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "token"})}
	for _, region := range []string{"global", "eu", "us-east5"} {
		record("vertex", "claude-sonnet-4-5@20250929", region, anthropic.ToolParam{EagerInputStreaming: anthropic.Bool(true)}, vertex.WithCredentials(context.Background(), region, "my-project", token))
	}
	for _, s := range all {
		_ = json.NewEncoder(os.Stdout).Encode(s)
	}
}
