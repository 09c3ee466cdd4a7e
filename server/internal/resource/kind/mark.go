package kind

import (
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// markPrefix starts the comment that tells a later run that Suil wrote a file's keys.
const markPrefix = "# Suil manages these keys, and removes any other."

// markOf names the file, so that a copy in another home does not pass for Suil's.
func markOf(module, path string) string {
	return fmt.Sprintf("%s Module %s, file %q.", markPrefix, module, path)
}

// MarksProbe asks a node for the marks that Abandoned reads.
func MarksProbe() *executorv1.Probe {
	probe := &executorv1.MarksProbe{Path: authorizedKeysFile, Prefix: markPrefix}
	return &executorv1.Probe{Kind: &executorv1.Probe_Marks{Marks: probe}}
}

// Abandoned returns the resources that, by the node's own marks, a module once
// owned and nothing declares now. It never returns the keys that Suil logs in with.
func Abandoned(marks *executorv1.MarksState, module string, scope *Scope, logins []string) []ID {
	spared := func(user string) bool {
		return slices.Contains(logins, user) || scope.Declares(ID{"authorized_keys", user})
	}
	var ids []ID
	for _, file := range marks.GetFiles() {
		path, users := string(file.GetPath()), file.GetUsers()
		ours := string(file.GetMark()) == markOf(module, path) && strings.HasSuffix(path, "/"+authorizedKeysFile)
		if ours && len(users) > 0 && !scope.needs(path) && !slices.ContainsFunc(users, spared) {
			ids = append(ids, ID{"authorized_keys", users[0]})
		}
	}
	return ids
}
