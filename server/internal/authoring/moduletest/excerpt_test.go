package moduletest

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFailureShowsTheLinesThatMatter(t *testing.T) {
	var lines []string
	for i := range 500 {
		lines = append(lines, fmt.Sprint("# ", i+1))
	}
	lines[299] = "listen 80;"
	text := strings.Join(lines, "\n") + "\n"
	const excerpt = "\n    298 | # 298\n    299 | # 299\n  > 300 | listen 80;\n    301 | # 301\n    302 | # 302"
	for got, want := range map[string]string{
		missing("listen 8080;", text):                    `lacks "listen 8080;"; the nearest is line 300:` + excerpt,
		missing("# 1\nlisten 8080;", text):               `lacks "# 1\nlisten 8080;"; the nearest is line 300:` + excerpt,
		missing("zzz", "a\nb\n"):                         "lacks \"zzz\", and has no line like it:\n      1 | a\n      2 | b",
		unwanted("listen", text):                         `contains "listen":` + excerpt,
		unwanted("x", "x x\ny\nx\n"):                     "contains \"x\":\n  >   1 | x x\n      2 | y\n  >   3 | x",
		difference(text, text+"\n"):                      "ends with a newline, which is not expected",
		difference(text, strings.TrimSuffix(text, "\n")): "lacks the newline at its end",
		difference(strings.Replace(text, "80;", "81;", 1), text): "differs (-expected +got):\n  @@ -297,7 +297,7 @@\n" +
			"   # 297\n   # 298\n   # 299\n  -listen 81;\n  +listen 80;\n   # 301\n   # 302\n   # 303",
	} {
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	for _, long := range []string{missing("zzz", text), unwanted("#", text), unwanted("", text), difference("a", text)} {
		if n := strings.Count(long, "\n"); n > maxShown+1 {
			t.Errorf("%d lines are shown", n)
		}
	}
}
