package console

func liveScreen(r *request) (response, error) { return noSuchPage(r) }
