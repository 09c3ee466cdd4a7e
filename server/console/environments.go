package console

func environmentsScreen(r *request) (response, error) { return noSuchPage(r) }
