#!/bin/sh
set -e

# Stop the service on removal, but not on upgrade. For a removal, dpkg passes "remove" and rpm passes 0.
case $1 in remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl stop suild.service
	fi
	systemctl --no-reload disable suild.service || true
	;;
esac
