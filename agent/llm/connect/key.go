package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	keyCommandTimeout = 2 * time.Minute // leaves time to unlock a password manager
	maxKeyOutput      = 64 << 10        // bytes that the command may print
)

// A key is known at once, or printed by a command when first needed.
type key struct {
	source       string
	advice       string // how to supply a key, if source is empty
	command      string
	otherSecrets []string // the address's password, and the values of added headers
	// before runs ahead of each request. It restarts our own llama-server if that has died.
	before func(context.Context) error

	mu    sync.Mutex
	value string
	past  []string // expired values, which errors must not show either
}

// findKey names as the key's source the place where the user put it. An editor that
// passes a stored key in a variable says so in PATCHPAL_KEY_ORIGINS, a JSON object by variable.
func findKey(o Options, p provider) *key {
	k := chooseKey(o, p)
	k.source = cmp.Or(gjson.Parse(o.Getenv("PATCHPAL_KEY_ORIGINS")).Map()[k.source].Str, k.source)
	return k
}

func chooseKey(o Options, p provider) *key {
	if value := strings.TrimSpace(o.Key); value != "" {
		return &key{source: "PATCHPAL_API_KEY", value: value}
	}
	if o.KeyCommand != "" {
		return &key{source: "apiKeyCommand", command: o.KeyCommand}
	}
	k := &key{advice: "set PATCHPAL_API_KEY or apiKeyCommand"}
	k.value, k.source = p.key(o.Getenv)
	if len(p.keys) > 0 {
		k.advice = "set " + p.keys[0] + ", PATCHPAL_API_KEY or apiKeyCommand"
		if o.otherService {
			k.advice = "set " + p.keys[0] + " (PATCHPAL_API_KEY and apiKeyCommand are only for the service that the settings name)"
		}
	}
	return k
}

// A keyError is a failure to get the key, which a retry would not fix.
type keyError struct{ error }

func (k *key) get(ctx context.Context) (string, error) {
	if k.before != nil {
		if err := k.before(ctx); err != nil {
			return "", keyError{err}
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value == "" && k.command != "" {
		value, err := runKeyCommand(ctx, k.command)
		if err != nil {
			return "", keyError{err}
		}
		k.value = value
	}
	if strings.ContainsFunc(k.value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", keyError{fmt.Errorf("the key from %s holds a character that no key has; copy it again", k.source)}
	}
	return k.value, nil
}

// expire makes get run the command again, and reports whether there is one.
func (k *key) expire() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.command != "" {
		k.past, k.value = append(k.past, k.value), ""
	}
	return k.command != ""
}

// redact takes the key out of text. A key as short as a word is a placeholder, not a secret.
func (k *key) redact(text string) string {
	const shortestSecret = 6
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range slices.Concat([]string{k.value}, k.otherSecrets, k.past) {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	return text
}

// runKeyCommand returns the first line that the command prints. Its errors
// quote neither the command nor its output, since both may hold the key.
func runKeyCommand(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	cmd := shellCommand(ctx, command)
	cmd.Dir, _ = os.UserHomeDir() // not the project, whose files could stand in for a program
	cmd.WaitDelay = time.Second
	var output keyOutput
	cmd.Stdout = &output
	err := cmd.Run()
	if len(output) > maxKeyOutput {
		return "", fmt.Errorf("apiKeyCommand printed over %d KB; make it print the key alone", maxKeyOutput>>10)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", errors.New("apiKeyCommand did not end in time; run it in a terminal to see what it waits for")
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // it may leave an agent running
		return "", fmt.Errorf("apiKeyCommand failed (%w); run it in a terminal to see why", err)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(output), "\uFEFF")), "\n")
	if line == "" {
		return "", errors.New("apiKeyCommand printed no key")
	}
	return strings.TrimSpace(line), nil
}

// keyOutput fails once it is full, which closes the command's pipe.
type keyOutput []byte

func (o *keyOutput) Write(text []byte) (int, error) {
	if *o = append(*o, text...); len(*o) > maxKeyOutput {
		return 0, io.ErrShortWrite
	}
	return len(text), nil
}
