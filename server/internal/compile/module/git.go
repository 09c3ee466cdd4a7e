package module

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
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

// repository is a bare clone of a module's source.
type repository struct {
	// siteDir is where a relative URL starts.
	siteDir, url, dir string
}

func clone(ctx context.Context, siteDir, url, stage string) (repository, error) {
	dir, err := filepath.Abs(filepath.Join(stage, "repository"))
	if err == nil {
		_, err = git(ctx, siteDir, "clone", "--quiet", "--bare", "--", url, dir)
	}
	return repository{siteDir, url, dir}, err
}

func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	return git(ctx, r.dir, append([]string{"--git-dir=."}, args...)...)
}

// resolve returns the commit that a revision names. A clone has only branches and tags, so for
// anything else it fetches that alone, and failing that every ref.
func (r repository) resolve(ctx context.Context, revision string) (string, error) {
	if commit, ok := r.lookUp(ctx, revision); ok {
		return commit, nil
	}
	alone := revision + ":" + revision
	if _, err := hex.DecodeString(revision); err == nil {
		alone = revision
	}
	if alone == revision || strings.HasPrefix(revision, "refs/") {
		_ = r.fetch(ctx, alone) // The next fetch reports a server that fails.
		if commit, ok := r.lookUp(ctx, revision); ok {
			return commit, nil
		}
	}
	err := r.fetch(ctx, "+refs/*:refs/*")
	if commit, ok := r.lookUp(ctx, revision); ok {
		return commit, nil
	}
	return "", errors.Join(fault.NotFound.Errorf("the repository has no %q", revision), err)
}

func (r repository) lookUp(ctx context.Context, revision string) (commit string, ok bool) {
	out, err := r.git(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	return string(bytes.TrimSpace(out)), err == nil
}

func (r repository) fetch(ctx context.Context, refspec string) error {
	_, err := git(ctx, r.siteDir, "--git-dir="+r.dir, "fetch", "--quiet", "--no-auto-gc", "--no-recurse-submodules", "--", r.url, refspec)
	return err
}

// checkNoSubmodule returns an error if a submodule holds any of a module's files, since the commit lacks those.
func (r repository) checkNoSubmodule(ctx context.Context, p pin) error {
	const submoduleMode = "160000 "
	entries, err := r.git(ctx, "ls-tree", "-r", "-z", p.Commit)
	for entry := range strings.SplitSeq(string(entries), "\x00") {
		if !strings.HasPrefix(entry, submoduleMode) {
			continue
		}
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(p.folder()+"/", name+"/") {
			return fault.Precondition.Errorf("the path %q is in the Git submodule %q", p.folder(), name).
				Hint("set `git` to the submodule's own repository")
		}
		// A hidden folder at the top of a module is no part of a site.
		if rest, ok := strings.CutPrefix(name, strings.TrimPrefix(p.folder()+"/", "/")); ok && !strings.HasPrefix(rest, ".") {
			return fault.Precondition.Errorf("%q is a Git submodule, which is not fetched", name).
				Hint("commit its files in the module's repository, or install it as a module of its own")
		}
	}
	return err
}

// An exporter writes the files of a pin's commit and path to dir.
type exporter func(ctx context.Context, p pin, dir string) error

// export writes the commit's own bytes.
func (r repository) export(ctx context.Context, p pin, dir string) error {
	if err := r.checkNoSubmodule(ctx, p); err != nil {
		return err
	}
	return r.archive(ctx, p, dir, "* -text !eol !ident !filter !working-tree-encoding !export-ignore !export-subst\n")
}

// exportConverted obeys .gitattributes and leaves submodules empty. Older lock files pin that result.
func (r repository) exportConverted(ctx context.Context, p pin, dir string) error {
	return r.archive(ctx, p, dir, "")
}

// archive unpacks what `git archive` makes. The attributes override the commit's and the user's.
func (r repository) archive(ctx context.Context, p pin, dir, attributes string) error {
	info := filepath.Join(r.dir, "info")
	if err := errors.Join(os.MkdirAll(info, 0o755), os.WriteFile(filepath.Join(info, "attributes"), []byte(attributes), 0o644)); err != nil {
		return err
	}
	// Line endings must not depend on who installs, or the sum would.
	archive, err := r.git(ctx, "-c", "core.autocrlf=false", "-c", "core.eol=lf", "archive", "--format=tar", p.Commit+":"+p.folder())
	if err != nil {
		return fault.NotFound.Errorf("commit %.12s has no folder %q", p.Commit, p.folder())
	}
	return unpack(tar.NewReader(bytes.NewReader(archive)), dir)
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
	return root.WriteFile(header.Name, data, 0o644|header.FileInfo().Mode()&0o111)
}
