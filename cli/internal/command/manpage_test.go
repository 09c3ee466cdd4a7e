package command

import (
	"cmp"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/manpage"
)

//go:generate go test -run IsCurrent -update

func TestTheManPageIsCurrent(t *testing.T) {
	root := new(app).root()
	page := manpage.New("suilctl", 1, strings.ToLower(root.Short[:1])+root.Short[1:])
	page.Section("Synopsis")
	page.Text("suilctl [COMMAND] [ARGUMENTS] [FLAGS]")
	page.Section("Description")
	page.Text(root.Long + "\n\n" + targetsHelp + "\n\n" + root.Example)
	page.Section("Global flags")
	page.Flags(root.PersistentFlags())

	for _, section := range root.Groups() {
		page.Section("Commands: " + section.ID)
		for _, cmd := range leaves(root, section) {
			page.Subsection(cmd.Parent().CommandPath() + " " + cmd.Use)
			page.Text(strings.TrimSuffix(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n"+targetsHelp) + "\n\n" + cmd.Example)
			page.Flags(cmd.LocalFlags())
		}
	}

	page.Section("Environment")
	page.Text("Each global flag is also a variable, in the environment or the site's .env: --ssh-config is SUIL_SSH_CONFIG.\n" +
		"SUIL_AGE_KEY, SUIL_AGE_RECIPIENT, SUIL_SSH_PASSWORD and SUIL_SUDO_PASSWORD have no flag.")
	page.Section("Exit status")
	page.Text("0 for success and 1 for anything else, unless --detailed-exitcodes is given.")
	page.Section("See also")
	page.Text("suild(8), and the manual in share/doc/suilctl under /usr or the prefix of the installation. It starts at README.md.")
	page.Check(t, *update)
}
