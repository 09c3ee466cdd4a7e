package module

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
)

// export writes a module's files at a revision to stage/modules/NAME, and returns
// the commit. A relative URL is taken from the site's folder.
func export(ctx context.Context, siteDir string, p pin, revision, stage string) (string, error) {
	repository, err := filepath.Abs(filepath.Join(stage, "repository"))
	if err != nil {
		return "", err
	}
	if _, err := git(ctx, siteDir, "clone", "--quiet", "--bare", "--", p.Git, repository); err != nil {
		return "", err
	}
	out, err := git(ctx, repository, "--git-dir=.", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fault.NotFound.Errorf("the repository has no %q", revision)
	}
	commit, folder := string(bytes.TrimSpace(out)), strings.TrimPrefix(path.Clean("/"+p.Path), "/")
	// Line endings must not depend on who installs, or the sum would.
	archive, err := git(ctx, repository, "--git-dir=.", "-c", "core.autocrlf=false", "-c", "core.eol=lf", "archive", "--format=tar", commit+":"+folder)
	if err != nil {
		return "", fault.NotFound.Errorf("commit %.12s has no folder %q", commit, folder)
	}
	return commit, unpack(tar.NewReader(bytes.NewReader(archive)), filepath.Join(stage, "modules", p.name))
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	// Inside a Git hook these point at the site's own repository.
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}, name)
	})
	// Some transports, such as ext::, run a program that the URL names.
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fault.Precondition.Errorf("git: %s", cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error()))
	}
	return out, err
}

func unpack(archive *tar.Reader, dir string) error {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name):
			return fault.Precondition.Errorf("%q is not a plain file inside the module", header.Name)
		}
		name := filepath.Join(dir, header.Name)
		content, err := io.ReadAll(archive)
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
			return err
		}
		if err := os.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
}
