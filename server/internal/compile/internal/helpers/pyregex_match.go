package helpers

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxRegexWork bounds the instructions that one call of a filter may follow.
const maxRegexWork = 100_000_000

var errRegexWork = errors.New("the pattern takes too long on this text")

// spans holds where each group starts and ends, or -1 for one that took no part.
type spans []int

func (m spans) group(s string, i int) (string, bool) {
	if m[2*i+1] < 0 {
		return "", false
	}
	return s[m[2*i]:m[2*i+1]], true
}

// candidate is a match in progress, waiting at an instruction.
type candidate struct {
	pc    uint32
	spans spans // shared, so copied before a change
}

// scanner finds a pattern's matches in a text. It never backtracks: it moves all candidates
// along together, in order of preference, and keeps only the best at each instruction.
type scanner struct {
	*pyRegex
	text      string
	anchored  bool // a match must start at the start of the text
	whole     bool // and end at its end
	position  int
	lastEmpty bool // an empty match was found at position, so the next may not be one
	work      int
	round     int
	visited   []int // the last round in which each instruction was reached
	pending   []candidate
}

func (re *pyRegex) scan(s string) *scanner {
	return &scanner{pyRegex: re, text: s, visited: make([]int, len(re.program.Inst))}
}

// next returns the next match, or nil if there is none.
func (s *scanner) next() (best spans, err error) {
	var arrived, waiting []candidate
	prefix, _ := s.program.Prefix()
	for at := s.position; ; {
		if best == nil && (at == 0 || !s.anchored) {
			if len(arrived) == 0 && !s.anchored {
				skip := strings.Index(s.text[at:], prefix)
				if skip < 0 {
					return nil, nil
				}
				at += skip
			}
			start := slices.Repeat(spans{-1}, 2*len(s.names))
			start[0] = at
			s.work += len(start)
			arrived = append(arrived, candidate{uint32(s.program.Start), start})
		}
		if len(arrived) == 0 {
			break
		}
		s.round++
		waiting = waiting[:0]
		for _, c := range arrived {
			waiting = s.follow(waiting, c, at)
		}
		if s.work > maxRegexWork {
			return nil, errRegexWork
		}
		r, width := utf8.DecodeRuneInString(s.text[at:])
		arrived = arrived[:0]
		for _, c := range waiting {
			if inst := &s.program.Inst[c.pc]; inst.Op != syntax.InstMatch {
				if width > 0 && inst.MatchRune(r) {
					arrived = append(arrived, candidate{inst.Out, c.spans})
				}
			} else if s.mayEnd(at) {
				best = s.with(c.spans, 1, at)
				break
			}
		}
		if width == 0 {
			break
		}
		at += width
	}
	if best != nil {
		s.position, s.lastEmpty = best[1], best[0] == best[1]
	}
	return best, nil
}

func (s *scanner) mayEnd(at int) bool {
	if s.whole {
		return at == len(s.text)
	}
	return at > s.position || !s.lastEmpty
}

func (s *scanner) with(m spans, i, at int) spans {
	s.work += len(m)
	m = slices.Clone(m)
	m[i] = at
	return m
}

// follow adds to waiting every instruction that reads a character or ends the match, and that
// the candidate reaches without reading one.
func (s *scanner) follow(waiting []candidate, first candidate, at int) []candidate {
	s.pending = append(s.pending[:0], first)
	for len(s.pending) > 0 && s.work <= maxRegexWork {
		c := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		if s.work++; s.visited[c.pc] == s.round {
			continue
		}
		s.visited[c.pc] = s.round
		inst := &s.program.Inst[c.pc]
		passes := true
		switch inst.Op {
		case syntax.InstNop:
		case syntax.InstFail:
			passes = false
		case syntax.InstAlt, syntax.InstAltMatch:
			s.pending = append(s.pending, candidate{inst.Arg, c.spans})
		case syntax.InstEmptyWidth:
			passes = syntax.EmptyOp(inst.Arg)&^s.context(at) == 0
		case syntax.InstCapture:
			if int(inst.Arg) < len(c.spans) {
				c.spans = s.with(c.spans, int(inst.Arg), at)
			} else { // See markDollars.
				passes = at == len(s.text) || s.text[at:] == "\n"
			}
		default:
			waiting, passes = append(waiting, c), false
		}
		if passes {
			s.pending = append(s.pending, candidate{inst.Out, c.spans})
		}
	}
	return waiting
}

// context says which assertions hold between two characters.
func (s *scanner) context(at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before, _ = utf8.DecodeLastRuneInString(s.text[:at])
	}
	if at < len(s.text) {
		after, _ = utf8.DecodeRuneInString(s.text[at:])
	}
	holds := syntax.EmptyOpContext(before, after) &^ (syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary)
	switch {
	case isWord(before) != isWord(after):
		return holds | syntax.EmptyWordBoundary
	case s.text != "":
		return holds | syntax.EmptyNoWordBoundary
	}
	return holds
}
