package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/joho/godotenv"
)

// An Input is a value that VS Code's mcp.json wants from the user, as ${input:ID}.
type Input struct {
	File, ID    string
	Description string
}

// Variable returns the name of the environment variable that can hold the input: PATCHPAL_INPUT_API_KEY for api-key.
func (i Input) Variable() string {
	return "PATCHPAL_INPUT_" + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, i.ID)
}

// declareInputs takes the list "inputs" of the present source.
func (l *loader) declareInputs(n node) {
	l.declaredInputs = map[string]object{}
	for _, item := range l.items("inputs", n) {
		fields := l.members("inputs", item, []string{"id", "type", "description", "default", "password", "options"})
		id, _ := asText(fields.get("id"))
		l.declaredInputs[id] = fields
	}
}

// input returns an input's value, if it has one yet, and the variable that can set it.
func (l *loader) input(id string) (value, variable string) {
	declared, known := l.declaredInputs[id]
	input := Input{File: l.source, ID: id}
	input.Description, _ = asText(declared.get("description"))
	fallback, _ := asWord(declared.get("default"))
	answer, asked := l.Answers[input]
	if value = cmp.Or(l.Getenv(input.Variable()), answer, fallback); value == "" && known && !asked && !slices.Contains(l.Unanswered, input) {
		l.Unanswered = append(l.Unanswered, input)
	}
	return value, input.Variable()
}

// lookUp returns the value of ${name}, and what to call it if it is unset.
func (l *loader) lookUp(name string) (value, variable string) {
	switch name {
	case "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR":
		return cmp.Or(l.folder, l.Root), name
	case "workspaceFolderBasename":
		return filepath.Base(cmp.Or(l.folder, l.Root)), name
	case "userHome":
		return home(l.Getenv), name
	case "pathSeparator", "/":
		return string(os.PathSeparator), name
	}
	if id, ok := strings.CutPrefix(name, "input:"); ok {
		return l.input(id)
	}
	name = strings.TrimPrefix(name, "env:")
	return l.Getenv(name), name
}

// expand fills in ${NAME}, ${NAME:-default} and the other names of lookUp. A bare $NAME is text.
func (l *loader) expand(s string, unset *[]string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(s, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + s
		}
		name, fallback, optional := strings.Cut(reference, ":-")
		value, variable := l.lookUp(name)
		if value == "" && !optional {
			*unset = append(*unset, variable)
		}
		out.WriteString(before + cmp.Or(value, fallback))
		s = after
	}
}

// withEnvFile returns a server's variables laid over those of a dotenv file.
func (l *loader) withEnvFile(path string, own map[string]string) (map[string]string, error) {
	if path = l.expandHome(path); !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(l.folder, l.Root), path)
	}
	data, err := readSource(path, maxSourceSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, cause(err))
	}
	env, err := godotenv.UnmarshalBytes(decodeText(data))
	if err != nil {
		return nil, errors.New(path + " is not a list of NAME=value lines") // the library's message quotes the file's secrets
	}
	maps.Copy(env, own)
	return env, nil
}
