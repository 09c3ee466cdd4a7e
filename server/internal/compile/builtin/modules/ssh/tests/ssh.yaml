- name: only removes its own files without config
  exactly: true
  resources:
    file[/etc/ssh/sshd_config.d/00-suil.conf]: {state: absent}
    file[/etc/systemd/system/ssh.socket.d/zz-suil.conf]: {state: absent}
    block[known hosts]: {state: absent}
    command[reload sshd]: {on_refresh: true}

- name: writes each keyword its own way, and globals before Match
  config:
    match:
      - {name: Group sftp, settings: {ForceCommand: internal-sftp}}
    settings:
      PasswordAuthentication: no
      UseDNS: false
      StreamLocalBindMask: 0177
      AllowUsers: [ann, bob]
      Ciphers: [aes256-ctr, aes128-ctr]
      Port: [22, 2222]
  resources:
    file[/etc/ssh/sshd_config.d/00-suil.conf]:
      guard: true
      content: |
        # Managed by Suil. Changes made here are undone.
        Port 22
        Port 2222
        PasswordAuthentication no
        UseDNS no
        StreamLocalBindMask 0177
        AllowUsers ann bob
        Ciphers aes256-ctr,aes128-ctr

        Match Group sftp
            ForceCommand internal-sftp
    command[reload sshd]: {refresh_on: "file[/etc/ssh/sshd_config.d/00-suil.conf]"}
    check[sshd uses its settings]:

- name: tells the socket where to listen
  config:
    settings: {port: 2222, ListenAddress: [192.0.2.1, "::1", "192.0.2.2:22"]}
  resources:
    file[/etc/systemd/system/ssh.socket.d/zz-suil.conf]:
      guard: true
      content:
        contains: |
          ListenStream=
          ListenStream=192.0.2.1:2222
          ListenStream=[::1]:2222
          ListenStream=192.0.2.2:22
    check[sshd listens on 192.0.2.2:22]: {tcp: "192.0.2.2:22"}

- name: prepares each port but 22 once
  config:
    settings: {Port: [22, 2222], ListenAddress: [192.0.2.1, "::1"]}
  resources:
    command[label port 2222 for SELinux]:
    command[open port 2222 in firewalld]:

- name: reloads sshd.service on redhat
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  resources:
    command[reload sshd]:
      run: {contains: try-reload-or-restart sshd.service}

- name: refuses a second line in a value
  config: {settings: {Banner: "none\nPermitRootLogin yes"}}
  error: ssh.settings.Banner

- name: refuses a second line in a list
  config: {settings: {AllowUsers: ["ann\nPermitRootLogin yes"]}}
  error: ssh.settings.AllowUsers

- name: refuses a keyword of two words
  config: {settings: {PermitRootLogin yes: no}}
  error: not allowed as a key

- name: refuses Match among the globals
  config: {settings: {Match: User ann}}
  error: Match is not a setting

- name: refuses one keyword in two cases
  config: {settings: {UseDNS: no, usedns: yes}}
  error: usedns is set twice
