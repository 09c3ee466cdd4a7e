description: Holds sshd, the kernel's network settings and sensitive files to a baseline, as controls that can be reported on.
independent: true
config:
  type: object
  properties:
    controls:
      description: Whether each control applies.
      type: object
      default: {}
      properties:
        sshd_empty_passwords: {type: boolean, default: true, description: "`PermitEmptyPasswords no`."}
        sshd_rhosts: {type: boolean, default: true, description: "`IgnoreRhosts yes`."}
        sshd_user_environment: {type: boolean, default: true, description: "`PermitUserEnvironment no`."}
        sshd_x11_forwarding: {type: boolean, default: true, description: "`X11Forwarding no`."}
        sshd_auth_tries: {type: boolean, default: true, description: "`MaxAuthTries 6`, or fewer."}
        sshd_login_grace_time: {type: boolean, default: true, description: "`LoginGraceTime 60`, or less."}
        sshd_log_level: {type: boolean, default: true, description: "`LogLevel INFO`, or `VERBOSE`."}
        sshd_root_password: {type: boolean, default: false, description: "`PermitRootLogin prohibit-password`, or stricter. It locks out whoever logs in as root by password."}
        sshd_passwords: {type: boolean, default: false, description: "`PasswordAuthentication no`. It locks out whoever has no key, unless PAM asks for the password under `KbdInteractiveAuthentication`."}
        sshd_host_based: {type: boolean, default: false, description: "`HostbasedAuthentication no`. Some clusters log in that way."}
        sshd_tcp_forwarding: {type: boolean, default: false, description: "`AllowTcpForwarding no`. It breaks tunnels and jump hosts."}
        network_syn_cookies: {type: boolean, default: true, description: "Answer a flood of connections with SYN cookies."}
        network_broadcast_pings: {type: boolean, default: true, description: "Ignore pings to a broadcast address."}
        network_bogus_errors: {type: boolean, default: true, description: "Do not log bogus ICMP errors."}
        network_source_routes: {type: boolean, default: true, description: "Refuse packets that dictate their own route."}
        network_accept_redirects: {type: boolean, default: true, description: "Ignore ICMP redirects."}
        network_send_redirects: {type: boolean, default: true, description: "Send no ICMP redirects. A router still forwards."}
        network_forwarding: {type: boolean, default: false, description: "Forward no packets. It breaks routers, VPN servers and container hosts."}
        network_reverse_path: {type: boolean, default: false, description: "Drop packets whose reply would leave by another interface. It breaks asymmetric routing."}
        network_router_advertisements: {type: boolean, default: false, description: "Ignore IPv6 router advertisements. It breaks IPv6 autoconfiguration."}
        network_log_martians: {type: boolean, default: false, description: "Log packets with impossible addresses. It can flood the log."}
        files_accounts: {type: boolean, default: true, description: "Only root may write `/etc/passwd`, `/etc/group` and their backups."}
        files_shadow: {type: boolean, default: true, description: "Only root may write `/etc/shadow`, `/etc/gshadow`, their backups and `/etc/security/opasswd`, and only the group `shadow` or `root` may also read them."}
        files_sudoers: {type: boolean, default: true, description: "Only root may write `/etc/sudoers`, `/etc/sudoers.d` and the files in it."}
        files_sshd_config: {type: boolean, default: true, description: "Only root may write `/etc/ssh/sshd_config`, `/etc/ssh/sshd_config.d` and the files in it."}
        files_host_keys: {type: boolean, default: true, description: "Only root may read sshd's private keys, and on Red Hat the group `ssh_keys`."}
        files_cron: {type: boolean, default: true, description: "Only root may write `/etc/crontab`, `/etc/cron.d`, `/etc/cron.hourly` to `/etc/cron.monthly`, and the files in those."}
        files_root_home: {type: boolean, default: true, description: "Only root may write `/root`."}
    exceptions:
      description: By control of sshd, the `Match` blocks that may set another value.
      type: object
      default: {}
      additionalProperties:
        description: The criteria of each block, such as `Address 10.0.0.0/8`.
        type: array
        items: {type: string}
    tags:
      description: Further tags by control, such as its number in your own standard.
      type: object
      default: {}
      additionalProperties:
        description: The tags.
        type: array
        items: {type: string}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
