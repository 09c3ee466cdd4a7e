# Usage: home USER DIRECTORY
# Does what useradd does for a new home, in a directory that is missing or empty.
set -eu
owner=$(id -u -- "$1"):$(id -g -- "$1")
if [ ! -e "$2" ]; then
	mode=$(awk '$1 == "HOME_MODE" {print $2}' /etc/login.defs 2>/dev/null) || :
	(umask 022 && mkdir -p -m "${mode:-700}" -- "$2")
fi
cd -- "$2"
skeleton=$(useradd -D | sed -n 's/^SKEL=//p')
if [ -d "$skeleton" ]; then
	find "$skeleton/" -mindepth 1 -maxdepth 1 -exec cp -RPp -t . -- {} +
	find . -mindepth 1 -maxdepth 1 ! -name lost+found -exec chown -hR "$owner" -- {} +
fi
if command -v restorecon >/dev/null; then restorecon -R .; fi
# This comes last, so that the user cannot change what root is working on.
chown "$owner" .
