#!/bin/sh
# Installs the Debian packages that the tests need. Without root or apt it only names
# them, and the tests that need them say that they were skipped.
set -eu

lab='debian-archive-keyring dpkg-dev iproute2 mmdebstrap openssh-client systemd-container util-linux'
# Peers that the tests check Suil against, or run it with.
peers='age ansible ansible-core chromium git python3-jinja2 python3-netaddr rpm xz-utils zstd'

command -v dpkg-query >/dev/null || exit 0
missing=
for package in $lab $peers; do
	[ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
		missing="$missing $package"
done
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0
if [ "$(id -u)" != 0 ]; then
	echo "Not root, so these packages stay missing:$missing" >&2
	exit 0
fi

# The tests need only PostgreSQL's programs, so its package is not to start a server.
case $missing in *postgresql)
	mkdir -p /etc/postgresql-common/createcluster.d
	echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/suil-tests.conf
	trap 'rm /etc/postgresql-common/createcluster.d/suil-tests.conf' EXIT
	;;
esac

# A source that fails does not matter unless it is the one with these packages.
apt-get update -qq || true
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
