package compile_test

import (
	"strings"
	"testing"
)

func TestAPointerOfGitLFSIsNotTakenForItsFile(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 12345\n"
	for line, name := range map[string]string{
		`file("/a", source = "tool.bin")`:        "files/tool.bin",
		`archive("/a", source = "tool.bin")`:     "files/tool.bin",
		`file("/a", content = template("t.j2"))`: "templates/t.j2",
	} {
		_, err := oneModule(line).with(files{"modules/m/" + name: pointer}).compile(t)
		wantError(t, err, "modules/m/"+name+" is a pointer of Git LFS")
	}
	must(oneModule(`file("/a", source = "notes")`).with(files{"modules/m/files/notes": "A pointer:\n" + pointer, "modules/m/files/unused": pointer}).compile(t))
}
