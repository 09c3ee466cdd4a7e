# Prints sshd's settings for a stranger, and then its account of where it read them. See sshd_setting.go.
[ ! -f /etc/default/ssh ] || . /etc/default/ssh >/dev/null
command -v sshd >/dev/null || exit 127
stranger='-C user=stranger,host=stranger.invalid,addr=192.0.2.1'
sshd $SSHD_OPTS -T $stranger || exit
sshd $SSHD_OPTS -T $stranger -ddd 2>&1 >/dev/null | grep '^debug[23]: '
exit 0
