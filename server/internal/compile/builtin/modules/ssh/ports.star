"""What SELinux and firewalld must be told before sshd moves to a port."""

def open_port(port):
    """Declares the commands. Each runs only on a node that needs it."""
    if not port.isdigit():
        fail("%r is not a port number" % port)
    for name, script in [("label port %s for SELinux", "selinux.sh.j2"), ("open port %s in firewalld", "firewalld.sh.j2")]:
        call = ["sh", "-c", template(script), "sh", port]
        command(name % port, run = call + ["change"], unless = call + ["check"])
