// Lab boots disposable Debian hosts, runs a command inside their network, and removes
// them when the command ends.
//
//	lab [-n HOSTS] [COMMAND...]
//
// The command, by default a shell, finds an ssh_config for the hosts in SUIL_SSH_CONFIG
// and an empty state folder in SUIL_STATE. With -check, lab only says whether hosts can boot.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"suil.dev/suil/test/internal/lab"
)

func main() {
	hosts := flag.Int("n", 3, "how many hosts to boot")
	check := flag.Bool("check", false, "boot nothing; fail if this machine could not")
	flag.Parse()

	err := lab.Check()
	if err == nil && !*check {
		err = run(*hosts, flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(hosts int, argv []string) (err error) {
	// Ctrl-C ends the boot. After that it is the command's to act on.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	l, err := lab.Boot(ctx, hosts, lab.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()

	if len(argv) == 0 {
		argv = []string{cmp.Or(os.Getenv("SHELL"), "sh")}
		fmt.Fprintln(os.Stderr, `The hosts are up: try "ssh -F $SUIL_SSH_CONFIG h1". Leave this shell to remove them.`)
	}
	cmd := l.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(),
		"SUIL_SSH_CONFIG="+l.SSHConfig,
		"SUIL_STATE="+filepath.Join(filepath.Dir(l.SSHConfig), "state"))
	return cmd.Run()
}
