package command

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server"
)

// maxSecretSize is far above any key or password, and stops a wrong redirection.
const maxSecretSize = 4 << 20

func (a *app) secretCommand() *cobra.Command {
	return group("secret", "Make keys, and encrypt, read and change secrets",
		a.secretKeygenCommand(), a.secretEncryptCommand(), a.secretDecryptCommand(), a.secretEditCommand(), a.secretRotateCommand())
}

func addRecipients(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArrayP("recipient", "r", nil, "encrypt to this age or SSH public `key` in place of the site's recipients; may be repeated")
}

// secrets returns the functions that encrypt and decrypt. Any recipients given replace those of the
// site and the settings.
func (a *app) secrets(ctx context.Context, recipients []string) server.Secrets {
	return server.Secrets{
		Site:            a.settings.Site,
		Key:             a.settings.AgeKey,
		KeyFile:         a.settings.AgeKeyFile,
		Recipients:      recipients,
		ExtraRecipients: a.settings.Recipients,
		Passphrase:      a.passphrase(ctx),
	}
}

func (a *app) note(notes []string) {
	for _, note := range notes {
		a.console.Notify(view.Note(note)...)
	}
}

// readSecret reads standard input or, if that is a terminal, asks without echo.
func (a *app) readSecret(ctx context.Context, prompt string, limit int64) ([]byte, error) {
	if a.console.In.Terminal {
		return a.console.Secret(ctx, prompt)
	}
	return a.console.ReadAll(ctx, limit)
}

func (a *app) secretKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [FILE]",
		Short: "Make an age key, and print its recipient",
		Long: `Make an age key, and print only its recipient, the public half. It overwrites nothing.

The key goes to FILE, else to SUIL_AGE_KEY_FILE, else to ~/.config/suil/age.key,
where suilctl finds it by itself.`,
		Example:           `suilctl secret keygen`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFiles,
		RunE: a.action(func(_ context.Context, args []string) error {
			file := cmp.Or(slices.Concat(args, filepath.SplitList(a.settings.AgeKeyFile), []string{settings.DefaultKeyFile()})...)
			if file == "" {
				return fault.Precondition.Errorf("there is no home folder for the key").Hint("name a file")
			}
			recipient, err := server.GenerateKey(file)
			if err != nil {
				return err
			}
			a.show(plain.Map(plain.Entry("file", plain.String(file)), plain.Entry("recipient", plain.String(recipient))), styled.Plain.Text(recipient))
			if a.console.Err.Terminal {
				a.console.Notify(view.Note("the key is in " + file + ": back it up, and never commit it")...)
			}
			return nil
		}),
	}
}

func (a *app) secretEncryptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encrypt",
		Short: "Encrypt standard input, and print the !ENC[...] value",
		Long: `Encrypt standard input, and print only the value to paste into a data file. On a
terminal it asks for the secret without showing it.

If the input is one line, its line ending is removed, since echo adds one, and
so is the byte order mark that an editor may add. Longer input is kept exactly.`,
		Example: `suilctl secret encrypt
suilctl secret encrypt < tls.key`,
		Args: cobra.NoArgs,
	}
	recipients := addRecipients(cmd)
	file := cmd.Flags().String("for", "", "encrypt to the recipients of this `file`, where the site's differ by path")
	raw := cmd.Flags().Bool("raw", false, "keep one-line input exactly too")
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		plaintext, err := a.readSecret(ctx, "Secret", maxSecretSize)
		if err != nil {
			return err
		}
		if line, rest, found := bytes.Cut(plaintext, []byte("\n")); len(rest) == 0 && !*raw {
			if plaintext = bytes.TrimPrefix(line, []byte("\ufeff")); found {
				plaintext = bytes.TrimSuffix(plaintext, []byte("\r"))
			}
		}
		if len(plaintext) == 0 {
			return fault.Invalid.Errorf("nothing to encrypt: the input is empty")
		}
		value, err := a.secrets(ctx, *recipients).Encrypt(plaintext, *file)
		if err != nil {
			return err
		}
		a.show(plain.Map(plain.Entry("value", plain.String(value))), styled.Plain.Text(value))
		return nil
	})
	return cmd
}

