package kind

import (
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// tmpfsDefaults are the values that the kernel does not show.
const tmpfsDefaults = "mode=1777,uid=0,gid=0,huge=never"

// mountValues are the options with a value that the kernel shows as it was given, apart from its spelling.
var mountValues = []struct {
	name string
	same func(want, have string) bool
}{
	{"size", sameSize}, {"nr_inodes", sameCount},
	{"uid", sameCount}, {"gid", sameCount}, {"subvolid", sameCount}, {"timeo", sameCount}, {"retrans", sameCount},
	{"mode", sameMode}, {"file_mode", sameMode}, {"dir_mode", sameMode}, {"fmask", sameMode}, {"dmask", sameMode},
	{"subvol", sameWord}, {"huge", sameWord}, {"data", sameWord}, {"errors", sameWord},
}

// value returns an option's last value, or "".
func (o mountOptions) value(name string) string {
	for _, option := range slices.Backward(o) {
		if value, ok := strings.CutPrefix(option, name+"="); ok {
			return value
		}
	}
	return ""
}

// owner returns the user and group that the options name.
func (o mountOptions) owner() Ownership {
	return Ownership{Owner: Account(o.value("uid")), Group: Account(o.value("gid"))}
}

// withNumbers gives the owner in numbers, as mount(8) does for the kernel.
func (o mountOptions) withNumbers(owner *executorv1.OwnerState) mountOptions {
	options := slices.Clone(o)
	if owner != nil && owner.Uid != nil {
		options = append(options, "uid="+formatID(owner.GetUid()))
	}
	if owner != nil && owner.Gid != nil {
		options = append(options, "gid="+formatID(owner.GetGid()))
	}
	return options
}

// What these functions cannot read, such as a size in percent, counts as the same.

// sameSize allows for the kernel rounding a size up to whole pages.
func sameSize(want, have string) bool {
	const largestPage = 64 << 10
	w, wantOK := parseCount(want)
	h, haveOK := parseCount(have)
	return !wantOK || !haveOK || w <= h && h < w+largestPage
}

func sameCount(want, have string) bool {
	w, wantOK := parseCount(want)
	h, haveOK := parseCount(have)
	return !wantOK || !haveOK || w == h
}

func sameMode(want, have string) bool {
	w, wantErr := ParseMode(want)
	h, haveErr := ParseMode(have)
	return wantErr != nil || haveErr != nil || w == h
}

func sameWord(want, have string) bool { return strings.Trim(want, "/") == strings.Trim(have, "/") }

// parseCount reads a number that may end in k, m, g or t.
func parseCount(text string) (int64, bool) {
	digits := strings.TrimRight(text, "kKmMgGtT")
	count, err := strconv.ParseInt(digits, 10, 64)
	if unit := strings.ToLower(text[len(digits):]); unit != "" {
		count <<= 10 * (1 + strings.Index("kmgt", unit))
	}
	return count, err == nil
}
