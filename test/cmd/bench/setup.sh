#!/bin/sh
# Readies a host for the benchmark. The peers' policies are in /srv/policy.
set -eu

# Each agent runs only when it is measured.
systemctl disable --quiet --now cfengine3 cf-execd cf-serverd cf-monitord puppet 2>/dev/null || true

mkdir -p /srv/bench
for i in 0 1 2 3; do
	printf '%s\n' '[Service]' 'Type=oneshot' 'RemainAfterExit=yes' 'ExecStart=/bin/true' '[Install]' 'WantedBy=multi-user.target' \
		>/etc/systemd/system/bench$i.service
done
systemctl daemon-reload

install -D /srv/policy/puppet/facter.conf /etc/facter/facter.conf
install -D /srv/policy/puppet/facter.conf /etc/puppetlabs/facter/facter.conf

# In its own inputs folder, CFEngine validates a policy once and not in every run.
cfengine=/var/lib/cfengine3
mkdir -p $cfengine/inputs $cfengine/modules/packages
install -m 600 /srv/policy/cfengine/promises.cf $cfengine/inputs
install /usr/share/cfengine3/masterfiles/modules/packages/vendored/apt_get.mustache $cfengine/modules/packages/apt_get
