package connect

import (
	"context"

	"patchpal-lsp/agent/llm/wire"
)

// OpenUnmeasured is Open without a word to the server, for addresses that are not a test's own.
func OpenUnmeasured(ctx context.Context, o Options) (*Model, error) {
	return open(ctx, o, func(*target, context.Context, func(string)) error { return nil })
}

// Traits returns the quirks of the model, and whether its window would be asked for.
func Traits(m *Model) (quirks wire.Quirks, measured bool) {
	t := m.Provider.(*retrier).target
	return t.allQuirks(m.API), t.windowAPI.path != ""
}
