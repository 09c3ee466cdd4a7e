# Functions for wayin.sh that describe the next boot.

# plan_boot prints the jobs of the next boot, as systemd works them out from the files on disk, and some
# settings of the units that matter here, each after its unit's name. It runs the generators, so it gets no right but to read.
plan_boot() {
	for systemd in /usr/lib/systemd/systemd /lib/systemd/systemd; do [ ! -x $systemd ] || break; done
	setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search \
		timeout 20 $systemd --test --system --no-pager |
		grep -F -e '-> Unit ' -e '-> ExecStart:' -e 'Command Line: ' -e 'Action: ' -e 'PathExists: ' -e 'PrivateNetwork: yes' \
			-e 'EnvironmentFile: ' -e 'RuntimeDirectory: ' -e 'StandardOutputFile' -e 'StandardErrorFile' |
		sed -E -n -e 's/^\t*(-> )?//' -e '/^Unit /{h;d;}' -e '/^Action: /{p;d;}' -e '/^ExecStart:/{N;s/\n\t*Command Line://;}' -e G \
			-e '/\nUnit (sshd?|nftables|systemd-user-sessions)\./s/^(.*)\nUnit (.*):$/\2 \1/p'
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

# check_needs says what a service lacks, without which systemd would not start it.
check_needs() {
	planned "$1" EnvironmentFile
	for pattern in $values; do
		case $pattern in -*) continue ;; esac
		(set +f; set -- $pattern; [ -f "$1" ]) || say fault "$1 would not start without its EnvironmentFile $pattern"
	done
	for line in $plan; do
		case $line in "$1 Standard"*File*": /"*) log=${line#*: } ;; *) continue ;; esac
		[ -d "${log%/*}/" ] || say fault "$1 would not start without the folder of $log"
	done
	# Debian's sshd needs this folder, and a boot empties /run.
	[ ! -d /run/sshd ] || planned "$1" RuntimeDirectory || { printf '%s\n' "$sshd_service"; systemd-tmpfiles --cat-config; } | grep -q '^[^#]*/run/sshd' ||
		say fault "$1 would not start, since nothing would make /run/sshd"
}

# knock loads the nftables rules on its input into a copy of the node's end of the connection, and sends a line there and back
# from a copy of the server's. Both are private networks. It prints "open" or "closed", or nothing if it cannot tell.
knock() {
	unshare --net sh -c 'unshare --net sh -ec "$0" sh $$ "$@"; exit' '
		far="nsenter --target $1 --net" client=$2 server=$3 port=$4 device=$5
		ip link add name "$device" type veth peer name far netns "$1"
		shift 5
		for other; do ip link add name "$other" type veth || :; done
		join="ip link set lo up; ip link set dev \$0 up; ip address add \$1 dev \$0 \$3; ip route add \$2 dev \$0"
		case $server in *:*) flag=nodad at=[$server] ;; *) flag= at=$server ;; esac
		sh -ec "$join" "$device" "$server" "$client" $flag
		$far sh -ec "$join" far "$client" "$server" $flag
		timeout 20 systemd-socket-activate --accept --inetd --listen "$at:$port" head -n 1 </dev/null >/dev/null &
		trap "kill $!" EXIT
		until ss -Hltn | grep -q .; do kill -0 $!; sleep 0.02; done
		connect() { $far timeout 3 bash -c "exec <>/dev/tcp/$server/$port && echo >&0 && read -r"; }
		connect
		nft -f -
		ip neighbour flush all
		$far ip neighbour flush all
		if connect; then echo open; else echo closed; fi
	' "$client" "$server" "$port" "$device" $(ls /sys/class/net | grep -vxF -e lo -e "$device" | grep -v ^veth | head -n 32)
}

# check_firewall tries the rules that nftables.service would load at boot.
check_firewall() {
	starts nftables.service && [ "$device" != lo ] && planned nftables.service ExecStart || return
	rules=$(printf %s "$values" | sed -n 's/^[^ ]*nft -f \(\/[^ ]*\)$/\1/p')
	# Rules that do not load close nothing.
	grep -qsE 'drop|reject|include' "$rules" && nft -c -f "$rules" || return
	verdict=$(echo "include \"$rules\"" | knock)
	[ "$verdict" != open ] || return
	# The rules in force admit the login. If they do not in the copy, it lacks something that matters.
	if [ "$verdict" = closed ] && [ "$(nft list ruleset | knock)" = open ]; then
		say fault "at the next boot, $rules would block connections from $client to port $port"
	else
		say untried "$rules, which the next boot loads, was not tried with a connection"
		say rules "$(cksum <"$rules")"
	fi
}
