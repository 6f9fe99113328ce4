package git

import (
	"context"
	"os"
	"path/filepath"

	"patchpal-lsp/tools/workspace"
)

// Unfinished names the operation that the checkout at top is in the middle of, such as "merge", or returns "".
func Unfinished(top string) string {
	own, _ := workspace.GitDirs(top)
	for _, mark := range []struct{ file, operation string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(own, mark.file)); err == nil {
			return mark.operation
		}
	}
	return ""
}

// Dirty reports whether the checkout at top has changed or untracked files. It leaves out submodules and
// files that have a filter, since to compare those git would start programs that the repository's settings name.
func Dirty(ctx context.Context, top string) (bool, error) {
	output, err := command(ctx, top, "status", "--porcelain", "--no-renames", "--ignore-submodules=all", "--", ":(attr:!filter)").Output()
	return len(output) > 0, err
}
