package command

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	webconsole "suil.dev/suil/server/console"
)

func (a *app) uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the web console on this machine",
		Long: `Serve the web console on 127.0.0.1 until Ctrl-C, and print a link that signs one
browser in. The console acts as you: with your token on a central server, and
otherwise on the site in this folder.

Without a central server, Ctrl-C also cancels the runs that the console started.`,
		Example: `suilctl ui
suilctl ui --port 7850`,
		Args: cobra.NoArgs,
	}
	port := cmd.Flags().Uint16("port", 0, "listen on this `port`, instead of any free one")
	cmd.RunE = a.connected(a.connect, func(ctx context.Context, _ []string) error { return a.serveConsole(ctx, *port) })
	return cmd
}

func (a *app) serveConsole(ctx context.Context, port uint16) error {
	// A wrong address or token is better told here than in the browser.
	if _, err := a.client.Tokens.GetCaller(ctx, &suilv1.GetCallerRequest{}); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fault.Errorf("serve the console: %w", err).Hint("leave out --port to use any free one")
	}
	announce := func(path string) {
		link := "http://" + listener.Addr().String() + path
		if a.settings.JSON {
			a.console.Data(plain.JSONLine(plain.Map(plain.Entry("url", plain.String(link)))))
		} else {
			a.console.Print(styled.Plain.Text(link))
		}
	}
	a.console.Notify(view.Note("open this link in your browser; it works once, and Ctrl-C stops the console")...)
	server := &http.Server{
		Handler:           webconsole.NewLocal(a.client.Conn, announce, nil),
		ReadHeaderTimeout: 20 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	a.signals.running.Store(a.client.Server == "") // The embedded server may have a run to wind down.
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
