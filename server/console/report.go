package console

func reportScreen(r *request) (response, error) { return noSuchPage(r) }
