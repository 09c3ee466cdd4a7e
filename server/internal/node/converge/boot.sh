# Functions for wayin.sh that describe the next boot.

# with_own_tmp runs a command with a /tmp that ends with it. If the node cannot give it one,
# the command is at least not ended by the loss of its reader, and so can tidy up.
with_own_tmp() {
	trap '' PIPE
	unshare --mount sh -c 'mount -n -t tmpfs tmpfs /tmp || exit; "$@"; exit 0' sh "$@" || "$@"
}

# plan_boot prints the jobs of the next boot, as systemd works them out from the files on disk, and some settings of the
# units that matter here, each after its unit's name. Broken says why systemd would refuse to start one.
# It runs the generators, so it gets no right but to read.
plan_boot() {
	for systemd in /usr/lib/systemd/systemd /lib/systemd/systemd; do [ ! -x $systemd ] || break; done
	with_own_tmp setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search \
		timeout 20 $systemd --test --system --no-pager --log-target=console 2>&1 |
		grep -F -e '-> Unit ' -e '-> ExecStart:' -e 'Command Line: ' -e 'Action: ' -e 'PathExists: ' -e 'PrivateNetwork: yes' \
			-e 'NetworkNamespacePath: ' -e 'Load State: ' -e 'Requires: ' -e 'Requisite: ' -e 'BindsTo: ' -e 'Refusing' | awk '
		function check(top, unit,  needed, n) {
			if (seen[top, unit]++) return
			if (unit != top && unit in state && state[unit] != "loaded") print top " Broken: it requires " unit ", which is " state[unit]
			else for (n = split(needs[unit], needed); n; n--) check(top, needed[n])
		}
		{ sub(/^\t*(-> )?/, "") }
		/^sshd?\.[a-z]*: .*Refusing/ { sub(/: /, " Broken: "); sub(/\.? *Refusing.*/, ""); print; next }
		/^Unit Load State: / { state[unit] = $4; next }
		/^Unit / { unit = substr($2, 1, length($2) - 1); next }
		/^Action: / { print; next }
		/^(Requires|Requisite|BindsTo): / { needs[unit] = needs[unit] " " $2; next }
		/^ExecStart:/ { getline; sub(/^\t*Command Line/, "ExecStart") }
		unit ~ /^(sshd?|nftables|systemd-user-sessions)\./ { print unit, $0 }
		END { for (unit in state) if (unit ~ /^sshd?\./) check(unit, unit) }'
}

# planned sets values to what the plan gives for one setting of a unit, a value a line. It fails if there are none.
planned() {
	values=
	for line in $plan; do
		case $line in "$1 $2: "*) values=$values${line#*: }$newline ;; esac
	done
	[ -n "$values" ]
}

# starts reports whether the next boot starts a unit. Without a plan, it goes by whether the unit is enabled.
starts() {
	case $plan in
	*"Action: $1 -> start"*) ;;
	*Action:*) return 1 ;;
	*) [ "$(systemctl is-enabled "$1")" = enabled ]; return ;;
	esac
	planned "$1" AssertPathExists
	asserted=$values
	planned "$1" ConditionPathExists
	for condition in $asserted $values; do
		path=${condition% untested}
		case $path in !*) [ ! -e "${path#!}" ] ;; /*) [ -e "$path" ] ;; esac || return
	done
}

# knock loads the nftables rules on its input into a copy of the node's end of the connection, and sends a line there and back
# from a copy of the server's. Both are private networks. It prints "open" or "closed", or nothing if it cannot tell.
knock() {
	unshare --net sh -ec 'client=$1 server=$2 port=$3 device=$4 link=$5
		shift 5
		'"$copy_network"'
		[ -z "$link" ] || $far ip link set dev far address "$link" || :
		for other; do ip link add name "$other" type veth || :; done
		timeout 20 systemd-socket-activate --accept --inetd --listen "$at:$port" head -n 1 </dev/null >/dev/null &
		trap "kill $!" EXIT
		until ss -Hltn | grep -q .; do kill -0 $!; sleep 0.02; done
		connect() { $far timeout 3 bash -c "exec <>/dev/tcp/$server/$port && echo >&0 && read -r"; }
		connect
		nft -f -
		ip neighbour flush all
		$far ip neighbour flush all
		if connect; then echo open; else echo closed; fi
	' sh "$client" "$server" "$port" "$device" "$link" $(ls /sys/class/net | grep -vxF -e lo -e "$device" | grep -v ^veth | head -n 32)
}

# check_firewall tries the rules that nftables.service would load at boot.
check_firewall() {
	starts nftables.service && [ "$device" != lo ] && planned nftables.service ExecStart || return
	rules=$(printf %s "$values" | sed -n 's/^[^ ]*nft -f \(\/[^ ]*\)$/\1/p')
	[ -n "$rules" ] || return
	if ! nft -c -f "$rules"; then
		say warning "nft -c rejects $rules, so the next boot would load none of its rules"
		say rules "$(cksum <"$rules")"
		return
	fi
	grep -qE 'drop|reject|include' "$rules" || return
	verdict=$(echo "include \"$rules\"" | knock)
	[ "$verdict" != open ] || return
	# The rules in force admit the login. If they do not in the copy, it lacks something that matters.
	if [ "$verdict" = closed ] && [ "$(nft list ruleset | knock)" = open ]; then
		say fault "at the next boot, $rules would block connections from $client to port $port"
	else
		say warning "$rules, which the next boot loads, was not tried with a connection"
		say rules "$(cksum <"$rules")"
	fi
}
