# Describes the way in to a node, in parts that wayin_parse.go reads. It runs twice in each
# guarded run, so it starts few programs, and leaves it to the server to pick their output apart.
# It follows kind's sshd_prelude.sh, and $copy_network holds transport's network.sh.
# Usage: wayin CLIENT-ADDRESS CLIENT-PORT SERVER-ADDRESS SERVER-PORT USER...
client=$1 server=$3 port=$4 login=$5
shift 4
export LC_ALL=C
say() { printf '%s\n%s\0' "$1" "$2"; }

# From here on, a variable without quotes stands for its lines.
newline='
'
IFS=$newline
set -f

for user; do
	entry=$(getent passwd "$user") || continue
	entry=${entry%:*}
	keys=${entry##*:}/.ssh/authorized_keys
	say keys "$(readlink -f -- "$keys" || echo "$keys")"
done

# say_lacks says what each path in sshd's unit is not: there (e), fit to run (x), or in a folder that is there (d).
say_lacks() {
	echo lacks
	IFS="$newline =:;\"'"
	for word in $sshd_service; do
		path=/${word#*/}
		case ${word%"$path"} in *[!@+!-]* | "$word") continue ;; esac
		[ -e "$path" ] || echo "e $path"
		[ -x "$path" ] || echo "x $path"
		[ -d "${path%/*}/" ] || echo "d $path"
	done
	IFS=$newline
	printf '\0'
}

# say_socket says the settings of sshd's socket, and whether it starts another service than sshd's own.
say_socket() {
	settings=$(sshd_unit socket Socket) served=$unit template=
	say socket "$settings"
	for line in $settings; do
		case $line in
		Service=?*) served=${line#*=} ;;
		Accept=[1YyTt]* | Accept=[Oo][Nn]) template=${unit%.*}@.service ;;
		Accept=*) template= ;;
		esac
	done
	served=${template:-$served}
	case $served in ssh.service | sshd.service) return ;; esac
	say serves "$served"
	systemctl cat -- "$served" >/dev/null || say fault "$socket would start $served, which is missing"
}

plan=
if [ -d /run/systemd/system ]; then
	say running "$(systemctl list-units --state=running,listening --type=service,socket --plain --no-legend)"
	boots= plan=$(plan_boot)
	if [ -n "$sshd_service" ]; then
		unit=${sshd_service%%"$newline"*}
		unit=${unit#Id=}
		socket=${unit%.*}.socket
		if starts $socket; then
			boots=yes
			say_socket
		elif starts $unit; then
			boots=yes
			! { planned $unit PrivateNetwork || planned $unit NetworkNamespacePath; } || say fault 'in a network of its own, the next sshd would not be reachable'
		fi
		planned $unit Broken
		for reason in $values; do say fault "$unit would not start: $reason"; done
		say service "${sshd_service#*"$newline"}"
		say_lacks
		echo environment
		for file in $(sshd_environment_files); do
			while read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done <"${file#File=}"
		done
		printf '\0'
		say state "$(systemctl show --property ActiveState,NeedDaemonReload,InvocationID,ExecCondition,ExecStartPre,ExecStartPost $unit)"
	fi
	[ -n "$boots" ] || say fault 'no enabled unit would start sshd at boot'
	if [ -n "$plan" ] && ! starts systemd-user-sessions.service && [ "$(id -u -- "$login")" != 0 ] &&
		grep -qs '^[^#]*pam_nologin' /etc/pam.d/sshd && systemd-tmpfiles --cat-config | grep -q '^[^#]* /run/nologin '; then
		say fault 'systemd-user-sessions.service would not start at boot, so only root could log in'
	fi
fi

eval "set -- $sshd_options"
for option; do say option "$option"; done
if settings=$(next_sshd -T -C "user=$login,host=$client,addr=$client,laddr=$server,lport=$port"); then
	say settings "$settings"
	set --
	for line in $settings; do
		case $line in [Hh]ost[Kk]ey\ *) set -- "$@" "${line#* }" ;; esac
	done
	say hostkeys "$(cksum "$@" </dev/null)"
elif ! said=$(next_sshd -t -o LogLevel=INFO 2>&1); then
	say sshd "$said"
fi

if command -v visudo >/dev/null && ! said=$(visudo -c 2>&1); then
	# The rules that visudo quotes stay on the node.
	say visudo "$(printf '%s\n' "$said" | grep -E '^(/[^ ]*|visudo):')"
fi

# Neighbours remember the node's link-layer address for minutes, so a login cannot show that they have lost it.
route=$(ip -oneline route get "$client")
device= hop=$client
case $route in *' dev '*) device=${route##* dev } device=${device%% *} ;; esac
case $route in *' via '*) hop=${route##* via } hop=${hop%% *} ;; esac
say device "$device"
link=$(ip neighbour show to "$hop" dev "$device" nud reachable nud stale nud delay nud probe)
if [ -n "$link" ]; then
	link=${link#* lladdr } link=${link%% *}
	say hop "$hop"
	case $server in
	*:*) ;;
	*) ! grep -qx 8 /proc/sys/net/ipv4/conf/all/arp_ignore "/proc/sys/net/ipv4/conf/$device/arp_ignore" ||
		say fault "with arp_ignore = 8, the node would not answer ARP on $device" ;;
	esac
fi
check_firewall
say end
