# Describes the way in to a node, in parts that wayin_parse.go reads. It runs twice in each
# guarded run, so it starts few programs, and leaves it to the server to pick their output apart.
# Usage: wayin CLIENT-ADDRESS CLIENT-PORT SERVER-ADDRESS SERVER-PORT LINES-OF-SSHD-OPTIONS USER...
client=$1 server=$3 port=$4 options=$5 login=$6
shift 5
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

sockets= plan= environment=/etc/default/ssh$newline/etc/sysconfig/sshd
if [ -d /run/systemd/system ]; then
	say running "$(systemctl list-units --state=running,listening --type=service,socket --plain --no-legend)"
	boots= plan=$(plan_boot)
	for name in ssh sshd; do
		unit=$(systemctl show --property LoadState,ExecStart $name.service)
		case $unit in *LoadState=not-found*) continue ;; esac
		if starts $name.socket; then
			boots=yes sockets=$(systemctl show --value --property Listen $name.socket)
			say sockets "$sockets"
		elif starts $name.service; then
			boots=yes
			! planned $name.service PrivateNetwork || say fault 'with PrivateNetwork, the next sshd would not be reachable'
		fi
		planned $name.service Path
		for file in $values; do say unit "$(cat "$file")"; done
		start=
		case $unit in *'argv[]='*) start=${unit#*'argv[]='} start=${start%% ;*} ;; esac
		if planned $name.service ExecStart; then
			start=$values
			! planned $name.service Environment || say variables "$values"
			planned $name.service EnvironmentFile
			environment=$values
			check_needs $name.service
		fi
		say start "$start"
		case $start in *sshd*) ;; *) [ -n "$sockets" ] || say fault "$name.service would not run sshd" ;; esac
		break
	done
	[ -n "$boots" ] || say fault 'no enabled unit would start sshd at boot'
	if [ -n "$plan" ] && ! starts systemd-user-sessions.service && [ "$(id -u -- "$login")" != 0 ] &&
		grep -qs '^[^#]*pam_nologin' /etc/pam.d/sshd && systemd-tmpfiles --cat-config | grep -q '^[^#]* /run/nologin '; then
		say fault 'systemd-user-sessions.service would not start at boot, so only root could log in'
	fi
fi

for pattern in $environment; do
	set +f
	for file in ${pattern#-}; do [ ! -f "$file" ] || say environment "$(cat "$file")"; done
	set -f
done
if settings=$(sshd $options -T -C "user=$login,host=$client,addr=$client,laddr=$server,lport=$port"); then
	say settings "$settings"
	set --
	for line in $settings; do
		case $line in [Hh]ost[Kk]ey\ *) set -- "$@" "${line#* }" ;; esac
	done
	say hostkeys "$(cksum "$@" </dev/null)"
elif ! said=$(sshd $options -t 2>&1); then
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
if [ -n "$(ip neighbour show to "$hop" dev "$device" nud reachable nud stale nud delay nud probe)" ]; then
	say neighbour "$hop$newline$device"
	case $server in
	*:*) ;;
	*) ! grep -qx 8 /proc/sys/net/ipv4/conf/all/arp_ignore "/proc/sys/net/ipv4/conf/$device/arp_ignore" ||
		say fault "with arp_ignore = 8, the node would not answer ARP on $device" ;;
	esac
fi
check_firewall
say end
