package console

import "errors"

func runScreen(r *request) (response, error) { return noSuchPage(r) }

func askCancel(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func cancelRun(*request) (redirect, error) { return "", errors.ErrUnsupported }
