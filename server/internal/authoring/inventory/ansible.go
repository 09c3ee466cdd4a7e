package inventory

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"suil.dev/suil/internal/fault"
)

const program = "ansible-inventory"

// ansible runs ansible-inventory on one inventory.
type ansible struct {
	// inventory is an absolute path, and current the current folder, whose variables Ansible reads too.
	inventory, current string
	// vaults holds the files of both that are encrypted as a whole.
	vaults []string
	// scratch is a temporary folder. It never holds a secret.
	scratch string
}

func newAnsible(inventory string, isFolder bool) (a *ansible, err error) {
	a = &ansible{inventory: inventory, vaults: vaultsAt(inventory)}
	if a.current, err = os.Getwd(); err != nil {
		return nil, err
	}
	if !isFolder {
		a.vaults = append(a.vaults, vaultsBeside(filepath.Dir(inventory))...)
	}
	a.vaults = slices.Compact(slices.Sorted(slices.Values(append(a.vaults, vaultsBeside(a.current)...))))
	if a.scratch, err = os.MkdirTemp("", "suil-inventory-"); err != nil {
		return nil, err
	}
	err = os.WriteFile(a.uselessPassword(), []byte(rand.Text()), 0o600)
	if len(a.vaults) > 0 {
		err = cmp.Or(err, mirror(filepath.Dir(inventory), a.parentMirror(), a.vaults), mirror(a.current, a.currentMirror(), a.vaults))
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *ansible) close()                  { _ = os.RemoveAll(a.scratch) }
func (a *ansible) uselessPassword() string { return filepath.Join(a.scratch, "password") }
func (a *ansible) parentMirror() string    { return filepath.Join(a.scratch, "parent") }
func (a *ansible) currentMirror() string   { return filepath.Join(a.scratch, "current") }

// environment returns that of this process, without Suil's settings, since some are credentials.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SUIL_") })
}

// settings overrides those of ansible.cfg.
func (a *ansible) settings() []string {
	return []string{
		// A password can only be replaced, so these name one that opens nothing.
		"ANSIBLE_VAULT_PASSWORD_FILE=" + a.uselessPassword(), "ANSIBLE_VAULT_IDENTITY_LIST=" + a.uselessPassword(),
		"ANSIBLE_ASK_VAULT_PASS=false", "ANSIBLE_VAULT_ID_MATCH=",
		// By default, a source that does not parse counts as empty.
		"ANSIBLE_INVENTORY_UNPARSED_FAILED=true", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true",
		// The log and the cache would get what is printed.
		"ANSIBLE_LOG_PATH=" + os.DevNull, "ANSIBLE_INVENTORY_CACHE=false",
		"ANSIBLE_INVENTORY_EXPORT=false", "ANSIBLE_VERBOSITY=0", "ANSIBLE_DEBUG=false", "ANSIBLE_FORCE_COLOR=false",
	}
}

// listWithoutVaults lists the inventory as if its vault files were empty. Ansible has no password.
func (a *ansible) listWithoutVaults(ctx context.Context, args ...string) (_ *listing, warnings []string, _ error) {
	if len(a.vaults) == 0 {
		return a.list(ctx, append(args, "--inventory", a.inventory))
	}
	return a.list(ctx, append(args, "--inventory", filepath.Join(a.parentMirror(), filepath.Base(a.inventory)), "--playbook-dir", a.currentMirror()))
}

// listWith lists the whole inventory. The values of its vault files are in the clear.
func (a *ansible) listWith(ctx context.Context, passwordFiles []string) (*listing, error) {
	args := []string{"--inventory", a.inventory}
	for _, file := range passwordFiles {
		args = append(args, "--vault-password-file="+file)
	}
	l, _, err := a.list(ctx, args)
	return l, err
}

func (a *ansible) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, append([]string{"--list"}, args...)...)
	cmd.Env, cmd.WaitDelay = append(environment(), a.settings()...), time.Second
	return cmd
}

// printsEmptyGroups reports whether this version of Ansible is seen to have such groups in its YAML.
func (a *ansible) printsEmptyGroups(ctx context.Context) bool {
	sample := filepath.Join(a.scratch, "sample")
	if os.WriteFile(sample, []byte("[group]\nhost\n"), 0o600) != nil {
		return false
	}
	out, _ := a.command(ctx, "--yaml", "--inventory", sample, "--playbook-dir", a.scratch).Output()
	return bytes.Contains(out, []byte(groupUngrouped+": {}"))
}

// list returns a listing, and the warnings that came with it.
func (a *ansible) list(ctx context.Context, args []string) (_ *listing, warnings []string, _ error) {
	var stderr bytes.Buffer
	cmd := a.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	said := messages(strings.NewReplacer(a.parentMirror(), filepath.Dir(a.inventory), a.currentMirror(), a.current).Replace(stderr.String()))
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, nil, fault.Precondition.Errorf("%s is not installed", program).
			Hint("install ansible-core, or import the saved output of `%s --list`", program)
	case err != nil:
		return nil, nil, fault.Invalid.Errorf("%s cannot read %s:\n  %s", program, a.inventory, cmp.Or(strings.Join(said, "\n  "), err.Error()))
	}
	l, err := parseListing(out)
	if err != nil {
		return nil, nil, fmt.Errorf("the output of %s: %w", program, err)
	}
	return l, said, nil
}

var messageStart = regexp.MustCompile(`(?m)^(\[[A-Z ]+\]:|ERROR!)`)

// messages splits what Ansible says into its messages, each on one line.
func messages(stderr string) (all []string) {
	for _, message := range messageStart.Split(stderr, -1) {
		if words := strings.Fields(message); len(words) > 0 {
			all = append(all, strings.TrimPrefix(strings.Join(words, " "), "* "))
		}
	}
	return all
}
