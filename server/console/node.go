package console

import "errors"

func nodeScreen(r *request) (response, error) { return noSuchPage(r) }

func askPlanNode(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func planNode(*request) (redirect, error) { return "", errors.ErrUnsupported }

func askPause(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func pause(*request) (redirect, error) { return "", errors.ErrUnsupported }

func askUnpause(*request) (confirmation, error) { return confirmation{}, errors.ErrUnsupported }

func unpause(*request) (redirect, error) { return "", errors.ErrUnsupported }
