#!/bin/sh
set -e

# The user stays, since /var/lib/suil does.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
