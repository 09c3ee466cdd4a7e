package console

func fleetScreen(r *request) (response, error) { return noSuchPage(r) }
