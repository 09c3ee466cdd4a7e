package problem

import "strings"

// longestWord bounds the work of comparing. A longer name gets no suggestion.
const longestWord = 256

// Closest returns the known word that word is most likely a typo of, or "".
func Closest(word string, known []string) string {
	if len(word) > longestWord {
		return ""
	}
	best, limit := "", min(1+len(word)/4, 3)+1
	for _, candidate := range known {
		if candidate == word || len(candidate) > len(word)+limit {
			continue
		}
		d := distance(strings.ToLower(word), strings.ToLower(candidate))
		if d >= len(word) {
			continue
		}
		if d < limit || d == limit && candidate < best {
			best, limit = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			substitute := old[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
