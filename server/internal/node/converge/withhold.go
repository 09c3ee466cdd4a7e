package converge

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// withheld takes the place of text that may quote a secret.
const withheld = "(withheld: it may quote a secret; --show-sensitive shows it to an admin)"

// fixedClause matches the parts of an error that can quote nothing.
var fixedClause = regexp.MustCompile(`^(` + strings.Join([]string{
	`exit status \d+`,
	`(timed out|still failing) after [\d.hms]+`,
	`(apt-get|dpkg|dnf|systemctl|useradd|usermod|nft) exited with status \d+`,
	`validate refused the new content, so nothing was changed`,
	`validate_set refused the change(, so everything in the set was restored)?`,
	`still differs after the changes`,
	`(the certificate|certificate \d+ of the file) (ends|ended|starts) on [\d-]+ [\d:]+ UTC(, which is within [\d.dhms]+)?`,
}, "|") + `)$`)

// withheldMessage returns as much of the start of an error as is known to quote nothing.
func withheldMessage(message string) string {
	clauses := strings.Split(message, ": ")
	if i := slices.IndexFunc(clauses, func(clause string) bool { return !fixedClause.MatchString(clause) }); i >= 0 {
		clauses = append(clauses[:i], withheld)
	}
	return strings.Join(clauses, ": ")
}

// withholdingError is an error that leaves out what a program on the node said.
type withholdingError struct {
	error
	said string
}

func (e withholdingError) Error() string { return e.error.Error() + ": " + withheld }

func (e withholdingError) Unwrap() error { return e.error }

// quote adds to an error what a program said of these changes, or withholds that if they hold a secret.
func (cs changes) quote(err error, said string) error {
	if slices.ContainsFunc(cs.members(), func(res *resource) bool { return res.holdsSecret }) {
		return withholdingError{err, said}
	}
	return fmt.Errorf("%w: %s", err, said)
}

// revert ends a resource as undone. Whatever the reason withholds is kept, to be sealed.
func (res *resource) revert(why error) {
	res.set(reverted, "undone: "+why.Error())
	if hidden, ok := errors.AsType[withholdingError](why); ok {
		res.unabridged = strings.Replace(res.message, withheld, hidden.said, 1)
	}
}

// message returns what may be shown of a resource's message.
func (r *reporter) message(res *resource) string {
	if res.is(failed) && !res.ownWords && r.sensitive.concerns(res) {
		return withheldMessage(res.message)
	}
	return res.message
}

// notes returns what may be shown of a resource's notes.
func (r *reporter) notes(res *resource) []string {
	if len(res.notes) > 0 && r.sensitive.concerns(res) {
		return []string{withheld}
	}
	return slices.Clone(res.notes)
}

// seal returns the parts of a resource's result that are withheld, sealed, or nil if there are none.
func (r *reporter) seal(res *resource) []byte {
	whole := &suilv1.ResourceResult{Message: res.unabridged}
	if slices.ContainsFunc(res.changes, r.sensitive.hider(res)) {
		for _, c := range res.changes {
			whole.Changes = append(whole.Changes, proto.CloneOf(c))
		}
	}
	if r.message(res) != res.message {
		whole.Message = res.message
	}
	if !slices.Equal(r.notes(res), res.notes) {
		whole.Notes = slices.Clone(res.notes)
	}
	new(reporter).redact(whole.ProtoReflect()) // Without a scrubber, that only makes it valid and short.
	if res.output != nil {
		whole.Output = validText(res.output.hidden)
	}
	if proto.Size(whole) == 0 {
		return nil
	}
	plaintext, err := proto.Marshal(whole)
	if err == nil && !bytes.Equal(plaintext, res.sealing.plaintext) {
		res.sealing.plaintext = plaintext
		res.sealing.sealed, err = r.sensitive.key.Seal(plaintext)
	}
	if err != nil {
		res.sealing = sealing{}
		r.warn(res.id.String() + ": what is withheld could not be kept: " + err.Error())
	}
	return res.sealing.sealed
}

// sealing is what was last sealed for a resource. Its event and the report mostly
// withhold the same, and sealing costs more than all else that is done for a small file.
type sealing struct{ plaintext, sealed []byte }
