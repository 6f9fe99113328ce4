package wire

import (
	"bufio"
	"strings"
	"testing"
)

func FuzzHeader(f *testing.F) {
	f.Add("Content-Length: 2\r\n\r\n{}")
	f.Add("content-type: a/b; charset=\"UTF8\"\ncontent-length:0\n\n")
	f.Add(strings.Repeat("X: y\r\n", 2000) + "Content-Length: 2\r\n\r\n")
	f.Fuzz(func(t *testing.T, input string) {
		source := strings.NewReader(input)
		in := bufio.NewReaderSize(source, maxHeader)
		length, charset, err := readHeader(in)
		taken := len(input) - source.Len() - in.Buffered()
		if err == nil && (length < 0 || length > maxContent || charset == "" || taken > maxHeader) {
			t.Errorf("a header of %d bytes gave the length %d and the charset %q", taken, length, charset)
		}
	})
}
