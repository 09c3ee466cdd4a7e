package inventory

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// vaultsBeside returns the vault files among the variables that Ansible reads from a folder.
func vaultsBeside(folder string) []string {
	return slices.Concat(vaultsAt(filepath.Join(folder, groupVars)), vaultsAt(filepath.Join(folder, hostVars)))
}

// vaultsAt returns the files at or below a path that are encrypted as a whole. What cannot be read is left
// for Ansible to refuse. Above holds the folders that lead here, since links may form a loop.
func vaultsAt(path string, above ...fs.FileInfo) (vaults []string) {
	info, err := os.Stat(path)
	switch {
	case err != nil, slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return nil
	case info.Mode().IsRegular() && info.Size() > 0 && isVault(path):
		return []string{path}
	case !info.IsDir():
		return nil
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); !isIgnored(name) {
			vaults = append(vaults, vaultsAt(filepath.Join(path, name), append(above, info)...)...)
		}
	}
	return vaults
}

// isIgnored reports whether Ansible passes over a file of this name in a folder.
func isIgnored(name string) bool { return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") }

func isVault(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(vaultHeader))
	_, err = io.ReadFull(f, start)
	return err == nil && string(start) == vaultHeader
}

// mirror makes a folder that is like another, except that the vaults are empty. It holds links to the rest.
func mirror(from, to string, vaults []string) error {
	entries, err := os.ReadDir(from)
	if err = errors.Join(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		original, copied := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case slices.Contains(vaults, original):
			err = os.WriteFile(copied, nil, 0o600)
		case slices.ContainsFunc(vaults, func(vault string) bool { return strings.HasPrefix(vault, original+string(filepath.Separator)) }):
			err = mirror(original, copied, vaults)
		default:
			err = os.Symlink(original, copied)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
