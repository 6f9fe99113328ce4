package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/tools/document"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/web"
	"patchpal-lsp/tools/workspace"
)

// webErrorLength is how many characters of an error page are shown.
const webErrorLength = 1000

type webFetchArgs struct {
	URL    string `json:"url"`
	Format string `json:"format,omitempty" enum:"markdown,text,html"`
}

func planWebFetch(_ context.Context, env *Env, args webFetchArgs) (Plan, error) {
	address, err := web.ParseURL(args.URL)
	if err != nil {
		return Plan{}, err
	}
	fetcher := web.Fetcher{Accept: "text/html, */*;q=0.8", Admit: func(host string) error {
		if wanted := webNeed(host); !env.Permits(wanted) {
			return wanted
		}
		return nil
	}}
	format := cmp.Or(strings.ToLower(args.Format), "markdown")
	switch format {
	case "markdown":
		fetcher.Accept = "text/markdown, text/html;q=0.9, */*;q=0.8"
	case "text", "html":
	default:
		return Plan{}, fmt.Errorf("there is no format %q; use markdown, text or html", args.Format)
	}
	run := func(ctx context.Context, _ Approval) (Result, error) {
		response, err := fetcher.Get(ctx, address)
		if err != nil {
			return Result{}, err
		}
		source := response.URL.Redacted()
		if response.Status/100 != 2 {
			text, _ := fetchedText(ctx, env, response, "text") // the status says enough without it
			result := webResult(source+", which answered "+response.StatusText(), fmt.Sprintf("%.*s", webErrorLength, text))
			result.Failed = true
			return result, nil
		}
		text, err := fetchedText(ctx, env, response, format)
		if err != nil {
			return Result{}, fmt.Errorf("%s %w", source, err)
		}
		return webResult(source, cmp.Or(text, "[empty]")), nil
	}
	// The title is all that leaves the machine, so it hides nothing, not even a password.
	return Plan{Title: "Fetch " + address.String(), Needs: []*need.Need{webNeed(web.Host(address))}, Run: run}, nil
}

func fetchedText(ctx context.Context, env *Env, response *web.Response, format string) (string, error) {
	body := string(response.Body)
	kind := document.KindOf(response.URL.Path, body)
	if kind == document.PDF || kind == document.Office {
		return document.Text(ctx, kind, body, env.Options.CacheDir)
	}
	text := response.Text()
	switch {
	case workspace.IsBinary(text):
		return "", fmt.Errorf("is a binary file (%.100s, %d bytes); download it with a command if you need it", response.MediaType(), len(body))
	case !response.IsHTML() || format == "html":
		return text, nil
	}
	page, err := document.ParsePage(text, response.URL)
	if err != nil {
		return "", fmt.Errorf("%w; try the format html", err)
	}
	if format == "text" {
		text = page.Text()
	} else if text, err = page.Markdown(ctx); err != nil {
		return "", fmt.Errorf("%w; try the format text", err)
	}
	if text == "" {
		text = "[The page has no text; it probably needs JavaScript.]"
	}
	if page.Title != "" {
		text = "Title: " + page.Title + "\n\n" + text
	}
	return text, nil
}
