#!/bin/sh
# Builds the lab's Debian image in $1/root, with the packages $2 as well, and its login key in $1/key.
# The image is cached under a hash of this file: any edit builds it afresh.
set -eu
root=$1/root key=$1/key

installed=systemd,systemd-sysv,dbus,openssh-server,sudo,nftables,iproute2,procps,cron,tzdata,netbase,kmod
# Hosts have no route out, so these wait in a repository on their own disk.
available='acl attr busybox chrony createrepo-c curl dnf dnf-plugins-core dpkg-dev gnupg haproxy htop jq
less libnss-extrausers logrotate memcached nginx-light python3 qemu-user redis-server rpm rsync tcsh tree'

mmdebstrap --quiet --variant=apt --include="$installed${2:+,$2}" \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--customize-hook="chroot \"\$1\" apt-get install -qq --download-only --no-install-recommends $(echo $available)" \
	--customize-hook='install -d "$1/var/lib/lab-repository" && mv "$1"/var/cache/apt/archives/*.deb "$1/var/lib/lab-repository"' \
	bookworm "$root"

(cd "$root/var/lib/lab-repository" && dpkg-scanpackages --multiversion . >Packages)
echo 'deb [trusted=yes] file:/var/lib/lab-repository ./' >"$root/etc/apt/sources.list"

# Nothing of the machine that built the image, and nothing that hosts must not share.
rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/apt/sources.list.d/*
truncate -s 0 "$root/etc/resolv.conf" "$root/etc/machine-id"

# Timers would change a host behind a test's back, binfmt and modules belong to the
# shared kernel, and each path unit costs one of that kernel's inotify instances.
systemctl --quiet --root="$root" mask \
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer \
	systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-modules-load.service \
	systemd-ask-password-console.path systemd-ask-password-wall.path console-getty.service

chroot "$root" useradd --create-home --shell /bin/bash admin
echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"
chmod 440 "$root/etc/sudoers.d/admin"

ssh-keygen -q -t ed25519 -N '' -C lab -f "$key"
for login in root admin; do
	chroot "$root" su "$login" -c 'umask 077 && mkdir -p ~/.ssh && cat >~/.ssh/authorized_keys' <"$key.pub"
done
