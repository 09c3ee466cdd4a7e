# Stands in for $original, and drops the units in $stopped from a start or restart.
# A unit's aliases may have come with this very package.
is_stopped() {
	for name in "$1" "$1.service" $(systemctl show --value --property Names -- "$1" 2>/dev/null); do
		case $stopped in *" $name "*) return ;; esac
	done
	return 1
}
is_start() { [ "$1" = start ] || [ "$1" = restart ]; }

first= second=
for word do
	case $word in -*) continue ;; esac
	if [ -z "$first" ]; then first=$word; else second=${second:-$word}; fi
done

# invoke-rc.d takes one unit, an action, and then arguments for the unit's script.
if [ "${0##*/}" = invoke-rc.d ]; then
	is_start "$second" && is_stopped "$first" || exec "$original" "$@"
	exit 0
fi

# deb-systemd-invoke takes an action, and then units.
is_start "$first" || exec "$original" "$@"
others=
for word do
	shift
	! is_stopped "$word" || continue
	set -- "$@" "$word"
	case $word in -* | "$first") ;; *) others=yes ;; esac
done
[ -z "$others" ] || exec "$original" "$@"
