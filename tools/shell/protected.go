package shell

import (
	"context"
	"strings"

	"patchpal-lsp/tools/shell/mountplan"
)

// A User decides about the protected files that appeared during a sandboxed run: the command may have
// made them, or the user may have. The methods may be called from any goroutine, also after Run has returned.
type User interface {
	// Keeps asks whether these files may stay. It is false if ctx ends first.
	Keeps(ctx context.Context, names string) bool
	Warn(text string)
}

// A protectedFileReview holds such files until the user has decided.
type protectedFileReview struct {
	user       User // nil keeps none
	quarantine string
	paths      []string
	refused    bool
}

// settle moves the files to the quarantine unless the user keeps them. It returns notes for the model.
func (r *protectedFileReview) settle(ctx context.Context, plan *mountplan.Plan) (notes []string) {
	paths := r.paths
	if r.paths = nil; len(paths) == 0 {
		return nil
	}
	if r.user != nil && r.user.Keeps(ctx, plan.List(paths)) {
		return []string{"The user keeps the protected " + plan.List(paths) + ", which appeared during the run."}
	}
	r.refused, notes = true, plan.Quarantine(paths, r.quarantine)
	if r.user != nil {
		r.user.Warn(strings.Join(notes, " "))
	}
	return notes
}
