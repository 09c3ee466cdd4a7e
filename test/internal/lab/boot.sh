#!/bin/sh
# Boots one host: boot.sh NAME IMAGE FOLDER CGROUP MOUNT-OPTION, as process 1 of new PID,
# mount and network namespaces. It prints nspawn's exit status when the host stops, and exits
# when its own input ends; the kernel then takes every process, mount and link with it.
set -eu
name=$1 image=$2 dir=$3 cgroup=$4 disk=$5

mount -t proc proc /proc
mount -t tmpfs tmpfs /run
# nspawn would mirror its cgroups into any version 1 hierarchy that it could see.
[ "$(stat -f -c %T /sys/fs/cgroup)" = cgroup2fs ] || mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo $$ >"/sys/fs/cgroup/$cgroup/cgroup.procs"

# A volatile overlay ignores fsync, and wants a new work folder for each mount.
rm -rf "$dir/work"
mkdir -p "$dir/work" "$dir/root"
mount -t overlay overlay -o "$disk,lowerdir=$image,upperdir=$dir/upper,workdir=$dir/work" "$dir/root"

read -r address # sent once eth0 is there
ip address add "$address" dev eth0
ip link set eth0 up

# Of the kernel's settings only the network's are the host's own to change.
export SYSTEMD_NSPAWN_API_VFS_WRITABLE=network SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
{
	status=0
	systemd-nspawn --boot --quiet --directory="$dir/root" --machine="$name" \
		--register=no --keep-unit --console=passive --link-journal=no --resolv-conf=off --timezone=off \
		--network-namespace-path=/proc/1/ns/net --capability=CAP_NET_ADMIN --drop-capability=CAP_SYS_TIME \
		>&2 || status=$?
	echo "$status"
} &
read -r _ || true
