package kind

import "fmt"

// checkNumber returns an error if the account self cannot have a number, which is a "uid" or a "gid".
// The holder is the account that has it on the node, if any.
func checkNumber(self ID, sort string, number int64, holder string, scope *Scope) error {
	if holder != "" && holder != self.Name {
		err := missing("%s %d is taken by the %s %s: choose another, or first renumber or remove %s", sort, number, self.Kind, holder, holder)
		// A user's own group goes with it.
		return mendedBy(err, changeTo(ID{self.Kind, holder}, ID{"user", holder}), changesAccountFiles)
	}
	for _, earlier := range scope.OfKind(self.Kind) {
		if earlier.ID == self {
			break
		}
		if declared := numberOf(earlier.Resource); declared != nil && *declared == number && !isAbsent(earlier.Resource) {
			return mendedBy(fmt.Errorf("%s %d is also declared for %s: choose another", sort, number, earlier.ID))
		}
	}
	return nil
}

func numberOf(r Resource) *int64 {
	switch r := r.(type) {
	case *User:
		return r.UID
	case *Group:
		return r.GID
	}
	return nil
}

// decimal returns a number as a probe takes it, or "" if it is not managed.
func decimal(number *int64) string {
	if number == nil {
		return ""
	}
	return formatID(*number)
}
