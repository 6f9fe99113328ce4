// Package git reads what a checkout's repository holds. It never writes there, and runs only
// such commands of git as start no program that the repository's settings name.
package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/workspace"
)

// command prepares a run of git in the checkout at top.
func command(ctx context.Context, top string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(gitrepo.SafeOptions, args)...)
	if _, inside := workspace.Within(top, workspace.Canonical(cmd.Path)); cmd.Err == nil && inside {
		cmd.Err = errors.New("the git on the PATH lies in the project")
	}
	// Variables such as GIT_DIR would point git at another repository. A partial clone must not fetch.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	cmd.Dir = top
	cmd.Env = append(inherited, "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

// A Head is what is checked out.
type Head struct {
	Branch string // "" if the head is detached
	Commit string // "" before the first commit
}

// HeadOf returns the head of the checkout at top. It is asked at each edit, so it reads git's files where it can.
func HeadOf(top string) Head {
	own, common := workspace.GitDirs(top)
	text := readLine(filepath.Join(own, "HEAD"))
	ref, symbolic := strings.CutPrefix(text, "ref: ")
	if !symbolic {
		return Head{Commit: text}
	}
	commit := readLine(filepath.Join(common, filepath.FromSlash(ref)))
	if commit == "" {
		commit = packedCommit(common, ref)
	}
	if _, err := os.Stat(filepath.Join(common, "reftable")); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		output, _ := command(ctx, top, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD").Output()
		if fields := strings.Fields(string(output)); len(fields) == 2 {
			commit, ref = fields[0], fields[1]
		}
	}
	return Head{Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: commit}
}

func packedCommit(gitDir, ref string) string {
	path := filepath.Join(gitDir, "packed-refs")
	if info, err := os.Stat(path); err != nil || !workspace.IsFile(info) {
		return ""
	}
	data, _ := os.ReadFile(path) // an unreadable file holds no branch
	if before, _, found := bytes.Cut(data, []byte(" "+ref+"\n")); found {
		return string(before[bytes.LastIndexByte(before, '\n')+1:])
	}
	return ""
}

func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !workspace.IsFile(info) || info.Size() > 4096 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// Descends reports whether a commit has another among its ancestors.
func Descends(top, commit, ancestor string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return command(ctx, top, "merge-base", "--is-ancestor", "--", ancestor, commit).Run() == nil
}
