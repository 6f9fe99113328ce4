package config

import (
	"fmt"
	"slices"
	"strings"
)

// fold evens out letter case and word separators: base_url is baseURL.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func match(name string, known []string) (string, bool) {
	if slices.Contains(known, name) {
		return name, true
	}
	name = fold(name)
	if i := slices.IndexFunc(known, func(k string) bool { return fold(k) == name }); i >= 0 {
		return known[i], true
	}
	return "", false
}

// suggest words a hint at the known name nearest to a wrong one, if any is near.
func suggest(name string, known []string) string {
	const longestName = 40
	name = fold(name[:min(len(name), longestName)])
	best, least := "", len(name)/3+2
	for _, k := range known {
		d := distance(name, fold(k))
		if len(name) >= 4 && strings.Contains(fold(k), name) {
			d = min(d, 2)
		}
		if d < least {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the single-byte edits between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
