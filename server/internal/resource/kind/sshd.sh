# Usage: sshd USER
# Prints sshd's settings for a user, then what else bears on the user's keys. See sshd.go.
entry=$(getent passwd -- "$1") || exit
IFS=: read -r user _ uid gid _ home shell <<END
$entry
END
own=$home/.ssh/authorized_keys
[ -x "${shell:-/bin/sh}" ] || echo "suil-no-shell $shell"
getent shadow -- "$user" | awk -F: -v today=$(($(date +%s) / 86400)) '$8 > 0 && $8 <= today {print "suil-expired yes"}'
[ ! -e /etc/debian_version ] || echo 'suil-debian yes'
if [ "$uid" != 0 ] && command -v setpriv >/dev/null; then
	setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c 'test -r "$0" || echo "suil-unreadable yes"' "$own"
fi

settings=$(next_sshd -T $any_port -C "user=$user") || exit
printf '%s\n' "$settings"
case $settings in *[Ww]?roups\ * | *[Yy]?roups\ *) id -Gnz -- "$user" | xargs -0 printf 'suil-group %s\n' ;; esac
case $settings in *PAM\ no* | *pam\ no*) getent shadow -- "$user" | grep -q '^[^:]*:!' && echo 'suil-locked yes' ;; esac

patterns=$(printf '%s\n' "$settings" | h=$home u=$user U=$uid awk '
	tolower($1) == "authorizedkeysfile" && $2 != "none" {
		for (i = 2; i <= NF; i++) {
			rest = $i
			sub("^~/", "", rest)
			for (file = ""; (at = index(rest, "%")) > 0; rest = substr(rest, at + 2)) {
				token = substr(rest, at + 1, 1)
				file = file substr(rest, 1, at - 1) (token == "%" ? token : ENVIRON[token])
			}
			file = file rest
			print (file ~ "^/" ? "" : ENVIRON["h"] "/") file
		}
	}')
IFS='
'
for file in $patterns; do
	if [ "$file" = "$own" ] || [ "$file" -ef "$own" ]; then
		echo 'suil-reads yes'
	elif [ -f "$file" ]; then
		echo "suil-file $file"
		awk '{print "suil-line " $0}' "$file"
	fi
done
exit 0
