#!/bin/sh
set -e

# The user suil is kept, because it owns /var/lib/suil, which is kept too.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
