# Starts a throwaway service with some settings, and stops it again. It prints "started", or "failed"
# and the reason on the next line, or nothing if systemd does not take the settings.
# Usage: start SETTING...
export LC_ALL=C
unit=suil-trial-$$.service
for setting; do
	set -- "$@" --property "$setting"
	shift
done
trap 'systemctl stop $unit; systemctl reset-failed $unit' EXIT

# The running sshd has the same runtime folder, so that must outlive this service.
systemd-run --quiet --unit $unit --property TimeoutStartSec=90 "$@" --property RuntimeDirectoryPreserve=yes sleep 600
accepted=$?
state=$(systemctl show --property ActiveState,Result,ExecCondition,ExecStartPre,ExecStartPost $unit)
case $accepted$state in
0*ActiveState=active*) echo started ;;
*Result=timeout*) printf 'failed\nits start commands time out\n' ;;
*ActiveState=failed*)
	echo failed
	# The arguments stay on the node.
	printf '%s\n' "$state" | sed -n -E -e '/ status=0[^;]*$/d' \
		-e 's/^(Exec[A-Za-z]*)=\{ path=([^;]*) ; .* ; ignore_errors=no ; .* ; code=[a-z]+ ; status=([^ ]*) \}$/\1 \2 ends with status \3/p' |
		grep -m 1 . || echo 'systemd cannot start a program with them'
	;;
0*) printf 'failed\nan ExecCondition is not met\n' ;;
esac
