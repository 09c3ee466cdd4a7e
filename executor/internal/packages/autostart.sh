# Stands in for $original, and drops the units in $stopped from a start or restart.
case " $* " in
*" start "* | *" restart "*) ;;
*) exec "$original" "$@" ;;
esac
others=
for word do
	shift
	case $stopped in
	*" $word "* | *" $word.service "*) continue ;;
	esac
	set -- "$@" "$word"
	case $word in
	-* | start | restart) ;;
	*) others=yes ;;
	esac
done
[ -z "$others" ] || exec "$original" "$@"
