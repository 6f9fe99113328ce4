package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"patchpal-lsp/tests/bench/peers"
)

// repository returns a tree that fill makes, with all of it committed.
func (b *bench) repository(name, recipe string, fill func(dir string) error) tree {
	t := tree{name: name, root: b.scratch.Path("tree-" + name), recipe: recipe, copies: 1}
	check(b.scratch.Ensure("tree-"+name, recipe, func(dir string) error {
		if err := fill(dir); err != nil {
			return err
		}
		time.Sleep(time.Second) // git trusts no file from the second in which it writes its index
		commit := exec.Command("sh", "-ec", "git init -q; git add -Af; git -c user.name=a -c user.email=a@example.test -c gc.auto=0 commit -qm all; git repack -adq; sync -f .")
		commit.Dir = dir
		return peers.Run(commit)
	}))
	return t
}

func (b *bench) cover() {
	source := b.goTree()
	b.coverCommands(b.repository("go-git", source.recipe, func(dir string) error { return copyFolder(source.root, dir) }), "")
}

func (b *bench) coverLarge() {
	b.coverCommands(b.repository("200k", "200,000 small files", func(dir string) error {
		for i := range 200_000 {
			write(dir, fmt.Sprintf("part%d/package%d/file%d.go", i/2000, i/20, i), source(i%1000, 10))
		}
		return nil
	}), ", 200,000 files")
}

// coverCommands times steps whose command changes one file. The peer is the usual way
// to cover commands: a second git folder, with a tree written before and after each.
func (b *bench) coverCommands(t tree, suffix string) {
	first := b.metric("The first command that undo covers, in a repository"+suffix, "ms", 1.0/10)
	later := b.metric("Each later one"+suffix, "ms", 1.0/2)
	disk := b.metric("Disk taken for them"+suffix, "MB", 0)
	disk.bound = 4
	const probe, peer = "bench_probe.txt", "second git folder"
	defer os.Remove(filepath.Join(t.root, probe))
	for round := range b.repeats {
		p := b.place(t.root, "")
		s := b.session(p)
		for i := range 6 {
			result, took := s.use(nil, call("run_shell", object{"command": fmt.Sprintf("echo %d %d > %s", round, i, probe)}))
			require(strings.Contains(result, "ed "+probe), "the change was not recorded: %s", tail(result))
			if i == 0 {
				first.add(viaLSP, ms(took))
			} else {
				later.add(viaLSP, ms(took))
			}
		}
		_, stored := tree{root: p.home}.size()
		disk.add(viaLSP, (stored+s.server.removedFilesSize())/1e6)
		s.close()
		if b.skipPeers {
			continue
		}
		shadow := b.folder()
		git := p.with("GIT_DIR="+shadow, "GIT_WORK_TREE="+t.root)
		git.run("git", "init", "-q")
		snapshot := func() time.Duration { return git.run("git", "add", "-A").wall + git.run("git", "write-tree").wall }
		for i := range 6 {
			took := snapshot()
			write(t.root, probe, fmt.Sprintln("peer", round, i))
			if took += snapshot(); i == 0 {
				first.add(peer, ms(took))
			} else {
				later.add(peer, ms(took))
			}
		}
		_, stored = tree{root: shadow}.size()
		disk.add(peer, stored/1e6)
		check(os.RemoveAll(shadow))
	}
}

// removedFilesSize adds up the files that the process holds open and no folder lists.
func (p *process) removedFilesSize() (bytes float64) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Process.Pid))) {
		if target, _ := os.Readlink(path); strings.HasSuffix(target, " (deleted)") {
			bytes += float64(must(os.Stat(path)).Size())
		}
	}
	return bytes
}
