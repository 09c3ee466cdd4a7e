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

// unpack writes the files and links of an archive. A link must lead to something inside dir.
func unpack(archive *tar.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var links []*tar.Header
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeSymlink {
			links = append(links, header)
		}
		if err := unpackMember(root, header, archive); err != nil {
			return err
		}
	}
	for _, link := range links {
		if _, err := root.Stat(link.Name); err != nil {
			return fault.Precondition.Errorf("the link %q leads to %q, which is not inside the module", link.Name, link.Linkname)
		}
	}
	return nil
}

func unpackMember(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeXGlobalHeader:
		return nil
	case tar.TypeDir:
		return root.MkdirAll(path.Clean(header.Name), 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return root.WriteFile(header.Name, data, 0o644)
}
