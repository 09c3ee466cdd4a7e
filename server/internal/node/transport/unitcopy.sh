# Has systemd start a copy of sshd's unit in this shell's private network, and carries one connection to it.
# It follows network.sh. unitcopy.go sets its variables.
#
# It prints "ready" before the connection. It ends with status 0 if the copy still serves after it. Otherwise it
# ends with 3, or 4 for a start command, and writes the fault, a "|" and a line of the log to descriptor 3.
# It ends with 5 if the copy is still starting when time is up. Any other status says that there was no trial.
set +e
umask 022
name=suil-trial-$$
copy=$name.service own=/run/$name units=/run/systemd/system
newline='
'
show() { systemctl show --value --property "$1" $copy; }

tidy() {
	trap '' HUP INT PIPE TERM
	kill $watcher
	systemctl stop $copy ${socket:+$name.socket} $name.target
	systemctl reset-failed $copy ${socket:+$name.socket}
	rm -rf $units/$name.* $own
} >/dev/null 2>&1
trap tidy EXIT
trap 'exit 1' HUP INT PIPE TERM

# The server sends nothing before "ready", so this read ends only when the server has gone.
exec 4<&0
{ read -r _ <&4; kill $$; } >/dev/null 3>&- &
watcher=$!
exec 4<&-

log() { journalctl --quiet --output cat --since "@$began" "$@"; }

# fail ends with the status $1 and the fault $2.
fail() {
	journalctl --sync
	printf '%s|' "$2" >&3
	{
		# The helper that binds a socket logs under no unit of ours.
		log --identifier '(sd-listen)' | grep "^$name\\."
		log --unit $copy --unit $name.socket --identifier systemd --identifier sshd --identifier '(sshd)'
	} | grep -vE 'Failed (with result|to start)' | grep -iE 'fail|error|missing|cannot|refus|must|bad ' | sed -n "1{s/^$name\.[a-z]*: //;p;}" >&3
	exit "$1"
}

# failed_command names the first of the commands in $1 that failed, of the unit $2 or else the copy. Its arguments stay on the node.
failed_command() {
	systemctl show --property "$1" "${2:-$copy}" | sed -n -E -e '/ status=0[^;]*$/d' \
		-e 's/^(Exec[A-Za-z]*)=\{ path=([^;]*) ; .* ; ignore_errors=no ; .* ; code=[a-z]+ ; status=([0-9]*)[^ ]* \}$/\1 \2 ends with status \3/p' | grep -m 1 .
}

# stopped says why the copy does not run.
stopped() {
	case $(show LoadState),$(show Result),$(show ActiveState) in
	loaded,success,activating | loaded,timeout,*) echo 'it times out' ;;
	loaded,watchdog,*) echo 'its watchdog kills it' ;;
	loaded,*) failed_command ExecStart || case $(show Result),$(show ExecMainPID) in
		success,0 | exec-condition,*) echo 'a condition is not met' ;;
		success,* | protocol,*) echo 'its program ends' ;;
		*) echo "systemd gives the result $(show Result)" ;;
		esac ;;
	*) echo 'systemd refuses the unit' ;;
	esac
}

# The copy gets a /run of its own, since the running sshd depends on its folders and its pid file there.
# It starts without them, as after a boot. All else that is in /run stays in view.
mkdir -m 755 $own $own/run $units/$copy.d ${socket:+$units/$name.socket.d} || exit 1
set -f
conditions= service= folders=sshd pid=
IFS=$newline
for line in $unit; do
	case $line in
	Condition* | Assert*) conditions=$conditions$line$newline; continue ;;
	Sockets=*) continue ;;
	PIDFile=*) pid=${line#*=}; continue ;;
	RuntimeDirectory=?*)
		words=$(printf %s "${line#*=}" | tr -d "\"'" | tr -s ' \t' '\n\n')
		folders="$folders $(printf '%s\n' $words | sed 's,[/:].*,,' | tr '\n' ' ')"
		line=RuntimeDirectory=$(printf '%s\n' $words | sed "s,^,$name/run/,; s,:\\([^:]\\),:$name/run/\\1," | tr '\n' ' ')
		;;
	esac
	service=$service$line$newline
