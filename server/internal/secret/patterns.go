package secret

import (
	"slices"
	"strings"
)

// patterns is a set of texts to look for, none of them empty. A search costs the logarithm
// of their number, so a node with many secrets pays little more for each line than one with few.
type patterns struct {
	sorted  []string
	longest int
	// starts has the bytes that a pattern starts with.
	starts [256]bool
}

func newPatterns(texts []string) *patterns {
	slices.Sort(texts)
	p := &patterns{sorted: slices.Compact(texts)}
	for _, text := range p.sorted {
		p.longest, p.starts[text[0]] = max(p.longest, len(text)), true
	}
	return p
}

// prefixOf returns the length of the longest pattern that text starts with, or 0.
func (p *patterns) prefixOf(text string) int {
	for text != "" && p.starts[text[0]] {
		i, found := slices.BinarySearch(p.sorted, text)
		if found {
			return len(text)
		}
		if i == 0 {
			break
		}
		// Any pattern that text starts with also starts the one that sorts just before text.
		before, shared := p.sorted[i-1], 0
		for shared < len(before) && before[shared] == text[shared] {
			shared++
		}
		text = text[:shared]
	}
	return 0
}

// unfinished returns where the longest suffix of text starts that more text could make a pattern of.
func (p *patterns) unfinished(text string) int {
	for start := max(0, len(text)-p.longest+1); start < len(text); start++ {
		if !p.starts[text[start]] {
			continue
		}
		i, found := slices.BinarySearch(p.sorted, text[start:])
		if found {
			i++
		}
		if i < len(p.sorted) && strings.HasPrefix(p.sorted[i], text[start:]) {
			return start
		}
	}
	return len(text)
}
