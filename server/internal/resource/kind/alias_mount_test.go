package kind

import (
	"strings"
	"testing"
)

func TestBindMountsGiveAPathOtherNames(t *testing.T) {
	table := parseMountTable(`20 1 8:1 / / rw - ext4 /dev/sda1 rw
21 20 8:2 / /data rw - ext4 /dev/sda2 rw
22 20 8:2 /www /var/my\040site rw - ext4 /dev/sda2 rw
23 22 0:9 / /var/my\040site/cache rw - tmpfs none rw
24 20 8:1 /old /mnt rw - ext4 /dev/sda1 rw
25 24 0:8 / /mnt rw - tmpfs none rw
`)
	for path, want := range map[string]string{
		"/etc/motd":             "/etc/motd",
		"/data/www/a/b":         "/data/www/a/b, /var/my site/a/b",
		"/var/my site/a":        "/data/www/a, /var/my site/a",
		"/data/www2/a":          "/data/www2/a",
		"/data/www/cache/below": "/data/www/cache/below",
		"/old/hidden":           "/old/hidden",
	} {
		if got := strings.Join(table.names(path), ", "); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
