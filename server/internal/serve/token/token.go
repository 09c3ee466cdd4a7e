// Package token makes, checks and revokes tokens. Package api says what they allow.
// A token's secret is stored only as a hash.
package token

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// NewSecret returns a secret for a token. The prefix lets scanners find a leaked one.
func NewSecret() string { return "suil_" + strings.ToLower(rand.Text()) }

// hash needs no salt or key stretching, since a secret is 130 random bits.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

var namePattern = regexp.MustCompile(`^(pipeline:|event:)?[A-Za-z0-9][A-Za-z0-9._@/-]{0,99}$`)

const serverStart = "event:server-start"

// serverActors are the names under which the server records its own work.
var serverActors = []string{"event:reload", "event:reset-admin", "event:revision", serverStart, "event:site-folder"}

// Tx is the part of a transaction that changing a token needs.
type Tx interface {
	store.TokenTx
	store.AuditTx
	store.PolicyReader
}

// Create stores a token with the given secret, on behalf of an actor.
func Create(tx Tx, actor string, req *suilv1.CreateTokenRequest, secret string) (*suilv1.Token, error) {
	if err := validate(req); err != nil {
		return nil, err
	}
	if err := checkScope(tx, req.GetEnvironments()); err != nil {
		return nil, err
	}
	name, now := req.GetName(), time.Now()
	token := &suilv1.Token{Name: name, Role: req.GetRole(), Actor: actorOf(name), CreatedAt: timestamppb.New(now), CreatedBy: actor}
	token.Environments = slices.Compact(slices.Sorted(slices.Values(req.GetEnvironments())))
	switch earlier, err := store.Optional(tx.Token(name)); {
	case err != nil:
		return nil, err
	case earlier != nil && checkActive(earlier.GetInfo(), now) == nil:
		return nil, fault.Exists.Errorf("there is already a token %q", name).Hint("revoke it first, or choose another name")
	case earlier != nil:
		if earlier.GetInfo().GetSuspended() { // Without its name it could never be reinstated.
			if err := revoke(tx, actor, earlier); err != nil {
				return nil, err
			}
		}
		token.Actor, token.Person = store.NextActor(earlier.GetInfo().GetActor()), earlier.GetInfo().GetPerson()
	}
	if req.GetPerson() != "" {
		var err error
		if token.Person, err = findPerson(tx, req); err != nil {
			return nil, err
		}
	}
	if req.GetLifetime() != nil {
		token.ExpiresAt = timestamppb.New(now.Add(req.GetLifetime().AsDuration()))
	}
	return token, errors.Join(
		tx.PutToken(&storev1.Token{Info: token, Hash: hash(secret)}),
		store.AuditDetail(tx, actor, suilv1.AuditAction_AUDIT_ACTION_TOKEN_CREATED, auditSubject(token), Rights(token)),
	)
}

// findPerson returns the person behind the token that a request names as its holder's. An unknown
// name is refused, since a typo would make a second person, who could approve the first one's plans.
func findPerson(r store.TokenReader, req *suilv1.CreateTokenRequest) (string, error) {
	name := req.GetPerson()
	if name == req.GetName() {
		return name, nil
	}
	other, err := r.Token(name)
	if !errors.Is(err, store.ErrNotFound) {
		return cmp.Or(other.GetInfo().GetPerson(), name), err
	}
	return "", fault.NotFound.Errorf("there is no token %q, so it names no person", name).
		Hint("give the name of another token of theirs, as in `suilctl token list`; their first token needs no --person")
}

// actorOf returns the actor of the first token with a name.
func actorOf(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return "user:" + name
}

// Person returns what is the same for all of one person's tokens, such as "user:ann".
func Person(token *suilv1.Token) string {
	return actorOf(cmp.Or(token.GetPerson(), token.GetName()))
}

// Rights returns a token's role and scope in words, such as "operator in staging".
func Rights(token *suilv1.Token) string {
	if scope := token.GetEnvironments(); len(scope) > 0 {
		return enumword.Of(token.GetRole()) + " in " + strings.Join(scope, ", ")
	}
	return enumword.Of(token.GetRole())
}

// auditSubject returns a token's name, with its number if the name was used before.
func auditSubject(token *suilv1.Token) string { return strings.TrimPrefix(token.GetActor(), "user:") }

