package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/llm"
)

// promptOf joins the blocks of a prompt. A link to a file becomes an @ mention, which the agent reads by its own rules.
func promptOf(blocks []sdk.ContentBlock) (p agent.Prompt, err error) {
	addImage := func(mediaType, encoded string) {
		data, bad := base64.StdEncoding.DecodeString(encoded)
		if bad != nil {
			err = fmt.Errorf("an image is not in base64: %w", bad)
		}
		p.Images = append(p.Images, llm.Image{MediaType: mediaType, Data: data})
	}
	// Clients do not always put spaces around a mention.
	addWord := func(word string) { p.Text += " " + word + " " }
	addLink := func(address string) {
		if path := pathOf(address); path != "" {
			address = `@"` + path + `"`
		}
		addWord(address)
	}
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			p.Text += block.Text.Text
		case block.Image != nil:
			addImage(block.Image.MimeType, block.Image.Data)
		case block.ResourceLink != nil:
			addLink(block.ResourceLink.Uri)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			text := block.Resource.Resource.TextResourceContents
			addWord(text.Uri)
			p.Attachments = append(p.Attachments, agent.Attachment{Name: text.Uri, Path: pathOf(text.Uri), Text: text.Text})
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			if blob := block.Resource.Resource.BlobResourceContents; blob.MimeType != nil && strings.HasPrefix(*blob.MimeType, "image/") {
				addImage(*blob.MimeType, blob.Blob)
			} else {
				addLink(blob.Uri)
			}
		default:
			return p, errors.New("a prompt can hold text, images and files, but no audio")
		}
	}
	p.Text, p.Queue = strings.Trim(p.Text, " "), true
	return p, cmp.Or(err, p.Check())
}

// pathOf returns the path of a file URI, or "" for any other.
func pathOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	if withoutSlash := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(withoutSlash) != "" { // file:///C:/a
		return filepath.FromSlash(withoutSlash)
	}
	return filepath.FromSlash(u.Path)
}
