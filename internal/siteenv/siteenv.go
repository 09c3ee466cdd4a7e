// Package siteenv reads a site's .env, and remembers which ones the user has accepted.
//
// A .env may have come with the site, from anyone who can commit to it. So a setting that
// can start a program or send a credential elsewhere counts only once the user has accepted
// the file: that content, in that folder.
package siteenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// File is a site's .env as it was when it was read. The zero value sets nothing.
type File struct {
	Path      string
	Variables map[string]string

	sum string // of the bytes that Variables came from
}

// Read reads the .env of the site in dir. A site that has none gives a File with no variables.
func Read(dir string) (File, error) {
	path := filepath.Join(dir, ".env")
	data, err := input.ReadEnvFile(path)
	if err != nil {
		return File{}, err
	}
	variables, err := input.Env(path, data)
	return File{Path: path, Variables: variables, sum: digest(data)}, err
}

// RequireTrust returns an error, which names the variable, unless the user has accepted the file.
func (f File) RequireTrust(variable string) error {
	state := "you have not accepted it"
	if record, err := f.record(); err == nil {
		switch accepted, err := os.ReadFile(record); {
		case err == nil && string(accepted) == f.sum:
			return nil
		case err == nil:
			state = "it has changed since you accepted it"
		case !errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("check whether %s is trusted: %w", f.Path, err)
		}
	}
	return fault.Denied.Errorf("%s sets %s, but %s", f.Path, variable, state).
		Hint(`read the file, and accept it with "suilctl trust" in that site; or set %s in the environment`, variable)
}

// Trust accepts the file, in place of any earlier content.
func (f File) Trust() error {
	record, err := f.record()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(record, []byte(f.sum), 0o600)
}

// Revoke forgets that the file was accepted, if it was.
func (f File) Revoke() error {
	record, err := f.record()
	if err == nil {
		err = os.Remove(record)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// record returns the user's file that holds the accepted sum. It is named after the site's
// real folder, since the same text in another folder names other programs.
func (f File) record() (string, error) {
	site, err := filepath.Abs(filepath.Dir(f.Path))
	if err != nil {
		return "", err
	}
	if site, err = filepath.EvalSymlinks(site); err != nil {
		return "", err
	}
	dir := UserFile("trusted")
	if dir == "" {
		return "", fault.Precondition.Errorf("nowhere to record trust: neither XDG_CONFIG_HOME nor HOME is set")
	}
	return filepath.Join(dir, digest([]byte(site))), nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// UserFile returns the path of one of the user's own files, or nothing for a user with no
// home. It depends on the process's environment alone, so that no site can supply the file.
func UserFile(name string) string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "suil", name)
}
