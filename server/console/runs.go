package console

func runsScreen(r *request) (response, error) { return noSuchPage(r) }
