package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tools/workspace"
)

// commitAll makes the project a repository with one commit, on the branch "trunk".
func (p *project) commitAll() {
	p.git("init", "-b", "trunk")
	p.git("add", ".")
	p.git("commit", "-m", "first")
}

func (p *project) lastMessage() string {
	messages := p.lastRequest().Messages
	return messages[len(messages)-1].Text
}

func TestASmallModelGetsThePromptAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	p.succeeds("run", "--profile", "minimal", "create greeting.txt")
	equal(t, "the message", p.lastMessage(), "create greeting.txt")
}

func TestTheModelIsToldItsSurroundingsAndThenOnlyWhatChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, done, done, done, done)
	p.commitAll()
	ed := p.open(fake.Ours, nil)
	ed.Prompt("one").Done()
	contains(t, p.lastMessage(), "Date: ", "an editor", "Mode: ask. ", `Git: branch "trunk", clean`)
	contains(t, p.lastMessage(), "Workspace: "+p.root+"\n</environment>")
	if workspace.HasOwnTmp {
		lacks(t, p.lastMessage(), "Scratch")
		contains(t, p.lastRequest().System, "a private /tmp")
	} else {
		_, err := os.Stat(regexp.MustCompile(`Scratch folder: (.*) \(`).FindStringSubmatch(p.lastMessage())[1])
		must(t, err)
	}
	lacks(t, p.lastRequest().System, time.Now().Format("2006-01-02"), "trunk", "editor")

	ed.Prompt("two").Done()
	lacks(t, p.lastMessage(), "Mode: ", "Git: ", "Scratch", "Workspace")

	p.git("switch", "-c", "topic")
	p.write("f", "b\n")
	p.write(".git/MERGE_HEAD", strings.Repeat("0", 40)+"\n")
	ed.Prompt("three").Done()
	contains(t, p.lastMessage(), `Git: branch "topic", in the middle of a merge, with uncommitted changes`)
	lacks(t, p.lastMessage(), "Mode: ", "Scratch")

	p.model.Add(done)
	ed.Must(ed.Command("patchpal.compact", object{}, nil))
	ed.Prompt("four").Done()
	contains(t, p.lastMessage(), "Mode: ask", `"topic"`)
}

func TestLookingAtACheckoutStartsNoProgramThatItNames(t *testing.T) {
	t.Parallel()
	notOnWindows(t, "the filter is a shell command")
	p := newProject(t, files{"f.x": "a\n", ".gitattributes": "*.x filter=mine\n"}, done)
	p.commitAll()
	mark := filepath.Join(p.home, "ran")
	p.git("config", "filter.mine.clean", "touch "+mark+"; cat")
	p.git("config", "core.fsmonitor", "touch "+mark)
	p.write("f.x", "b\n")
	p.write("untracked", "")
	p.succeeds("run", "go")
	contains(t, p.lastMessage(), "with uncommitted changes", "a terminal")
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("the repository's program ran")
	}
	p.git("-c", "core.fsmonitor=false", "status")
	_, err := os.Stat(mark)
	must(t, err) // a plain status does run the filter
}

func TestASubagentIsToldItsOwnMode(t *testing.T) {
	var told string
	child := llmtest.Func(func(r llmtest.Request) llmtest.Step { told = r.Messages[0].Text; return done })
	ed := startIn(t, "yolo", nil, call("task", "subagent_name", "explore", "goal_prompt", "look"), child, done)
	ed.Prompt("go").Done()
	contains(t, told, "look", "Date: ", "Mode: plan")
}

func TestNeovimShowsTheDiffOfAnEdit(t *testing.T) {
	nv := editing(t, "auto-edit", "f", files{"f": "one\n"}, edit("f", "one", "uno"), done)
	nv.turn("go")
	nv.lua(`for _, win in ipairs(vim.api.nvim_list_wins()) do
		vim.api.nvim_set_current_win(win)
		if vim.fn.search('Edit f', 'cw') > 0 then break end
	end`)
	nv.types(escape + "\r")
	nv.sees("Edited f.", "-one", "+uno")
}
