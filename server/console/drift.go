package console

func driftScreen(r *request) (response, error) { return noSuchPage(r) }
