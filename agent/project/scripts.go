package project

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// These tell a script from a file that a command only reads or appends to.
var (
	scriptExtensions = []string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".ps1"}
	interpreters     = []string{"sh", "bash", "zsh", "source", ".", "python", "python3", "node", "ruby", "perl"}
)

// protectScripts makes protected files of the scripts that the settings run. They run unasked and outside
// the sandbox, so whoever can edit one can do anything.
func (s *Settings) protectScripts() {
	root := s.project.Files.Root()
	for _, hook := range s.Hooks {
		s.protectScriptsOf(hook.Folder, append([]string{hook.Command}, hook.Args...))
	}
	for _, server := range s.MCPServers {
		s.protectScriptsOf(pathFrom(root, server.Cwd), append([]string{server.Command}, server.Args...))
	}
	s.protectScriptsOf(root, []string{s.APIKeyCommand})
	s.protectScriptsOf(root, []string{s.ShellWrapper})
}

// protectScriptsOf protects the scripts that a command names, even those that do not exist yet.
func (s *Settings) protectScriptsOf(folder string, command []string) {
	folders, previous := []string{folder}, ""
	for _, word := range shellWords(command, folder, maxShellNesting) {
		for _, from := range folders {
			path := pathFrom(from, word)
			info, err := os.Stat(path)
			switch {
			case err == nil && info.IsDir():
				if !slices.Contains(folders, path) { // the command may change to it, as in `cd scripts && ./fmt.sh`
					folders = append(folders, path)
				}
			case slices.Contains(scriptExtensions, filepath.Ext(word)),
				err == nil && (info.Mode()&0o100 != 0 || slices.Contains(interpreters, filepath.Base(previous))):
				s.project.Files.AddScript(path)
			}
		}
		previous = word
	}
}

func pathFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

// maxShellNesting lets shellWords see into a line such as `bash -c 'scripts/fmt.sh'`.
const maxShellNesting = 2

// shellWords returns each text, followed by its words if it can be read as a shell line. It runs nothing:
// a substitution, such as $(git rev-parse --show-toplevel), is taken to print the folder.
func shellWords(texts []string, folder string, depth int) (all []string) {
	for _, text := range texts {
		if text == "" {
			continue
		}
		all = append(all, text)
		if depth == 0 || !strings.ContainsAny(text, " \t\n$~'\"\\;&|<>()") {
			continue
		}
		line, err := syntax.NewParser().Parse(strings.NewReader(text), "")
		if err != nil {
			all = append(all, strings.Fields(text)...)
			continue
		}
		environ := append(os.Environ(), "CLAUDE_PROJECT_DIR="+folder, "PWD="+folder)
		config := &expand.Config{
			Env:       expand.ListEnviron(environ...),
			CmdSubst:  func(w io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(w, folder); return err },
			ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", nil },
		}
		var words []string
		syntax.Walk(line, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Assign:
				if node.Name != nil && node.Value != nil {
					value, _ := expand.Literal(config, node.Value) // a word that cannot be expanded names no file
					environ = append(environ, node.Name.Value+"="+value)
					config.Env = expand.ListEnviron(environ...)
				}
			case *syntax.Word:
				fields, _ := expand.Fields(config, node)
				words = append(words, fields...)
			}
			return true
		})
		all = append(all, shellWords(words, folder, depth-1)...)
	}
	return all
}