done
unset IFS
set +f
binds=BindPaths=$own/run:/run points=
for path in /run/* /run/.[!.]*; do
	case " $folders " in *" ${path#/run/} "*) continue ;; esac
	case $path in *.pid | *[!A-Za-z0-9/._@+-]*) continue ;; esac
	if [ -L $path ] || [ -f $path ]; then cp -a $path $own/run; else binds="$binds -$path"; fi
	[ -L $path ] || [ ! -d $path ] || points="$points $own$path"
done
# systemd makes no mount point for a folder that the unit hides, and yet needs it to be there.
mkdir -p $own/run $points
! systemd-tmpfiles --cat-config | grep -q '^[^#]*/run/sshd' || mkdir $own/run/sshd

# redirect keeps the copy from a pid file, and sets path to the one that it writes instead.
redirect() {
	path=$(cd /run && readlink -m -- "$1") top=${path#/run/}
	case $path in /run/*)
		case " $folders $top " in *" ${top%%/*} "*) path=$own$path; rm -f "$path"; return ;; esac
	esac
	: >$own/pid
	binds="$binds $own/pid:$path" path=$own/pid
}
[ "${pid_file:-none}" = none ] || redirect "$pid_file"
[ -z "$pid" ] || { redirect "$pid"; pid=$path; }

earlier=
if [ -n "${environment+set}" ]; then
	(umask 077; printf '%s\n' "$environment" >$own/environment)
	earlier="EnvironmentFile=${newline}EnvironmentFile=$own/environment$newline"
fi
if [ -n "${config+set}" ]; then
	(umask 077; printf '%s\n' "$config" >$own/config)
	earlier="${earlier}BindReadOnlyPaths=$own/config:$config_file"
fi

# $unit and $socket already hold the drop-ins that apply to every unit of their type.
for type in service ${socket:+socket}; do
	for path in /etc/systemd/system*/$type.d/*.conf /run/systemd/*/$type.d/*.conf /lib/systemd/system/$type.d/*.conf /usr/local/lib/systemd/system/$type.d/*.conf; do
		[ ! -e "$path" ] || ln -sf /dev/null "$units/$name.$type.d/${path##*/}"
	done
done

network=/proc/$$/ns/net began=$(date +%s)
place=NetworkNamespacePath=$network
[ -z "$commands_only" ] || place="Type=exec${newline}ExecStart=${newline}ExecStart=sleep 60"

# The copy has none of the unit's dependencies, so it starts and stops no other.
# It runs no stop command, and ends by itself if this shell is killed.
cat >$units/$copy <<END || exit 1
[Service]
RuntimeMaxSec=15min
$service$binds
$earlier
PIDFile=$pid
ExecStop=
ExecStopPost=
Restart=no
KillMode=control-group
KillSignal=SIGKILL
$place
[Unit]
Description=Suil's trial of sshd
DefaultDependencies=no
FailureAction=none
StartLimitAction=none
$conditions
END

node() { nsenter --net=/proc/1/ns/net "$@"; }

# furnish gives the private network what a socket may bind to on the node: its addresses, the device $1, and its rules for binding.
furnish() {
	node ip -oneline address show | awk '{ sub(/\/.*/, "", $4); print "address add", $4, "dev lo", ($3 == "inet6" ? "nodad" : "") }' | ip -force -batch -
	for rule in ipv4/ip_nonlocal_bind ipv6/ip_nonlocal_bind ipv6/bindv6only; do node cat /proc/sys/net/$rule >/proc/sys/net/$rule; done
	[ -n "$1" ] || return
	case $(node ip -oneline link show dev "$1") in
	'') ;;
	*": $device"[:@]*) ip link property add dev "$device" altname "$1" ;;
	*) ip link add name "$1" type veth ;;
	esac
}

