#!/bin/sh
set -e

# For a removal, as against an upgrade, dpkg says "remove" and rpm says 0.
case $1 in remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl stop suild.service
	fi
	systemctl --no-reload disable suild.service || true
	;;
esac
