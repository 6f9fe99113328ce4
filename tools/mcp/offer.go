package mcp

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/schema"
)

const (
	maxListed    = 1000    // tools, prompts or resources of one server; also ends a list whose pages never do
	maxListBytes = 8 << 20 // of the tools' descriptions and schemas
	// extrasTime bounds the wait for the lists of prompts and resources, so that they cannot hold up the tools.
	extrasTime = 5 * time.Second
)

// An Offer is what one server has listed.
type Offer struct {
	Server       string
	Instructions string // for the model, on how to use the server
	Tools        []Tool // sorted by name
	Prompts      []Prompt
	Resources    []Resource

	leftOut []string // a sentence for each tool whose schema could not be mended
	client  *client
}

// refresh asks the server for its lists.
func (c *client) refresh(ctx context.Context, link *link) error {
	ctx, cancel := c.withinAnswerTime(ctx)
	defer cancel()
	greeting := link.session.InitializeResult()
	has := cmp.Or(greeting.Capabilities, &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}})
	offer := Offer{Server: c.name, Instructions: strings.TrimSpace(greeting.Instructions), client: c}
	if has.Tools != nil {
		if err := offer.listTools(ctx, link.session); err != nil {
			return err
		}
	}
	ctx, cancel = context.WithTimeout(ctx, extrasTime)
	defer cancel()
	if has.Prompts != nil {
		offer.Prompts = collect(link.session.Prompts(ctx, nil), c.promptOf)
	}
	if has.Resources != nil {
		offer.Resources = slices.Concat(collect(link.session.Resources(ctx, nil), resourceOf), collect(link.session.ResourceTemplates(ctx, nil), templateOf))
	}

	c.mu.Lock()
	known := c.offer.leftOut
	c.link, c.problem, c.challenge, c.offered, c.offer = link, "", nil, false, offer
	c.mu.Unlock()
	if len(offer.leftOut) > 0 && !slices.Equal(known, offer.leftOut) {
		c.options.Report(fmt.Sprintf("MCP server %s: %.2000s", c.name, strings.Join(offer.leftOut, "; ")))
	}
	return nil
}

// collect takes a list as far as it goes. Many servers declare prompts or resources, and then fail to list them.
func collect[Listed, Ours any](list iter.Seq2[*Listed, error], convert func(*Listed) Ours) (items []Ours) {
	for item, err := range list {
		if err != nil || len(items) == maxListed {
			break
		}
		if item != nil {
			items = append(items, convert(item))
		}
	}
	return items
}

func (o *Offer) listTools(ctx context.Context, session *sdk.ClientSession) error {
	size := 0
	params := &sdk.ListToolsParams{}
	for pages, more := 0, true; more; pages++ {
		page, err := session.ListTools(ctx, params)
		if err != nil {
			return fmt.Errorf("listing its tools: %w", causeOf(ctx, err))
		}
		for _, listed := range page.Tools {
			mended, err := schema.Mend(listed.InputSchema)
			if err != nil {
				o.leftOut = append(o.leftOut, fmt.Sprintf("the tool %.100s is left out, since %v", listed.Name, err))
				continue
			}
			o.Tools = append(o.Tools, Tool{
				Server: o.Server, Name: listed.Name, Description: listed.Description, Schema: mended.JSON,
				ReadOnly: listed.Annotations != nil && listed.Annotations.ReadOnlyHint, mended: mended, client: o.client,
			})
			size += len(listed.Name) + len(listed.Description) + len(mended.JSON)
		}
		if len(o.Tools)+len(o.leftOut) > maxListed || pages > maxListed || size > maxListBytes {
			return fmt.Errorf("it lists more than %d tools or pages, or over %d MB; set it to offer fewer", maxListed, maxListBytes>>20)
		}
		params, more = &sdk.ListToolsParams{Cursor: page.NextCursor}, page.NextCursor != ""
	}
	slices.SortStableFunc(o.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	o.Tools = slices.CompactFunc(o.Tools, func(a, b Tool) bool { return a.Name == b.Name })
	return nil
}
