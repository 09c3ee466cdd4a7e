package test

import (
	"strings"
	"testing"
)

func TestSettingsChangeOnlyTheirKeysAndArePruned(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Run(t, `mkdir /etc/app; cd /etc/app
		printf '# caf\351\r\n[main]\r\n;workers = 1\r\nport = 80 ; http\r\n' >app.ini
		printf '{\n\t"id": 12345678901234567890\n}' >app.json
		printf 'OPTS="-q"\n' >/etc/default/app`)
	const data = `
modules: [settings]
settings:
  files:
    /etc/default/app: {format: keyvalue, values: {OPTS: '$(id) "a" #b'}}
    /etc/app/app.ini: {format: ini, values: {main: {port: 80, workers: 4}, log: {level: info, keep: 7}}}
    /etc/app/app.json: {format: json, values: {log: {size: 10m, files: 3}}}
    /etc/app/new.json: {format: json, values: {a: {b: true}, c: [1]}}
`
	holds := func(path, want string) {
		t.Helper()
		if got := n.ReadFile(t, path); got != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	n.apply(t, data).Want(t, exitChanged)
	n.prints(t, `. /etc/default/app; printf %s "$OPTS"`, `$(id) "a" #b`)
	holds("/etc/app/app.ini", "# caf\xe9\r\n[main]\r\n;workers = 1\r\nworkers = 4\r\nport = 80 ; http\r\n\r\n[log]\r\nlevel = info\r\nkeep = 7\r\n")
	holds("/etc/app/app.json", "{\n\t\"id\": 12345678901234567890,\n\t\"log\": {\n\t\t\"size\": \"10m\",\n\t\t\"files\": 3\n\t}\n}")
	n.site.Suilctl(t, "original", "h1", "/etc/default/app").Want(t, 0, `OPTS="-q"`)

	// The key for which the object was made leaves first, and the object passes to the other.
	n.Run(t, `echo OPTS=later >>/etc/default/app`)
	n.apply(t, strings.Replace(data, "size: 10m, ", "", 1), "--prune").Want(t, exitChanged, "-OPTS=later", "log:size] (no longer managed)")

	n.Run(t, `sed -i 's/workers = 4/workers = 5/' /etc/app/app.ini`)
	n.apply(t, "modules: []", "--prune").Want(t, exitChanged, "the key had another value before", "it was there before Suil", "it was edited since")
	holds("/etc/app/app.ini", "# caf\xe9\r\n[main]\r\n;workers = 1\r\nworkers = 5\r\nport = 80 ; http\r\n")
	holds("/etc/app/app.json", "{\n\t\"id\": 12345678901234567890\n}")
	n.prints(t, `ls /etc/app`, "app.ini app.json")
}
