package input

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// FlagError replaces the text of package strconv in a flag's error with what the flag accepts.
// It returns any other error as it is.
func FlagError(err error) error {
	number, ok := errors.AsType[*strconv.NumError](err)
	invalid, isFlag := errors.AsType[*pflag.InvalidValueError](err)
	if !ok || !isFlag {
		return err
	}
	cause := "it must be a whole number"
	switch {
	case invalid.GetFlag().Value.Type() == "bool":
		cause = "it must be true or false"
	case errors.Is(number, strconv.ErrRange):
		cause = "it is out of range"
	}
	return errors.New(strings.TrimSuffix(err.Error(), number.Error()) + cause)
}
