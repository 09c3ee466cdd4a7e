# Lists the packages that hold a file without which the users cannot log in or escalate.
# Usage: vital USER...
files() {
	for user; do
		getent passwd "$user" | cut -d: -f7
		[ "$user" = root ] || command -v sudo
	done
	command -v sshd
	echo /sbin/init
	for service in networking systemd-networkd NetworkManager; do
		! systemctl --quiet is-active $service || systemctl show --value --property FragmentPath $service
	done
	cd /etc/pam.d && for module in $(sed -n 's/^[a-z]*[[:space:]]*requi[rs][a-z]*[[:space:]]*\(pam_[a-z0-9_]*\.so\).*/\1/p' sshd sudo common-* *-auth | sort -u); do
		ls /lib*/security/"$module" /lib/*/security/"$module"
	done
	# A user from a directory needs the library that finds it there.
	for user; do
		grep -q "^$user:" /etc/passwd || for source in $(sed -n 's/^passwd://p' /etc/nsswitch.conf); do
			getent -s "$source" passwd "$user" >/dev/null && ls /lib*/libnss_"$source".so.2 /lib/*/libnss_"$source".so.2
		done
	done
}
# A package may list a file under any of its names.
names=$(files "$@" | while read -r file; do
	real=$(readlink -f -- "$file")
	printf '%s\n' "$file" "$real" "${real#/usr}" "/usr$file"
done | grep '^/' | sort -u)
set -f
dpkg-query --search -- $names | sed '/diversion /d; s/[:,].*//'
rpm --query --file --queryformat '%{NAME}\n' -- $names
exit 0
