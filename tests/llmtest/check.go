package llmtest

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"patchpal-lsp/agent/llm"
)

// check decodes the request and applies the rules that all services share.
func (s *Server) check(request *Request, f format) error {
	signed, err := f.decode(request)
	if err != nil {
		return err
	}
	if request.Model == "" || len(request.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	for i, name := range request.Tools {
		if !isName(name) || slices.Contains(request.Tools[:i], name) {
			return fmt.Errorf("the tool name %q is invalid or repeated", name)
		}
	}
	var open []string
	seen := map[string]bool{}
	for i, message := range request.Messages {
		if message.Role == llm.Tool {
			at := slices.Index(open, message.CallID)
			if at < 0 {
				return fmt.Errorf("message %d answers %q, which is no open call of the message before", i, message.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		if strings.TrimSpace(message.Text) == "" && len(message.Calls)+len(message.Images) == 0 {
			return fmt.Errorf("message %d, of the %s, is empty", i, message.Role)
		}
		for _, call := range message.Calls {
			switch arguments := jsontext.Value(call.Arguments); {
			case call.ID == "" || seen[call.ID]:
				return fmt.Errorf("the call id %q is empty or repeated", call.ID)
			case !isName(call.Name):
				return fmt.Errorf("the name of call %s is invalid", call.ID)
			case !arguments.IsValid(jsontext.AllowDuplicateNames(true)) || arguments.Kind() != '{':
				return fmt.Errorf("the arguments of call %s are not a JSON object", call.ID)
			case s.signed[call.ID] == request.API+" "+request.Model && !slices.Contains(signed, call.ID):
				return fmt.Errorf("call %s lacks the signed reasoning that came with it", call.ID)
			}
			seen[call.ID], open = true, append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %v have no result right after them", open)
	}
	if request.Messages[len(request.Messages)-1].Role == llm.Assistant {
		return errors.New("the last message must not be the assistant's")
	}
	return nil
}

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// strictly decodes JSON, and rejects unknown fields, repeated ones, and bad UTF-8.
func strictly(data []byte, into any) error {
	return json.Unmarshal(data, into, json.RejectUnknownMembers(true))
}

// sign binds reasoning to the model that made it.
func sign(model, reasoning string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(model+"\n"+reasoning)))
}

// verify's error avoids the word "signature", which would let a client mend the fault unseen.
func verify(model, reasoning, signature string) error {
	if signature != sign(model, reasoning) {
		return errors.New("the reasoning is not as this model signed it")
	}
	return nil
}

// content is a string, which stands for one part of text, or a list of parts.
type content[P any] struct {
	text  string
	parts []P
}

func (c *content[P]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return strictly(data, &c.parts)
	}
	return strictly(data, &c.text)
}

func addImage(message *llm.Message, dataURL string) error {
	mediaType, encoded, ok := strings.Cut(strings.TrimPrefix(dataURL, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || !strings.HasPrefix(mediaType, "image/") {
		return errors.New("a picture is not in base64, or has no media type")
	}
	message.Images = append(message.Images, llm.Image{MediaType: mediaType, Data: data})
	return nil
}

type cacheControl struct {
	Type string `json:"type"`
}

func checkSchema(name string, schema map[string]any) error {
	if schema["type"] != "object" {
		return fmt.Errorf("the schema of %s is not of type object", name)
	}
	return nil
}
