# Each line of input lists the running children, as in "end:12 await:34". The last line counts.
# With an argument, this exits only when they have all gone.
while read -r line; do running=$line; done

# describe sets the state, parent and session of a process. Its name may hold any character.
describe() {
	stat=
	while read -r line; do stat=$line; done <"/proc/$1/stat"
	set -- ${stat##*) }
	state=${1:-Z} parent=$2 session=$4
}

doomed=' ' awaited=
for child in $running; do
	case $child in
	end:*) doomed="$doomed${child#*:} " ;;
	*) awaited="$awaited ${child#*:}" ;;
	esac
done

# A stopped process starts no other, and keeps its own children where they can be found.
known=' '
while [ "$doomed" != "$known" ]; do
	known=$doomed
	kill -STOP $doomed
	for pid in /proc/[0-9]*; do
		pid=${pid#/proc/}
		describe "$pid"
		case $doomed in
		*" $pid "*) ;;
		*" $parent "* | *" $session "*) doomed="$doomed$pid " ;;
		esac
	done
done
[ "$doomed" = ' ' ] || kill -KILL $doomed

[ $# = 0 ] || for pid in $doomed $awaited; do
	while describe "$pid"; [ "$state" != Z ]; do sleep 0.1 || sleep 1; done
done
exit 0
