package kind

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Mode holds the permission, set-ID and sticky bits of a file.
type Mode uint32

const (
	allBits   Mode = 0o7777
	setIDBits Mode = 0o6000
	stickyBit Mode = 0o1000
	readBits  Mode = 0o444
	writeBits Mode = 0o222
	enterBits Mode = 0o111

	// NewFileMode and the next two are the modes of new paths. A symbolic mode starts from them.
	NewFileMode      Mode = 0o644
	newDirectoryMode Mode = 0o755
	privateMode           = 0o600

	// maxSymbolic is the length of the longest symbolic mode.
	maxSymbolic = 64
)

// ParseMode reads a mode as octal, whether written 644, 0644 or 0o644.
func ParseMode(text string) (Mode, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 12)
	if err != nil {
		return 0, fmt.Errorf("%q is not an octal mode from 0000 to 7777", text)
	}
	return Mode(n), nil
}

func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// ModeRule is a wanted mode: octal, or symbolic as chmod takes it, such as go-w.
type ModeRule struct {
	// exact counts only if there is no action.
	exact   Mode
	actions []modeAction
}

// Exactly returns the rule for an octal mode.
func Exactly(m Mode) *ModeRule { return &ModeRule{exact: m} }

// modeAction is one operator of a symbolic mode. "go-w+r" has two.
type modeAction struct {
	// who has all the bits of the classes that it acts on.
	who      Mode
	operator byte
	// operand is letters of "rwxXst", or the one class whose permissions are copied.
	operand string
}

var (
	modeClause   = regexp.MustCompile(`^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$`)
	modeOperator = regexp.MustCompile(`[-+=][^-+=]*`)
	modeClasses  = map[rune]Mode{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': allBits}
	modeLetters  = map[rune]Mode{'r': readBits, 'w': writeBits, 'x': enterBits, 's': setIDBits, 't': stickyBit}
)

// ParseModeRule reads an octal or a symbolic mode.
func ParseModeRule(text string) (ModeRule, error) {
	if !strings.ContainsAny(text, "-+=") {
		mode, err := ParseMode(text)
		return ModeRule{exact: mode}, err
	}
	if len(text) > maxSymbolic {
		return ModeRule{}, fmt.Errorf("a symbolic mode may have at most %d characters", maxSymbolic)
	}
	rule, err := parseSymbolic(text)
	if err == nil && !rule.settles() {
		err = fmt.Errorf("%q would change some modes again on every run: reorder its parts, or name the permissions", text)
	}
	return rule, err
}

func parseSymbolic(text string) (rule ModeRule, err error) {
	for clause := range strings.SplitSeq(text, ",") {
		parts := modeClause.FindStringSubmatch(clause)
		if parts == nil {
			return rule, fmt.Errorf("%q is not a symbolic mode such as go-w or u=rw,go=", text)
		}
		var who Mode
		for _, class := range parts[1] {
			who |= modeClasses[class]
		}
		if who == 0 {
			return rule, fmt.Errorf("%q would depend on a umask: start it with u, g, o or a", clause)
		}
		for _, action := range modeOperator.FindAllString(parts[2], -1) {
			rule.actions = append(rule.actions, modeAction{who: who, operator: action[0], operand: action[1:]})
		}
	}
	return rule, nil
}

// apply returns what the rule makes of a mode.
func (r *ModeRule) apply(m Mode, directory bool) Mode {
	if r.actions == nil {
		return r.exact
	}
	for _, a := range r.actions {
		switch bits := a.bits(m, directory) & a.who; {
		case a.operator == '+':
			m |= bits
		case a.operator == '-':
			m &^= bits
		case directory: // As with chmod, only "s" touches a directory's set-ID bits.
			m = m&^(a.who&^setIDBits) | bits
		default:
			m = m&^a.who | bits
		}
	}
	return m
}

// bits returns what the operand stands for in every class, given the mode so far.
func (a modeAction) bits(m Mode, directory bool) (bits Mode) {
	for _, letter := range a.operand {
		switch letter {
		case 'u':
			bits |= (m >> 6 & 7) * enterBits
		case 'g':
			bits |= (m >> 3 & 7) * enterBits
		case 'o':
			bits |= (m & 7) * enterBits
		case 'X':
			if directory || m&enterBits != 0 {
				bits |= enterBits
			}
		default:
			bits |= modeLetters[letter]
		}
	}
	return bits
}

// settles reports whether applying the rule twice is always the same as applying it once.
func (r *ModeRule) settles() bool {
	readsMode := func(a modeAction) bool { return strings.ContainsAny(a.operand, "ugoX") }
	if !slices.ContainsFunc(r.actions, readsMode) {
		return true
	}
	for m := range allBits + 1 {
		for _, directory := range []bool{false, true} {
			if once := r.apply(m, directory); r.apply(once, directory) != once {
				return false
			}
		}
	}
	return true
}

// survives reports whether r still holds after a later rule, whatever the mode was at first. Either may be nil.
func (r *ModeRule) survives(later *ModeRule, directory bool) bool {
	if r == nil || later == nil {
		return true
	}
	for m := range allBits + 1 {
		if end := later.apply(r.apply(m, directory), directory); r.apply(end, directory) != end {
			return false
		}
	}
	return true
}

// of returns the mode that a path is to have, or nil if r is nil. If what was found
// is not of the wanted type, the path will be new, and starts as fresh.
func (r *ModeRule) of(found *executorv1.PathState, want executorv1.PathType, fresh Mode) *Mode {
	if r == nil {
		return nil
	}
	if found.GetType() == want {
		fresh = Mode(found.GetMode())
	}
	return new(r.apply(fresh, want == typeDirectory))
}

// ofFile is of, for a file that may be sensitive.
func (r *ModeRule) ofFile(found *executorv1.PathState, sensitive bool) *Mode {
	if sensitive {
		return r.of(found, typeFile, privateMode)
	}
	return r.of(found, typeFile, NewFileMode)
}

// decidesReading reports whether r says if everyone may read a file. "go-w" leaves that as it is.
func (r *ModeRule) decidesReading() bool {
	const others = 0o004
	return r != nil && r.apply(allBits, false)&others == r.apply(0, false)&others
}

// withholds reports whether r takes one of some permissions from a path that has them all.
func (r *ModeRule) withholds(permissions uint32, directory bool) bool {
	return r != nil && lacks(uint32(r.apply(allBits, directory)), permissions)
}
