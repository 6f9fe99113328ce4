package notebook

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// How much of one cell's output is shown.
const (
	outputHeadLines = 10
	outputTailLines = 10
	outputLineWidth = 200 // characters
)

var terminalColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// summarize returns the first and last lines of a cell's outputs.
func summarize(outputs gjson.Result) string {
	var lines []string
	for _, output := range elements(outputs) {
		lines = slices.AppendSeq(lines, strings.Lines(outputText(output)))
	}
	if cut := len(lines) - outputHeadLines - outputTailLines; cut > 1 {
		lines = slices.Replace(lines, outputHeadLines, outputHeadLines+cut, fmt.Sprintf("[%d lines left out]", cut))
	}
	var summary strings.Builder
	for _, line := range lines {
		line = strings.TrimRight(terminalColour().ReplaceAllString(line, ""), "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar redraws its line
		if short := fmt.Sprintf("%.*s", outputLineWidth, line); len(short) < len(line) {
			line = short + " [line cut]"
		}
		summary.WriteString(line + "\n")
	}
	return summary.String()
}

func outputText(output gjson.Result) string {
	switch output.Get("output_type").Str {
	case "stream":
		return joined(output.Get("text"))
	case "error":
		var lines []string
		for _, frame := range elements(output.Get("traceback")) {
			lines = append(lines, frame.Str)
		}
		return output.Get("ename").Str + ": " + output.Get("evalue").Str + "\n" + strings.Join(lines, "\n")
	}
	// The data is one value in several media types. Pictures are only named.
	var plain, pictures, others string
	output.Get("data").ForEach(func(mediaType, value gjson.Result) bool {
		label := fmt.Sprintf("[%s, %s]\n", mediaType.Str, kilobytes(len(value.Raw)))
		switch {
		case mediaType.Str == "text/markdown", mediaType.Str == "text/plain" && plain == "":
			plain = joined(value)
		case strings.HasPrefix(mediaType.Str, "image/"):
			pictures += label
		default:
			others += label
		}
		return true
	})
	if plain == "" {
		return pictures + others
	}
	return pictures + plain
}

func kilobytes(size int) string { return fmt.Sprintf("%d KB", (size+1023)>>10) }
