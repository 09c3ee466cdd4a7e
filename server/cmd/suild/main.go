// Suild is Suil's central server. It keeps the revisions of a site, plans and
// applies them on request, and records every run. See docs/guides/server.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/version"
	"suil.dev/suil/server/internal/serve/daemon"
)

func main() {
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "suild:", fault.Text(err))
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 1 && (args[0] == "version" || args[0] == "--version") {
		_, err := fmt.Println(version.Line("suild"))
		return err
	}
	config, operands, err := configure(args)
	if err != nil {
		return err
	}
	slog.SetDefault(config.Log) // The store and the module sandbox log their panics there.
	if len(operands) == 0 {
		return serve(config)
	}
	switch command, files := operands[0], operands[1:]; {
	case command == "backup" && len(files) == 1:
		return daemon.Backup(config, files[0])
	case command == "restore" && len(files) == 1:
		return reportRestore(daemon.Restore(config, files[0]))
	case command == "restore" && len(files) == 0:
		return reportRestore(daemon.MarkRestored(context.Background(), config))
	case command == "check" && len(files) == 0:
		return reportCheck(config.State, daemon.Check(config))
	case command == "check" && len(files) == 1 && isFolder(files[0]):
		config.State = files[0]
		return reportCheck(config.State, daemon.Check(config))
	case command == "check" && len(files) == 1:
		return reportCheck(files[0], daemon.CheckFile(files[0]))
	case command == "check-policy" && len(files) == 1:
		return checkPolicy(files[0])
	case command == "check-policy" && len(files) == 0 && config.Policy != "":
		return checkPolicy(config.Policy)
	case command == "check-policy" && len(files) == 0: // The service runs this to reload, with or without a policy.
		_, err := fmt.Println("there is no --policy to check")
		return err
	case command == "backup" || command == "restore" || command == "check" || command == "check-policy":
		return fmt.Errorf("%s takes one file", command)
	case command == "compact" && len(files) == 0:
		return compact(config)
	case command == "compact":
		return errors.New("compact takes --state DIR, and no file")
	case command == "migrate" && len(files) == 0 && config.Store != "":
		return daemon.Migrate(context.Background(), config)
	case command == "migrate":
		return errors.New("migrate takes --state DIR and --store URL")
	case command == "reset-admin" && len(files) == 0:
		return daemon.ResetAdmin(context.Background(), config)
	case command == "reset-key" && len(files) == 0 && config.Store != "":
		return config.ResetStoreKey(context.Background())
	case command == "reset-key":
		return errors.New("reset-key takes --state DIR and --store URL")
	default:
		return fault.Errorf("unknown command %q", command).Hint("see suild --help")
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func reportRestore(err error) error {
	if err == nil {
		_, err = fmt.Print(`The store is marked as restored: the schedule only audits each node until its next apply.
The first server to use it suspends every token, since any may have been revoked after the backup, and writes a new admin.token.
Log in with that, see "suilctl token list", and run "suilctl token reinstate NAME" for each that should work.
Its current revision and its pauses are as old as the store: push the site again before you apply, and repeat any later pause.
If the state folder lacks store.key, which no backup holds, put your copy there before you start suild.
`)
	}
	return err
}

func reportCheck(path string, err error) error {
	if err == nil {
		_, err = fmt.Printf("found no damage in %s\n", path)
	}
	return err
}

func checkPolicy(path string) error {
	err := daemon.CheckPolicy(path)
	if err == nil {
		_, err = fmt.Printf("found no mistake in %s\n", path)
	}
	return err
}

func compact(config daemon.Config) error {
	sizes, err := daemon.Compact(config)
	if err == nil {
		_, err = fmt.Printf("compacted the store in %s from %.1f MB to %.1f MB\n", config.State, float64(sizes.Before)/1e6, float64(sizes.After)/1e6)
	}
	return err
}

func serve(config daemon.Config) error {
	// Neither a hang-up nor a log that has lost its reader is a request to stop. A closing terminal
	// sends SIGHUP to suild's children too, which inherit it as ignored unless suild needs it.
	hangUps := make(chan os.Signal, 1)
	if config.Policy == "" {
		signal.Ignore(syscall.SIGHUP)
	} else {
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stop, hurry := onSignals()
	server, err := daemon.Listen(stop, config)
	if err != nil {
		return err
	}
	config.Log.Info("listening", "address", server.Addr().String(), "state", config.State, "version", version.Number())
	go func() {
		for range hangUps {
			if err := server.ReloadPolicy(hurry); err != nil {
				config.Log.Error("the policy was refused, and the last good one stays in force", "error", fault.Text(err))
			}
		}
	}()
	return server.Serve(stop, hurry)
}

// onSignals returns contexts that end at the first and the second request to
// stop. A third ends the process.
func onSignals() (first, second context.Context) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	first, endFirst := context.WithCancel(context.Background())
	second, endSecond := context.WithCancel(context.Background())
	go func() {
		<-signals
		endFirst()
		<-signals
		endSecond()
		signal.Stop(signals)
	}()
	return first, second
}