# copy_socket prints the socket's unit. It leaves out what no private network keeps apart from the running socket,
# such as a path, and link-local addresses, whose devices systemd looks up on the node.
copy_socket() {
	printf '[Unit]\nDefaultDependencies=no\n'
	printf '%s\n' "$socket" | grep -E '^(Condition|Assert)'
	echo '[Socket]'
	printf '%s\n' "$socket" | awk '/^(Id=|Service=|Symlinks=|ExecStop|Condition|Assert)/ { next }
		!/^Listen[A-Za-z]*=./ || /^Listen(Stream|Datagram)=[[0-9]/ && tolower($0) !~ /=\[fe80:/'
	if [ -n "$commands_only" ]; then
		printf 'ListenStream=\nListenStream=@%s\nBindToDevice=\n' $name
	else
		echo "$place"
	fi
}

if [ -n "$socket" ]; then
	node true || exit 1
	furnish "$(printf '%s\n' "$socket" | sed -n 's/^BindToDevice=//p' | tail -n 1)" >/dev/null
	copy_socket >$units/$name.socket
fi
# systemd forgets a unit that ends in good order, unless another names it.
printf '[Unit]\nDefaultDependencies=no\nAfter=%s\n' $copy >$units/$name.target
# Before version 242, systemd would start it in the node's own network.
[ -n "$commands_only" ] || [ "$(show NetworkNamespacePath)" = $network ] || exit 1
systemctl start $name.target || exit 1

answers() { $far timeout "$1" bash -c 'exec <>"/dev/tcp/$0/$1" && read -r' "$server" "$port"; }

# unannounced reports whether systemd is waiting for sshd itself, which already serves. sshd reports or forks before it does that.
unannounced() {
	[ "$(show SubState)" = start ] || return
	grep -qx sshd "/proc/$(show MainPID)/comm" "/proc/$(show ControlPID)/comm" && answers 1 && sleep 1 && [ "$(show SubState)" = start ]
}

# start reports whether the unit $1 starts. The unit's own timeouts decide that, unless it can be seen never to get ready.
start() {
	systemctl start "$1" >/dev/null 3>&- &
	job=$! rounds=0
	while kill -0 $job; do
		sleep 0.02
		[ $((rounds += 1)) -ge 50 ] || continue
		rounds=0
		! unannounced || fail 3 'it listens, but never tells systemd that it is ready, so it times out'
		[ "$(date +%s)" -lt $((began + 120)) ] || exit 5
	done
	wait $job && systemctl --quiet is-active "$1"
}

if [ -n "$socket" ] && ! start $name.socket; then
	fault=$(failed_command ExecStartPre,ExecStartPost $name.socket) && fail 4 "its socket's $fault"
	fail 3 'its socket cannot listen'
fi

if ! start $copy; then
	fault=$(failed_command ExecCondition,ExecStartPre,ExecStartPost) && fail 4 "$fault"
	fail 3 "$(stopped)"
fi
[ -z "$commands_only" ] || exit 0
main=$(show MainPID)
runs() { [ "$(show ActiveState),$(show MainPID)" = "active,$main" ] || fail 3 "$(stopped)"; }
limit=$(($(date +%s) + 10))
until ss -Hltn "sport = :$port" | grep -q .; do
	runs
	[ "$(date +%s)" -lt $limit ] || fail 3 "it does not listen on port $port"
	sleep 0.05
done

kill $watcher
wait $watcher
watcher=
echo ready
$far timeout 600 bash -c 'exec 3<>"/dev/tcp/$0/$1" 4<&0 || exit
	cat <&3 & down=$!
	cat <&4 >&3 & wait -n
	kill $down $!' "$server" "$port"

answers 10 || fail 3 'it answers no connection, or only one'
# The unit's own timers get their time, unless that is long. If the server has gone, the echo ends the wait.
for timer in WatchdogUSec RuntimeMaxUSec; do
	span=$(systemd-analyze timespan "$(show $timer)" | sed -n '2s/.*: \([1-9][0-9]\{0,7\}\)$/\1/p')
	limit=$(($(date +%s) + ${span:--2000000} / 1000000 + 1))
	while [ "$(date +%s)" -le $limit ]; do runs; echo; sleep 0.2; done
done
runs
exit 0
