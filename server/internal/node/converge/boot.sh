# Functions for wayin.sh that describe the next boot.

# plan_boot prints the units and jobs of the next boot, as systemd works them out from the files on disk.
# It runs the generators, so it gets no right but to read.
plan_boot() {
	for systemd in /usr/lib/systemd/systemd /lib/systemd/systemd; do [ ! -x $systemd ] || break; done
	setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search \
		timeout 20 $systemd --test --system --no-pager | tr -d '\t' |
		grep -E '^(-> (Unit |Exec)|Action: |(Fragment|DropIn) Path: |Command Line: |ConditionPathExists: |PrivateNetwork: yes)'
}

# starts reports whether the next boot starts a unit. Without a plan, it goes by whether the unit is enabled.
starts() {
	case $plan in
	*"Action: $1 -> start"*) ;;
	*Action:*) return 1 ;;
	*) [ "$(systemctl is-enabled "$1")" = enabled ]; return ;;
	esac
	planned "$1" | sed -n 's/^ConditionPathExists: \([!/].*\) untested$/\1/p' | while read -r path; do
		case $path in !*) [ ! -e "${path#!}" ] ;; *) [ -e "$path" ] ;; esac || exit
	done
}

# planned prints what the plan says of a unit.
planned() { printf '%s\n' "$plan" | sed -n "/^-> Unit $1:/,/^-> Unit /p"; }

# sandbox prints the settings that confine a service, in the order in which systemd reads them.
sandbox() {
	planned "$1" | sed -n 's/^[A-Za-z]* Path: //p' | while read -r file; do cat "$file"; echo; done |
		sed -E -e '/^\s*[#;]/d' -e :a -e '/\\$/{N;s/\\\n/ /;ba}' -e 's/^\s+|\s+$//g; s/\s*=\s*/=/' |
		grep -E -e '^(Protect|Private|Restrict|SystemCall|Device|Limit)[A-Za-z]*=' -e '^[A-Za-z]+Paths=' \
			-e '^(NoNewPrivileges|CapabilityBoundingSet|SecureBits|User|Group|DynamicUser|RootDirectory|TemporaryFileSystem)=' \
			-e '^(LockPersonality|MemoryDenyWriteExecute|ProcSubset|AppArmorProfile|TasksMax|MemoryMax)='
}

# knock loads the nftables rules on its input into a copy of the node's end of the connection, and connects from a copy
# of the server's. Both are private networks. It prints "open" or "closed", or nothing if it cannot tell.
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
		timeout 20 systemd-socket-activate --accept --listen "$at:$port" true </dev/null >/dev/null &
		trap "kill $!" EXIT
		until ss -Hltn | grep -q .; do kill -0 $!; sleep 0.02; done
		connect() { $far timeout 3 bash -c ": </dev/tcp/$server/$port"; }
		connect
		nft -f -
		if connect; then echo open; else echo closed; fi
	' "$client" "$server" "$port" "$device" $(ls /sys/class/net | grep -vxF -e lo -e "$device" | grep -v ^veth | head -n 32)
}

# check_firewall tries the rules that nftables.service would load at boot.
check_firewall() {
	starts nftables.service && [ "$device" != lo ] || return
	rules=$(planned nftables.service | sed -n '/^-> ExecStart:/{n;s/^Command Line: [^ ]*nft -f \(\/[^ ]*\)$/\1/p;}')
	# Rules that do not load close nothing.
	grep -qsE 'drop|reject|include' "$rules" && nft -c -f "$rules" || return
	verdict=$(echo "include \"$rules\"" | knock)
	[ "$verdict" != open ] || return
	# The rules in force admit the login. If they do not in the copy, it lacks something that matters.
	if [ "$verdict" = closed ] && [ "$(nft list ruleset | knock)" = open ]; then
		echo "at the next boot, $rules would block connections from $client to port $port" | say fault
	else
		echo "$rules, which the next boot loads, was not tried with a connection" | say untried
		cksum <"$rules" | say rules
	fi
}

