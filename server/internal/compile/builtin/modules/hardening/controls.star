"""The controls, by name. Each declares resources with the attributes that it is given, and returns them."""

def sshd(keyword, value, accept = None, at_most = None):
    return lambda node, **common: [sshd_setting(keyword, value = value, accept = accept, at_most = at_most, **common)]

def kernel(value, *keys):
    # A node may have been booted without IPv6.
    return lambda node, **common: [sysctl(key, value = value, optional = True if ".ipv6." in key else None, **common) for key in keys]

def with_main_interface(value, name, *families):
    """For a setting whose value for all does not override that of an interface which exists already."""

    def declare(node, **common):
        main = [] if node.facts.offline else main_interface(node.facts.network)
        own = ["net.%s.conf.%s.%s" % (family, i.replace(".", "/"), name) for family in families for i in main]
        return kernel(value, *(interfaces(name, *families) + own))(node, **common)

    return declare

def main_interface(network):
    """Returns the name of the interface with the node's address, in a list. Others come and go, as containers' do."""
    main = network.ipv4 or network.ipv6
    names = [i.name for i in network.interfaces if main in [address.partition("/")[0] for address in i.addresses]]
    return [name for name in names if regex_search(name, "^[A-Za-z0-9_.-]+$")][:1]

def interfaces(name, *families):
    return ["net.%s.conf.%s.%s" % (family, scope, name) for family in families for scope in ["all", "default"]]

def modes(mode, *paths):
    # These modes only take rights away, since distributions differ in which they give.
    return lambda node, **common: [permissions(path, owner = "root", mode = mode, follow = True, **common) for path in paths]

def configuration(file, *folders):
    """For a file, and the folders whose files count as parts of it."""
    return lambda node, **common: modes("go-w", file)(node, **common) + modes("go-w", *folders)(node, entries = True, **common)

def shadow(node, **common):
    # Debian's programs check passwords as the group shadow, though some backups are root's.
    group, other = ("root", "shadow") if node.facts.os.family == "redhat" else ("shadow", "root")
    declare = modes("a-xs,g-w,o=", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/security/opasswd")
    return declare(node, group = group, accept_groups = [other], **common)

def host_keys(node, **common):
    keys = ["/etc/ssh/ssh_host_%s_key" % type for type in ["ecdsa", "ed25519", "rsa"]]
    if node.facts.os.family == "redhat":  # ssh-keysign reads them as the group ssh_keys, where there is one.
        return modes("u-x,g-wx,o=", *keys)(node, group = "root", accept_groups = ["ssh_keys"], **common)
    return modes("u-x,go=", *keys)(node, **common)

CRON = ["/etc/cron." + name for name in ["d", "hourly", "daily", "weekly", "monthly"]]

CONTROLS = {
    "sshd_empty_passwords": sshd("PermitEmptyPasswords", "no"),
    "sshd_rhosts": sshd("IgnoreRhosts", "yes", ["shosts-only"]),
    "sshd_user_environment": sshd("PermitUserEnvironment", "no"),
    "sshd_x11_forwarding": sshd("X11Forwarding", "no"),
    "sshd_auth_tries": sshd("MaxAuthTries", 6, at_most = True),
    "sshd_login_grace_time": sshd("LoginGraceTime", 60, at_most = True),
    "sshd_log_level": sshd("LogLevel", "INFO", ["VERBOSE"]),
    "sshd_root_password": sshd("PermitRootLogin", "prohibit-password", ["forced-commands-only", "no"]),
    "sshd_passwords": sshd("PasswordAuthentication", "no"),
    "sshd_host_based": sshd("HostbasedAuthentication", "no"),
    "sshd_tcp_forwarding": sshd("AllowTcpForwarding", "no"),
    "network_syn_cookies": kernel(1, "net.ipv4.tcp_syncookies"),
    "network_broadcast_pings": kernel(1, "net.ipv4.icmp_echo_ignore_broadcasts"),
    "network_bogus_errors": kernel(1, "net.ipv4.icmp_ignore_bogus_error_responses"),
    "network_source_routes": kernel(0, *interfaces("accept_source_route", "ipv4", "ipv6")),
    "network_accept_redirects": with_main_interface(0, "accept_redirects", "ipv4", "ipv6"),
    "network_send_redirects": with_main_interface(0, "send_redirects", "ipv4"),
    "network_forwarding": kernel(0, "net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding"),
    "network_reverse_path": kernel(1, *interfaces("rp_filter", "ipv4")),
    "network_router_advertisements": with_main_interface(0, "accept_ra", "ipv6"),
    "network_log_martians": kernel(1, *interfaces("log_martians", "ipv4")),
    "files_accounts": modes("a-xs,go-w", "/etc/passwd", "/etc/passwd-", "/etc/group", "/etc/group-"),
    "files_shadow": shadow,
    "files_sudoers": configuration("/etc/sudoers", "/etc/sudoers.d"),
    "files_sshd_config": configuration("/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d"),
    "files_host_keys": host_keys,
    "files_cron": configuration("/etc/crontab", *CRON),
    "files_root_home": modes("go-w", "/root"),
}
