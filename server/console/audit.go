package console

func auditScreen(r *request) (response, error) { return noSuchPage(r) }
