package compile_test

import (
	"strings"
	"testing"
)

func TestAFileThatTheNodeWouldIgnoreOrMisreadWarns(t *testing.T) {
	for line, want := range map[string]string{
		`file("/usr/local/bin/a", source = "dos.sh", mode = "0755")`:                 "its lines end in CRLF",
		`file("/usr/local/bin/a", content = "\ufeff#!/bin/sh\n", mode = "0755")`:     "byte order mark",
		`file("/etc/cron.d/a", content = "@daily root true\r\n")`:                    "its lines end in CRLF",
		`file("/etc/cron.d/a", content = "@daily root true")`:                        "has no newline",
		`file("/etc/cron.daily/a.sh", content = "#!/bin/sh\n")`:                      "cron ignores a file whose name",
		`file("/etc/sudoers.d/a.conf", content = "")`:                                "sudo ignores",
		`file("/etc/cron.d/a-b_c", content = "@daily root true\n")`:                  "",
		`file("/etc/cron.d/a", content = "")`:                                        "",
		`file("/etc/cron.d/.placeholder", content = "# kept")`:                       "",
		`file("/etc/cron.d/a.old", state = "absent")`:                                "",
		`file("/srv/for-windows.bat", content = "echo\r\n")`:                         "",
		`file("/usr/local/bin/a", content = "#!/bin/sh\necho 'a\r'", mode = "0755")`: "",
		`file("/etc/cron.d/a", content = "@daily root true\n# end")`:                 "",
		`file("/srv/a.ps1", content = "\ufeff#!/bin/pwsh\r\n")`:                      "",
	} {
		site := oneModule().with(files{"modules/m/main.star": program(line), "modules/m/files/dos.sh": "#!/bin/sh\r\ntrue\r\n"})
		if got := text(must(site.compile(t)).Warnings); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
