// Package facts collects a node's facts. It starts no program, sends no packet, and reads only the
// root file system and the kernel's own, such as /proc.
package facts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/image"
	"suil.dev/suil/executor/internal/mounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Collect answers a FactsProbe.
func Collect() (*executorv1.Facts, error) {
	var uname unix.Utsname
	if err := unix.Uname(&uname); err != nil {
		return nil, fmt.Errorf("uname: %w", err)
	}
	release := osRelease()
	facts := &executorv1.Facts{
		OsId:           []byte(field(release, "ID=")),
		OsIdLike:       []byte(field(release, "ID_LIKE=")),
		OsVersionId:    []byte(field(release, "VERSION_ID=")),
		Kernel:         []byte(unix.ByteSliceToString(uname.Release[:])),
		Hostname:       []byte(unix.ByteSliceToString(uname.Nodename[:])),
		Arch:           runtime.GOARCH,
		Cpus:           int32(cmp.Or(countCPUs(read("/sys/devices/system/cpu/online")), runtime.NumCPU())),
		MemoryBytes:    memory(),
		Virtualization: []byte(virtualization()),
		MachineId:      []byte(read("/etc/machine-id")),
		BootId:         []byte(read("/proc/sys/kernel/random/boot_id")),
		Offline:        image.Active(),
		SshHostKeys:    hostKeys(),
	}
	// /proc/net is no substitute: it lacks a route's preferred source, so the node's address could come out wrong.
	if err := addNetwork(facts); errors.Is(err, unix.EAFNOSUPPORT) {
		return nil, errors.New("read the network's state: netlink is forbidden; add AF_NETLINK to RestrictAddressFamilies in sshd's unit")
	} else if err != nil {
		return nil, fmt.Errorf("read the network's state: %w", err)
	}
	var err error
	if facts.Mounts, err = mounts.List(); err != nil {
		return nil, err
	}
	return facts, nil
}

// Lineage returns the distribution's ID, then the IDs of those it derives from.
func Lineage() []string {
	release := osRelease()
	return strings.Fields(field(release, "ID=") + " " + field(release, "ID_LIKE="))
}

func osRelease() string { return cmp.Or(read("/etc/os-release"), read("/usr/lib/os-release")) }

// read returns a file's text, or "": nodes differ in which of these files they have.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// field returns the unquoted rest of the first line that starts with prefix.
func field(text, prefix string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return ""
}

// countCPUs counts a list such as "0-3,6".
func countCPUs(list string) int {
	count := 0
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		if firstErr == nil && lastErr == nil {
			count += last - first + 1
		}
	}
	return count
}

func memory() int64 {
	kibibytes, _ := strconv.ParseInt(strings.TrimSuffix(field(read("/proc/meminfo"), "MemTotal:"), " kB"), 10, 64)
	return kibibytes << 10
}

func hostKeys() [][]byte {
	paths, _ := filepath.Glob("/etc/ssh/ssh_host_*_key.pub")
	var keys [][]byte
	for _, path := range paths {
		keys = append(keys, []byte(read(path)))
	}
	return keys
}

// virtualization names the innermost layer, with the names that systemd-detect-virt uses.
func virtualization() string {
	return cmp.Or(container(), hypervisor(), "none")
}

func container() string {
	if name := read("/run/systemd/container"); name != "" {
		return name
	}
	if _, err := os.Stat("/run/.containerenv"); err == nil {
		return "podman"
	}
	if _, err := os.Stat("/.dockerenv"); err == nil {
		return "docker"
	}
	return ""
}

func hypervisor() string {
	if name := read("/sys/hypervisor/type"); name != "" {
		return name
	}
	firmware := read("/sys/class/dmi/id/sys_vendor") + " " + read("/sys/class/dmi/id/product_name")
	if strings.Contains(firmware, ".metal") { // EC2's bare machines
		return ""
	}
	for _, known := range [][2]string{
		{"Amazon EC2", "amazon"},
		{"Google Compute Engine", "google"},
		{"Microsoft Corporation Virtual", "microsoft"},
		{"VMware", "vmware"},
		{"VirtualBox", "oracle"},
		{"Parallels", "parallels"},
		{"KVM", "kvm"},
		{"OpenStack", "kvm"},
		{"QEMU", "qemu"},
	} {
		if strings.Contains(firmware, known[0]) {
			return known[1]
		}
	}
	if strings.Contains(field(read("/proc/cpuinfo"), "flags"), " hypervisor") {
		return "vm-other"
	}
	return ""
}
