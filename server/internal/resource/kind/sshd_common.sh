# Comes before each script that asks sshd for its settings. The file is systemd's, and a shell must not run it.
SSHD_OPTS=$(sed -n 's/^[[:space:]]*SSHD_OPTS[[:space:]]*=//p' /etc/default/ssh 2>/dev/null | tail -n 1 | tr -d "\"'\r")
# Without a port, sshd -T fails on any Match LocalPort. No block names this one.
any_port='-C lport=1'
