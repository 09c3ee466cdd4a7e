#!/bin/sh
set -e

systemd-sysusers suild.conf
systemd-tmpfiles --create suild.conf
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# Do not wait: suild stops only once its running nodes finish, and this machine may be one of them.
	systemctl --no-block try-restart suild.service || true
fi
