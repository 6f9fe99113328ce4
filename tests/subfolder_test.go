package tests

import (
	"path/filepath"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// inSubfolder returns the same repository, home and model, with one of its folders as the place to work in.
func (p *project) inSubfolder(name string) *project {
	p.write(".git/HEAD", "ref: refs/heads/main\n")
	sub := *p
	sub.root = filepath.Join(p.root, name)
	return &sub
}

func TestTheRepositorysRulesHoldInASubfolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".patchpal/settings.json":     `{"rules": {"deny": ["read_file(app/private/**)", "read_file(*.lic)", "read_file(notes/**)", "run_shell(git push)"]}}`,
		"app/.patchpal/settings.json": `{"rules": {"deny": ["read_file(own/**)"]}}`,
		"app/private/a.txt":           "SECRET", "app/deep/b.lic": "SECRET", "app/own/c.txt": "SECRET", "notes/d.txt": "SECRET",
		"app/notes/e.txt": "PUBLIC",
	}, llmtest.Calls(
		call("read_file", "path", "private/a.txt"), call("read_file", "path", "deep/b.lic"), call("read_file", "path", "own/c.txt"),
		call("read_file", "path", "../notes/d.txt"), call("grep", "pattern", "SECRE."), shell("git push"), call("read_file", "path", "notes/e.txt"),
	), done)
	p.inSubfolder("app").succeeds("run", "--yolo", "go")
	results := p.results()
	lacks(t, p.told(), "SECRET")
	contains(t, results[5], "deny rule run_shell(git push)")
	contains(t, results[6], "PUBLIC") // notes/** is relative to the root's file, not to app
}

func TestTheRepositorysInstructionsAndSkillsHoldInASubfolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"AGENTS.md": "ROOT RULES", "apps/AGENTS.md": "MIDDLE RULES", "apps/web/AGENTS.md": "OWN RULES", ".patchpal/MEMORY.md": "ROOT MEMORY",
		".agents/skills/ship/SKILL.md": "ROOT SHIPPING", ".agents/skills/lint/SKILL.md": "ROOT LINTING", "apps/web/.agents/skills/lint/SKILL.md": "OWN LINTING",
	}, done)
	p.inSubfolder("apps/web").succeeds("run", "/ship it")
	contains(t, p.told(), "ROOT RULES", "MIDDLE RULES", "OWN RULES", "ROOT MEMORY", "ROOT SHIPPING", "OWN LINTING")
	lacks(t, p.told(), "ROOT LINTING")
}

func TestNothingAboveTheRepositoryIsRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"AGENTS.md": "STRANGER", "repo/.git/HEAD": "ref: refs/heads/main\n", "repo/app/f": ""}, done)
	p.root = filepath.Join(p.root, "repo", "app")
	p.succeeds("run", "go")
	lacks(t, p.told(), "STRANGER")
}

func TestTrustInTheRepositorysSettingsIsAskedOnceForAllItsFolders(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".patchpal/settings.json": `{"rules": {"allow": ["edit_file(app/docs/**)"]}}`, "app/docs/a.md": "a\n"},
		edit("docs/a.md", "a", "b"), done, done)
	ed := p.inSubfolder("app").open(fake.Ours, nil)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "../.patchpal/settings.json")
	dialog.Choose("Trust")
	turn.Done()
	ed.wantDisk("docs/a.md", "b\n")
	p.open(fake.Ours, nil).Prompt("again, at the root").Done()
}

func TestUndoInASubfolderFindsATurnMadeAtTheRoot(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app/f": "a\n"}, edit("app/f", "a", "b"), done, done)
	app := p.inSubfolder("app")
	p.succeeds("run", "--mode", "auto-edit", "go")
	app.succeeds("undo")
	app.wantTree(files{"f": "a\n"})
	p.succeeds("run", "--continue", "next")
	contains(t, p.told(), "undo")
}