func (a *app) secretDecryptCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "decrypt [VALUE]",
		Short:   "Print the plaintext of a secret",
		Long:    "Print the plaintext of a secret, given as an argument or on standard input.",
		Example: `suilctl secret decrypt '!ENC[YWdlLWVuY3J5cHRpb24...]'`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			value := []byte(strings.Join(args, ""))
			if len(args) == 0 {
				if value, err = a.console.ReadAll(ctx, 2*maxSecretSize); err != nil {
					return err
				}
			}
			plaintext, err := a.secrets(ctx, nil).Decrypt(string(value))
			if err != nil {
				return err
			}
			a.showContent(plain.Map(plain.Entry("plaintext", plain.Bytes(plaintext))), plaintext)
			return nil
		}),
	}
}

func (a *app) secretEditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit FILE",
		Short: "Edit a data file with its secrets in the clear",
		Long: `Open a data file in $VISUAL or $EDITOR with each secret written !DEC "plaintext",
and encrypt every such value afterwards. Comments and layout stay as they are.`,
		Example:           `suilctl secret edit data/roles/db.yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles,
	}
	recipients := addRecipients(cmd)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		changed, err := a.secrets(ctx, *recipients).Edit(args[0], func(path string) error { return a.edit(ctx, path) })
		if err != nil {
			return err
		}
		line := styled.Plain.Textf("%s is unchanged.", args[0])
		if changed {
			line = styled.Plain.Textf("Saved %s.", args[0])
		}
		a.show(plain.Map(plain.Entry("file", plain.String(args[0])), plain.Entry("changed", plain.Bool(changed))), line)
		if changed {
			a.note(a.secrets(ctx, *recipients).Advice(args[0]))
		}
		return nil
	})
	return cmd
}

// edit runs the user's editor, which may be a command with arguments, on a file.
func (a *app) edit(ctx context.Context, path string) error {
	// Ctrl-C is left to the editor while it runs. If suilctl died of it, the plaintext would stay on disk.
	a.signals.editing.Store(true)
	defer a.signals.editing.Store(false)

	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", editor+` "$1"`, "sh", path)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopGrace/3
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.console.In.File, a.console.Out.File, a.console.Err.File
	if err := cmd.Run(); err != nil {
		return fault.Precondition.Errorf("the editor %q: %w", editor, err)
	}
	return nil
}

func (a *app) secretRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate [FILE...]",
		Short: "Encrypt secrets again, to the current recipients",
		Long: `Encrypt secrets again, to the current recipients: by default, all of the site's.
A secret that was encrypted with --recipient keeps its own recipients.
Comments and layout stay as they are.`,
		Example:           `suilctl secret rotate`,
		ValidArgsFunction: completeFiles,
	}
	recipients := addRecipients(cmd)
	reset := cmd.Flags().Bool("reset-recipients", false, "give the site's recipients even to secrets that have their own")
	cmd.MarkFlagsMutuallyExclusive("recipient", "reset-recipients")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		secrets := a.secrets(ctx, *recipients)
		secrets.ResetRecipients = *reset
		rotation, err := secrets.Rotate(args...)
		if err != nil {
			return err
		}
		counts := rotation.Secrets
		files := slices.Sorted(maps.Keys(counts))
		var lines []styled.Line
		for _, file := range files {
			lines = append(lines, styled.Plain.Textf("%s: %s", file, phrase.Count(counts[file], "secret")))
		}
		a.show(plain.List(files, func(file string) *suilv1.Value {
			return plain.Map(plain.Entry("file", plain.String(file)), plain.Entry("secrets", plain.Int(int64(counts[file]))))
		}), append(lines, styled.Bold.Textf("Rotated %s.", phrase.Count(len(files), "file")))...)
		a.note(rotation.Notes)
		return nil
	})
	return cmd
}
