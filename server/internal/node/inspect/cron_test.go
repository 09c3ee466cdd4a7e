package inspect

import "testing"

func TestJobsWithVariablesOrCredentialsAreRecognised(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{
		"PGPASSWORD=hunter2 pg_dump x":                   true,
		"cd /srv;key=x ./run":                            true,
		"sh -c 'A=b run'":                                true,
		"pg_dump postgres://app:hunter2@db/x":            true,
		"backup --password=hunter2":                      true,
		"backup --api-key hunter2":                       true,
		"/usr/bin/mysqldump -u app -phunter2 x":          true,
		"mariadb-dump -p'hunter 2' x":                    true,
		`curl -H "Authorization: Basic aGk" localhost`:   true,
		"curl -su app:hunter2 localhost":                 true,
		"curl 'http://localhost/?a=1&token=hunter2'":     true,
		"sshpass -p hunter2 ssh h":                       true,
		"mkdir -p /srv/x && rsync -a --delete a@h:/b /c": false,
		"mysqldump --defaults-file=/root/.my.cnf x":      false,
		"restic --password-file=/etc/restic backup /":    false,
		"curl -fsS http://localhost:8080/ping?a=1":       false,
		"[ $(id -u) = 0 ] && cp /etc/passwd /backup":     false,
	} {
		job := "@daily " + command
		if got := inlineVariable.MatchString(job) || jobCredential.MatchString(job); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
