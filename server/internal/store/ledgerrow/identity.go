package ledgerrow

import (
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// DefaultAccount is the account of a server that is given none.
const DefaultAccount = "default"

// AccountID returns the UUID of an account, which is given by name or as a UUID.
func AccountID(account string) uuid.UUID {
	if id, err := uuid.Parse(account); err == nil {
		return id
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("suil:account:"+account))
}

// MachineID returns the UUID of an account's machine. It depends only on the name,
// so every tool's rows about one machine have the same id.
func MachineID(account uuid.UUID, name string) string {
	return uuid.NewSHA1(account, []byte(name)).String()
}

// NewID returns a UUIDv7. Those of one process sort in the order they were made.
func NewID() string {
	// It fails only if crypto/rand does, which ends the process by itself.
	return uuid.Must(uuid.NewV7()).String()
}

// IDBound returns text that sorts after the ids made before a time, and before all others.
func IDBound(at time.Time) string {
	digits := fmt.Sprintf("%012x", max(0, at.UnixMilli()))
	return digits[:8] + "-" + digits[8:]
}

// maxActorName is checked outside actorPattern, because {1,200} would take 8 MB to compile.
const maxActorName = 200

var actorPattern = regexp.MustCompile(`^(user|schedule|event|pipeline):([^\pC\pZ]+)$`)

// ValidateActor checks the form of a typed actor, such as "user:alice".
func ValidateActor(actor string) error {
	if parts := actorPattern.FindStringSubmatch(actor); parts == nil || utf8.RuneCountInString(parts[2]) > maxActorName {
		return fmt.Errorf("actor %q is not user:, schedule:, event: or pipeline: followed by a name without spaces", actor)
	}
	return nil
}
