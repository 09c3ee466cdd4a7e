package console

import "errors"

func planScreen(r *request) (response, error) { return noSuchPage(r) }

func askApprove(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func approve(*request) (redirect, error) { return "", errors.ErrUnsupported }

func askReject(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func reject(*request) (redirect, error) { return "", errors.ErrUnsupported }

func askApply(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func apply(*request) (redirect, error) { return "", errors.ErrUnsupported }
