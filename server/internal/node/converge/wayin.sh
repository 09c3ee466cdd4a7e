# Describes the way in to a node, one fact a line: a word, a space and the rest. See wayin.go.
# Usage: wayin CLIENT-ADDRESS CLIENT-PORT SERVER-ADDRESS SERVER-PORT USER...
client=$1 server=$3 port=$4 login=$5
shift 4
export LC_ALL=C
say() { tr -d '\r' | sed -n "s/^./$1 &/p"; }

for user; do
	getent passwd "$user" | { IFS=: read -r _ _ _ _ _ home _ && { readlink -f -- "$home/.ssh/authorized_keys" || echo "$home/.ssh/authorized_keys"; }; }
done | say keys

# The command line of the next sshd.
options=$(for file in /etc/default/ssh /etc/sysconfig/sshd; do [ ! -f $file ] || . $file >/dev/null; done; printf %s "$SSHD_OPTS $OPTIONS")
sockets= plan=
if [ -d /run/systemd/system ]; then
	systemctl list-units --state=running,listening --type=service,socket --plain --no-legend | cut -d' ' -f1 | say running
	boots= plan=$(plan_boot)
	for name in ssh sshd; do
		unit=$(systemctl show --property LoadState,ExecStart $name.service)
		case $unit in *LoadState=not-found*) continue ;; esac
		if starts $name.socket; then
			boots=yes sockets=$(systemctl show --value --property Listen $name.socket | sed 's/ (.*//')
		elif starts $name.service; then
			boots=yes
			! planned $name.service | grep -q ^PrivateNetwork || echo 'with PrivateNetwork, the next sshd would not be reachable' | say fault
		fi
		sandbox $name.service | say sandbox
		start=$(printf %s "$unit" | sed -n 's/.*argv\[\]=\([^;]*\) ;.*/\1 /p')
		case $start in
		*/sshd\ *) options="$(printf %s " ${start#*/sshd }" | sed 's/ \$[^ ]*//g; s/ -[De] / /g; s/ -[De] / /g') $options" ;;
		*sshd*) ;;
		*) [ -n "$sockets" ] || echo "$name.service would not run sshd" | say fault ;;
		esac
		break
	done
	[ -n "$boots" ] || echo 'no enabled unit would start sshd at boot' | say fault
	if [ -n "$plan" ] && ! starts systemd-user-sessions.service && [ "$(id -u -- "$login")" != 0 ] &&
		grep -qs '^[^#]*pam_nologin' /etc/pam.d/sshd && systemd-tmpfiles --cat-config | grep -q '^[^#]* /run/nologin '; then
		echo 'systemd-user-sessions.service would not start at boot, so only root could log in' | say fault
	fi
fi
# xargs would add a complaint of its own to sshd's status of 255.
with_options() { printf %s "$options" | xargs sh -c '"$@" || exit 1' sh "$@"; }
with_options printf '%s\n' | say option

if ! said=$(with_options sshd -t 2>&1); then
	printf '%s\n' "$said" | grep -v -e 'terminating, [0-9]* bad' -e 'Deprecated option' -e 'Unsupported option' | say sshd
elif settings=$(with_options sshd -T -C "user=$login,host=$client,addr=$client,laddr=$server,lport=$port"); then
	printf '%s\n' "${sockets:-$(printf '%s\n' "$settings" | sed -n 's/^listenaddress //Ip')}" | say listen
	{
		printf '%s\n' "$settings"
		printf '%s\n' "$settings" | sed -n 's/^hostkey //Ip' | while read -r key; do cksum "$key"; done
	} | cksum | say settings
fi

# sudo reads a file whose mode is only stricter or laxer than visudo likes. The rules that visudo quotes are left out.
if command -v visudo >/dev/null && ! said=$(visudo -c 2>&1); then
	printf '%s\n' "$said" | grep -E '^(/[^ ]*|visudo):' | grep -v -e ': parsed OK$' -e ': bad permissions' | say visudo
fi

# Neighbours remember the node's link-layer address for minutes, so a login cannot show that they have lost it.
route=$(ip -oneline route get "$client")
device=$(printf %s "$route" | sed -n 's/.* dev \([^ ]*\).*/\1/p')
gateway=$(printf %s "$route" | sed -n 's/.* via \([^ ]*\).*/\1/p')
if [ -n "$(ip neighbour show to "${gateway:-$client}" dev "$device" nud reachable nud stale nud delay nud probe)" ]; then
	echo "${gateway:-$client} $device" | say neighbour
	case $server in
	*:*) ;;
	*) ! grep -qx 8 /proc/sys/net/ipv4/conf/all/arp_ignore "/proc/sys/net/ipv4/conf/$device/arp_ignore" ||
		echo "with arp_ignore = 8, the node would not answer ARP on $device" | say fault ;;
	esac
fi
check_firewall
echo end
