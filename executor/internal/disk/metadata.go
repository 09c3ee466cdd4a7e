package disk

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// unchanged tells chown to leave an owner or a group as it is.
	unchanged = -1
	// maxXattr is the kernel's limit on a value, and on the list of names.
	maxXattr = 64 << 10

	accessACL    = "system.posix_acl_access"
	selinuxLabel = "security.selinux"
)

// metadata is all that a file has besides its content.
type metadata struct {
	uid, gid int
	mode     uint32
	// modified is in seconds since 1970. Nil leaves the time alone.
	modified *int64
	// xattrs hold ACLs, labels and capabilities. Nil leaves them alone.
	xattrs map[string][]byte
}

func metadataOf(e *entry) (metadata, error) {
	m := metadata{uid: int(e.stat.Uid), gid: int(e.stat.Gid), mode: e.stat.Mode & modeBits}
	if e.typ == typeSymlink {
		return m, nil
	}
	var err error
	m.xattrs, err = readXattrs(procPath(e.fd))
	return m, e.fail("read extended attributes of", err)
}

func readXattrs(path string) (map[string][]byte, error) {
	xattrs := make(map[string][]byte)
	if n, err := unix.Listxattr(path, nil); errors.Is(err, unix.ENOTSUP) || (err == nil && n == 0) {
		return xattrs, nil
	}
	buf := make([]byte, maxXattr)
	n, err := unix.Listxattr(path, buf)
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(string(buf[:n]), "\x00") {
		// IMA and EVM attributes are hashes or signatures of the old file. The kernel writes new ones.
		if name == "" || name == "security.ima" || name == "security.evm" {
			continue
		}
		n, err := unix.Getxattr(path, name, buf)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		xattrs[name] = append([]byte(nil), buf[:n]...)
	}
	return xattrs, nil
}

// with returns m, overridden by whatever is managed.
func (m metadata) with(managed *executorv1.Metadata) metadata {
	if managed == nil {
		return m
	}
	if managed.Uid != nil {
		m.uid = int(*managed.Uid)
	}
	if managed.Gid != nil {
		m.gid = int(*managed.Gid)
	}
	if managed.Mode != nil {
		m.mode = *managed.Mode
	}
	m.modified = managed.Modified
	return m
}

// apply sets the metadata of an open file or directory. The order matters:
// chown clears set-ID bits and capabilities, and an ACL alters the mode.
func (m metadata) apply(fd int) error {
	if err := unix.Fchownat(fd, "", m.uid, m.gid, unix.AT_EMPTY_PATH); err != nil {
		return fmt.Errorf("change owner: %w", err)
	}
	path := procPath(fd)
	if m.xattrs != nil && m.xattrs[accessACL] == nil {
		// A staged file inherits its directory's default ACL.
		if err := unix.Removexattr(path, accessACL); err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP) {
			return fmt.Errorf("remove inherited ACL: %w", err)
		}
	}
	for name, value := range m.xattrs {
		// Some file systems give every file one label, and refuse to set it.
		if err := unix.Setxattr(path, name, value, 0); err != nil && (name != selinuxLabel || !errors.Is(err, unix.ENOTSUP)) {
			return fmt.Errorf("keep extended attribute %s: %w", name, err)
		}
	}
	if err := unix.Chmod(path, m.mode); err != nil {
		return fmt.Errorf("change mode: %w", err)
	}
	if m.modified != nil {
		if err := unix.UtimesNano(path, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: *m.modified}}); err != nil {
			return fmt.Errorf("set the time: %w", err)
		}
	}
	return nil
}
