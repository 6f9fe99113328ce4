package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm/llamacpp"
	"patchpal-lsp/agent/llm/wire"
)

const (
	// localRepository calls tools well, is Apache-licensed, and runs on a laptop's CPU.
	localRepository = "ggml-org/gpt-oss-20b-GGUF"
	localNeeds      = "about 12 GB; running it takes 16 GB of memory"
	localWindow     = 32_768
)

// localSource returns the file or repository that the model setting names for
// our own server, which is empty for bare local.
func localSource(o Options) (source string, ok bool) {
	prefix, rest, _ := strings.Cut(o.Model, "/")
	if o.BaseURL != "" { // a server of the user's own may name its model in any way
		return "", false
	}
	if strings.EqualFold(prefix, "local") {
		return rest, true
	}
	return o.Model, !isProvider(prefix) && o.OpenAIBaseURL == "" && isGGUF(o.Model)
}

func isGGUF(name string) bool { return strings.EqualFold(filepath.Ext(name), ".gguf") }

func openLocal(ctx context.Context, o Options, source string) (*Model, error) {
	config := llamacpp.Config{Window: cmp.Or(o.ContextWindow, localWindow), Env: localEnvironment(o)}
	var err error
	if isGGUF(source) {
		config.File, err = modelFile(source)
	} else if config.Repository = cmp.Or(source, localRepository); !isRepository(config.Repository) {
		err = fmt.Errorf("the model %q is neither local/OWNER/REPO nor the path of a .gguf file", o.Model)
	}
	if err != nil {
		return nil, err
	}

	o.Notice("Starting llama-server with " + cmp.Or(config.Repository, config.File))
	server, err := llamacpp.Start(ctx, config)
	if errors.Is(err, llamacpp.ErrNotDownloaded) {
		if source == "" && !o.Confirm(ctx, fmt.Sprintf("Download %s from Hugging Face (%s)?", localRepository, localNeeds)) {
			return nil, fmt.Errorf("the model was not downloaded (%s). To download it unasked, set the model to local/%s", localNeeds, localRepository)
		}
		o.Notice("Downloading " + config.Repository + " from Hugging Face; this can take a while")
		config.Download = true
		server, err = llamacpp.Start(ctx, config)
	}
	if err != nil {
		return nil, err
	}

	t := target{client: wire.NewClient(), model: cmp.Or(config.Repository, config.File), key: &key{value: server.Key, before: server.RestartIfExited}}
	t.provider = provider{name: "local", address: server.URL + "/v1", traits: traits{selfHosted: true, contextSetting: "contextWindow"}}
	o.ContextWindow = server.Window
	model := t.open(o)
	disconnect := model.close
	model.close = func() {
		disconnect()
		server.Close()
	}
	return model, nil
}

func modelFile(path string) (string, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the model's file: %w", err)
	}
	return filepath.Abs(path)
}

// isRepository accepts OWNER/REPO and OWNER/REPO:QUANTISATION.
func isRepository(name string) bool {
	parts := strings.Split(name, "/")
	return len(parts) == 2 && !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part[0] == '-' || part[0] == '.' || strings.ContainsAny(part, " \\?#%")
	})
}

// localEnvironment is ours without model keys, so that LLAMA_ARG_* and HF_TOKEN apply.
func localEnvironment(o Options) []string {
	keys := KeyVariables()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, strings.ToUpper(name)) // Windows finds a key in any case
	})
	if o.CacheDir != "" && os.Getenv("LLAMA_CACHE") == "" {
		env = append(env, "LLAMA_CACHE="+filepath.Join(o.CacheDir, "models"))
	}
	return env
}
