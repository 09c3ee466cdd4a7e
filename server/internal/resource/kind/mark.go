package kind

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// markPrefix starts the comment that tells a later run that Suil wrote a file's keys.
const markPrefix = "# Suil manages these keys, and removes any other."

// siteInMark comes between the rest of a mark and the id of its site.
const siteInMark = `". Site `

// markOf names the file, so that a copy in another home does not pass for Suil's,
// and the site, so that no other site takes the keys back.
func markOf(site, module, path string) string {
	mark := fmt.Sprintf("%s Module %s, file %q.", markPrefix, module, path)
	if site != "" {
		mark += " Site " + site
	}
	return mark
}

func isMark(line string) bool { return strings.HasPrefix(line, markPrefix) }

// isCopied reports whether a mark names another file than the one that it is in.
func isCopied(mark, file string) bool {
	_, named, found := strings.Cut(mark, ", file ")
	return found && !strings.HasPrefix(named, strconv.Quote(file))
}

// siteOf returns the id of the site that wrote a mark, or "" if that had none.
func siteOf(mark string) string {
	if at := strings.LastIndex(mark, siteInMark); at >= 0 {
		return bare(mark[at+len(siteInMark):])
	}
	return ""
}

// MarksProbe asks a node for the marks that Abandoned reads.
func MarksProbe() *executorv1.Probe {
	probe := &executorv1.MarksProbe{Path: authorizedKeysFile, Prefix: markPrefix}
	return &executorv1.Probe{Kind: &executorv1.Probe_Marks{Marks: probe}}
}

// Abandoned returns the keys that, by the node's own marks, this site once owned and nothing declares
// now. It never returns those that Suil logs in with. A site with no id cannot tell its marks from
// those of another such site, so it counts only the marks of the modules that it runs.
func Abandoned(marks *executorv1.MarksState, running []string, scope *Scope, logins []string) (all []*Applied) {
	spared := func(user string) bool {
		return slices.Contains(logins, user) || scope.Declares(ID{"authorized_keys", user})
	}
	for _, file := range marks.GetFiles() {
		path, users, mark := string(file.GetPath()), file.GetUsers(), string(file.GetMark())
		module, _, _ := strings.Cut(strings.TrimPrefix(mark, markPrefix+" Module "), ", file ")
		ours := mark == markOf(scope.Site, module, path) && (scope.Site != "" || slices.Contains(running, module))
		if ours && strings.HasSuffix(path, "/"+authorizedKeysFile) && len(users) > 0 && !scope.needs(path) && !slices.ContainsFunc(users, spared) {
			all = append(all, MarkedKeys(users[0], module))
		}
	}
	return all
}

// MarkedKeys returns the record of a user's keys that a module has marked as Suil's.
func MarkedKeys(user, module string) *Applied {
	return &Applied{
		Id: ID{"authorized_keys", user}.Proto(), Module: module,
		Traces: []*Trace{{Kind: traceMarkedKeys, Name: user, Origin: created}},
	}
}