func validate(req *suilv1.CreateTokenRequest) error {
	switch {
	case !namePattern.MatchString(req.GetName()):
		return fault.Invalid.Errorf("%.120q cannot name a token", req.GetName()).
			Hint("use up to 100 letters, digits and . _ @ / -, after pipeline: or event: if it is not a person's")
	case req.GetPerson() != "" && !namePattern.MatchString(req.GetPerson()):
		return fault.Invalid.Errorf("%.120q cannot name a person", req.GetPerson()).Hint("give the name of their first token, such as alice")
	case slices.Contains(serverActors, req.GetName()):
		return fault.Invalid.Errorf("the server itself acts as %s", req.GetName()).Hint("choose another name")
	case enumword.Of(req.GetRole()) == "":
		return fault.Invalid.Errorf("a token needs a role: viewer, planner, operator, publisher, admin or reporter")
	case req.GetRole() == suilv1.AccessRole_ACCESS_ROLE_REPORTER && len(req.GetEnvironments()) > 0:
		return fault.Invalid.Errorf("a reporter cannot be limited to environments, since its reports may be about any machine")
	case req.GetLifetime() != nil && req.GetLifetime().AsDuration() <= 0:
		return fault.Invalid.Errorf("a token's lifetime must be above zero")
	}
	return nil
}

// checkScope refuses an environment that the policy lacks, since the token would be of no use.
func checkScope(r store.PolicyReader, scope []string) error {
	p, err := r.Policy()
	for _, name := range scope {
		if err == nil {
			_, err = policy.Find(p, name)
		}
	}
	return err
}

// Revoke disables a token for good, on behalf of an actor. Revoking it again does nothing.
// It refuses the last admin token, unless the request forces it.
func Revoke(tx Tx, actor string, req *suilv1.RevokeTokenRequest) (*suilv1.Token, error) {
	name := req.GetName()
	record, err := find(tx, name)
	token := record.GetInfo()
	if err != nil || token.GetRevokedAt() != nil && !token.GetSuspended() {
		return token, err
	}
	if isActiveAdmin(record) && !req.GetForce() {
		if admins, err := countAdmins(tx); err != nil {
			return nil, err
		} else if admins == 1 {
			return nil, fault.Precondition.Errorf("%q is the last admin token, and without one nobody can make tokens", name).
				Hint("create another first, or pass --force; suild then makes one at its next start")
		}
	}
	return token, revoke(tx, actor, record)
}

func revoke(tx Tx, actor string, record *storev1.Token) error {
	token := record.GetInfo()
	token.RevokedAt, token.RevokedBy, token.Suspended = timestamppb.Now(), actor, false
	return errors.Join(tx.PutToken(record), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_TOKEN_REVOKED, auditSubject(token)))
}

func find(r store.TokenReader, name string) (*storev1.Token, error) {
	record, err := r.Token(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.NotFound.Errorf("there is no token %q", name)
	}
	return record, err
}

// Check returns the token that has this secret, or a sign-in with it, unless that is no longer valid.
func Check(ctx context.Context, s store.Store, secret string) (*suilv1.Token, error) {
	record, err := store.Get(ctx, s, func(r store.Reader) (*storev1.Token, error) { return check(r, secret) })
	return record.GetInfo(), err
}

func check(r store.TokenReader, secret string) (*storev1.Token, error) {
	if name, ok := signedInAs(secret); ok {
		return checkSignIn(r, name, secret)
	}
	record, err := r.TokenByHash(hash(secret))
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.Unauthenticated.Errorf("the server does not know the token")
	}
	if err := cmp.Or(err, checkActive(record.GetInfo(), time.Now())); err != nil {
		return nil, err
	}
	return record, nil
}

// active returns the tokens that have neither been revoked nor expired.
func active(r store.TokenReader) ([]*storev1.Token, error) {
	all, err := r.Tokens(store.Page[string]{Limit: math.MaxInt})
	return slices.DeleteFunc(all, func(record *storev1.Token) bool { return checkActive(record.GetInfo(), time.Now()) != nil }), err
}

func checkActive(token *suilv1.Token, now time.Time) error {
	switch {
	case token.GetSuspended():
		return fault.Unauthenticated.Errorf("the token %q is suspended, since the store was restored", token.GetName()).
			Hint("ask an admin to run `suilctl token reinstate %s`", token.GetName())
	case token.GetRevokedAt() != nil:
		return fault.Unauthenticated.Errorf("the token %q was revoked", token.GetName())
	case token.GetExpiresAt() != nil && !now.Before(token.GetExpiresAt().AsTime()):
		return fault.Unauthenticated.Errorf("the token %q has expired", token.GetName())
	}
	return nil
}
