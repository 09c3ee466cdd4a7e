#!/bin/sh
# Builds an image of the Debian release $2 in $1/root, with the packages $3 as well, and its login key in $1/key.
# The image is cached under a hash of this file: any edit builds it afresh.
set -eu
root=$1/root key=$1/key suite=$2

installed=systemd,systemd-sysv,dbus,openssh-server,openssh-client,sudo,passwd,login,mount,nftables,iproute2,procps,cron,tzdata,netbase,kmod
# Hosts have no route out, so these wait in a repository on their own disk.
available='acl attr busybox ca-certificates chrony createrepo-c curl dpkg-dev firewalld gnupg haproxy htop jq
less libnss-extrausers locales logrotate memcached nginx nginx-light openssl php-fpm php-pgsql postgresql
python3 qemu-user redis-server rpm rsync tcsh tree'
case $suite in
bullseye) available="$available dnf" installed=$installed,usrmerge ;;
forky) available="$available dnf5" installed=$installed,rust-coreutils,sudo-rs ;;
*) available="$available dnf dnf-plugins-core" ;;
esac

# A mirror's copy of testing expires within a week, and still makes a good image.
mmdebstrap --quiet --variant=apt --include="$installed${3:+,$3}" \
	--keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt='Acquire::Check-Valid-Until "false"' \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-include=/usr/share/locale/locale.alias' \
	--customize-hook="chroot \"\$1\" apt-get install -qq --download-only --no-install-recommends $(echo $available)" \
	--customize-hook='install -d "$1/var/lib/lab-repository" && mv "$1"/var/cache/apt/archives/*.deb "$1/var/lib/lab-repository"' \
	"$suite" "$root"

# replace PROGRAM OTHER puts another program in a packaged one's place, for good.
replace() {
	chroot "$root" dpkg-divert --quiet --local --no-rename --divert "$1.original" --add "$1"
	mv "$root$1" "$root$1.original"
	ln -s "$2" "$root$1"
}

# Testing stands in for current Ubuntu, whose sudo and core utilities are those written in Rust.
if [ "$suite" = forky ]; then
	chmod u+s "$root/usr/lib/cargo/bin/sudo"
	replace /usr/bin/sudo /usr/lib/cargo/bin/sudo
	replace /usr/sbin/visudo /usr/lib/cargo/bin/visudo
	for program in $(chroot "$root" dpkg-query --listfiles coreutils | grep '^/usr/bin/.'); do
		[ ! -L "$root/usr/lib/cargo/bin/coreutils/${program##*/}" ] || replace "$program" "/usr/lib/cargo/bin/coreutils/${program##*/}"
	done
fi

(cd "$root/var/lib/lab-repository" && dpkg-scanpackages --multiversion . >Packages)
echo 'deb [trusted=yes] file:/var/lib/lab-repository ./' >"$root/etc/apt/sources.list"

# Nothing of the machine that built the image, and nothing that hosts must not share.
rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/apt/sources.list.d/* "$root/etc/apt/apt.conf.d/99mmdebstrap"
truncate -s 0 "$root/etc/resolv.conf" "$root/etc/machine-id"

# Timers would change a host behind a test's back, binfmt and modules belong to the
# shared kernel, as huge pages do, and each path unit costs one of that kernel's inotify instances.
systemctl --quiet --root="$root" mask \
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer \
	dev-hugepages.mount systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-modules-load.service \
	systemd-ask-password-console.path systemd-ask-password-wall.path console-getty.service

# Every daemon-reload runs these, and they serve disks, consoles and boot options that a container lacks.
mkdir -p "$root/etc/systemd/system-generators"
for name in cryptsetup debug getty gpt-auto hibernate-resume integritysetup run system-update veritysetup; do
	ln -s /dev/null "$root/etc/systemd/system-generators/systemd-$name-generator"
done

chroot "$root" useradd --create-home --shell /bin/bash admin
echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"
chmod 440 "$root/etc/sudoers.d/admin"

ssh-keygen -q -t ed25519 -N '' -C lab -f "$key"
for login in root admin; do
	chroot "$root" su "$login" -c 'umask 077 && mkdir -p ~/.ssh && cat >~/.ssh/authorized_keys' <"$key.pub"
done
