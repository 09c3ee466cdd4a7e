#!/bin/sh
# Usage, as root: test/upgrade/record.sh BIN NAME
# Makes the fixtures testdata/NAME with the suilctl and suild in the folder BIN.
#
# A loopback node reports the name, addresses, mounts and host keys of the machine that
# it runs on. So each store is made in namespaces and a root of its own, which have
# nothing of this machine but its /usr, read-only.
set -eu

if [ "${1:-}" = --inside ]; then
	work=$2 store=$3
	root=$work/$store
	mkdir "$root"
	mount -t tmpfs -o size=1g,mode=755 root "$root"
	cd "$root"
	mkdir -p dev etc home/suil-fixture out proc usr
	mkdir -m 1777 dev/shm tmp
	cp -R "$work/opt" opt
	ln -s usr/bin usr/lib usr/lib64 usr/sbin .
	# A bind mount would name this machine's disk. An overlay needs two layers.
	mount -t overlay -o ro,lowerdir=/usr:home usr usr
	mount -t proc proc proc
	cp -a /dev/null /dev/urandom dev
	printf 'ID=debian\nVERSION_ID=12\n' >etc/os-release
	printf '%s\n' root:x:0:0::/:/bin/sh suil-fixture:x:1000:1000::/home/suil-fixture:/bin/sh nobody:x:65534:65534::/:/bin/sh >etc/passwd
	printf '%s\n' root:x:0: suil-fixture:x:1000: nogroup:x:65534: >etc/group
	hostname fixture
	ip link set lo up
	# In a chroot, the executor would build an image.
	unshare --mount --pid --fork --mount-proc=proc sh -ec 'pivot_root . tmp; umount -l /tmp; exec "$@"' sh \
		env -i -C /opt PATH=/usr/bin CI=1 ./upgrade.test -test.run "^TestRecord\$/^$store\$" -record /out -programs /opt
	exec cp out/* "$work/out"
fi

[ $# = 2 ] || { echo 'usage: record.sh BIN NAME' >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
[ ! -e "$here/testdata/$2" ] || { echo "testdata/$2 exists, and a release's fixtures are never made again" >&2; exit 1; }
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/out" "$work/opt/testdata"
cp "$1/suilctl" "$1/suild" "$work/opt"
cp -R "$here/testdata/site" "$here/testdata/reports" "$work/opt/testdata"
CGO_ENABLED=0 go -C "$here" test -c -trimpath -o "$work/opt/upgrade.test"

# Each mostly waits, so they run side by side.
inside() { unshare --mount --uts --net --ipc --pid --kill-child "$here/record.sh" --inside "$work" "$1"; }
inside bolt &
status=0
inside postgres || status=$?
wait $! && [ $status = 0 ] || exit 1
mv "$work/out" "$here/testdata/$2"
