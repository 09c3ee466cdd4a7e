# Turns the shell's network, which must be a private one, into a copy of the node's end of a connection, and joins it
# to a copy of the server's end. It reads $client, $server and $device. After it, $far runs a command at the server's end,
# and $at is the node's address as it is written before a port. Both networks end with the shell.
case $server in *:*) flag=nodad at=[$server] ;; *) flag= at=$server ;; esac
join() { printf 'link set lo up\nlink set dev %s up\naddress replace %s dev %s %s\nroute replace %s dev %s\n' "$1" "$2" "$1" "$flag" "$3" "$1"; }
far=
if [ "$device" != lo ]; then
	unshare --net sleep 60 </dev/null >/dev/null 2>&1 &
	while [ /proc/$!/ns/net -ef /proc/$$/ns/net ]; do sleep 0.01; done
	exec 9</proc/$!/ns/net
	kill $!
	far="nsenter --net=/proc/$$/fd/9"
	$far ip link add name far type veth peer name "$device" netns $$
	join far "$client" "$server" | $far ip -batch -
	# /sys still shows the node's own devices. Not all have a link-layer address.
	ip link set dev "$device" address "$(cat "/sys/class/net/$device/address")" 2>/dev/null || :
fi
join "$device" "$server" "$client" | ip -batch -
