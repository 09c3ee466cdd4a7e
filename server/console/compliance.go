package console

func complianceScreen(r *request) (response, error) { return noSuchPage(r) }
