package transport

import (
	"errors"

	"suil.dev/suil/server/internal/node/transport/login"
)

// Password is a bootstrap user's password, with a record of the hosts that have refused it.
type Password = login.Password

// NewPassword returns a Password.
func NewPassword(text string) *Password { return login.NewPassword(text) }

// sudoAsksError is the refusal of a sudo that wants a password.
type sudoAsksError struct{ error }

func (e sudoAsksError) Unwrap() error { return e.error }

// WantsPassword reports whether a connection failed for want of a password, for sshd or for sudo.
func WantsPassword(err error) bool {
	return errors.Is(err, login.ErrPasswordWanted) || errors.As(err, new(sudoAsksError))
}

// choosePassword decides what sudo gets from a bootstrap user. A password that sshd has just
// taken is surely that user's, while sudo_password is likely to be ssh_user's.
func (b *bootstrap) choosePassword(sh *shell) {
	if own := b.target.password.Reveal(); own != "" && (sh.byPassword || b.target.SudoPassword == "") {
		b.target.SudoPassword, b.passwordSource = own, "the password of the bootstrap user"
	}
}
