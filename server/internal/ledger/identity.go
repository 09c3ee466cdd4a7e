package ledger

import (
	"fmt"
	"regexp"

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

// MachineID returns the UUID of an account's machine. It depends on the name
// alone, so that every tool's rows about one machine meet.
func MachineID(account uuid.UUID, name string) string {
	return uuid.NewSHA1(account, []byte(name)).String()
}

// NewID returns a UUIDv7. Those of one process sort in the order they were made.
func NewID() string {
	// It fails only if crypto/rand does, which ends the process by itself.
	return uuid.Must(uuid.NewV7()).String()
}

var actorPattern = regexp.MustCompile(`^(user|schedule|event|pipeline):[^\pC\pZ]{1,200}$`)

// ValidateActor checks the form of a typed actor, such as "user:alice".
func ValidateActor(actor string) error {
	if !actorPattern.MatchString(actor) {
		return fmt.Errorf("actor %q is not user:, schedule:, event: or pipeline: followed by a name without spaces", actor)
	}
	return nil
}
