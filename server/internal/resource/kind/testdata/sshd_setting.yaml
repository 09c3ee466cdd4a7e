- name: writes nothing while the value is right
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "x11forwarding no\n"}'
  guard: true
- name: leaves a stricter value alone
  resource: {sshd_setting: PermitRootLogin, value: "yes", accept: [prohibit-password]}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "permitrootlogin without-password\n"}'
  guard: true
- name: leaves a lower number alone
  resource: {sshd_setting: LoginGraceTime, value: 60, at_most: true}
  observed: ['path {}', 'command {stdout: "logingracetime 30\n"}']
  guard: true
- name: does not take 0 for a lower number
  resource: {sshd_setting: LoginGraceTime, value: 60, at_most: true}
  observed: ['path {path: "/f"}', 'command {stdout: "logingracetime 0\ndebug2: /etc/ssh/sshd_config line 1: new include /etc/ssh/sshd_config.d/*.conf\n"}']
  guard: true
  changes: ["value: 0 -> 60"]
  operations: ['change_path {path: "/f" file {data: "# Managed by Suil. Changes made here are undone.\nLoginGraceTime 60\n"}}']
- name: wins over the main file and later drop-ins
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "x11forwarding yes\ndebug2: /etc/ssh/sshd_config line 12: new include /etc/ssh/sshd_config.d/*.conf\r\ndebug2: /etc/ssh/sshd_config line 12: including /etc/ssh/sshd_config.d/50-cloud.conf\r\ndebug3: /etc/ssh/sshd_config.d/50-cloud.conf:1 setting X11Forwarding yes\r\ndebug3: /etc/ssh/sshd_config:90 setting X11Forwarding yes\r\n"}'
  guard: true
  changes: ["value: yes -> no"]
  operations: ['change_path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf" file {data: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}}']
- name: loses to an earlier drop-in
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "x11forwarding yes\ndebug2: /etc/ssh/sshd_config line 12: new include /etc/ssh/sshd_config.d/*.conf\r\ndebug2: /etc/ssh/sshd_config line 12: including /etc/ssh/sshd_config.d/00-a.conf\r\ndebug3: /etc/ssh/sshd_config.d/00-a.conf:3 setting X11Forwarding yes\r\n"}'
  guard: true
  changes: ["value: yes -> no"]
  operations: ['change_path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf" file {data: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}}']
  ineffective: because of /etc/ssh/sshd_config.d/00-a.conf:3
- name: loses to a line above the Include, though its file is right
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf" type: FILE content: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}'
    - 'command {stdout: "x11forwarding yes\ndebug3: /etc/ssh/sshd_config:1 setting X11Forwarding yes\r\ndebug2: /etc/ssh/sshd_config line 12: new include /etc/ssh/sshd_config.d/*.conf\r\n"}'
  guard: true
  ineffective: because of /etc/ssh/sshd_config:1
- name: loses to a Match block for everyone
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf" type: FILE content: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}'
    - 'command {stdout: "x11forwarding yes\ndebug2: /etc/ssh/sshd_config line 12: new include /etc/ssh/sshd_config.d/*.conf\r\ndebug2: parse_server_config_depth: config reprocess config len 9\r\ndebug3: reprocess config:130 setting X11Forwarding yes\r\n"}'
  guard: true
  ineffective: because of /etc/ssh/sshd_config:130
- name: needs sshd to read its folder
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "x11forwarding yes\n"}'
  guard: true
  changes: ["value: yes -> no"]
  operations: ['change_path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf" file {data: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}}']
  ineffective: does not read
- name: loses to a file of the catalogue
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/etc/ssh/sshd_config.d/01-suil-x11forwarding.conf"}'
    - 'command {stdout: "x11forwarding no\ndebug2: /etc/ssh/sshd_config line 12: new include /etc/ssh/sshd_config.d/*.conf\r\n"}'
  guard: true
  others: [{file: /etc/ssh/sshd_config.d/00-suil.conf, content: "X11Forwarding yes\n"}]
  ineffective: the site's own
- name: takes no second line
  resource: {sshd_setting: Banner, value: "none\nPermitRootLogin yes"}
  invalid: single line
- name: fails for a Match block, however it is spelt
  resource: {sshd_setting: PasswordAuthentication, value: "no", exceptions: [User ann]}
  observed:
    - 'path {}'
    - >-
      command {stdout: "passwordauthentication no\nsuil-file /c\nsuil-line \nsuil-line Match User ann\nsuil-line PasswordAuthentication yes\n"
      "suil-line match  Address 10.0.0.0/8 # office\nsuil-line \tpasswordauthentication = \"yes\"\n"}
  guard: true
  ineffective: "/c:5 sets PasswordAuthentication yes under Match Address 10.0.0.0/8: take"
- name: fails for a file that a Match block includes, and an older keyword
  resource: {sshd_setting: KbdInteractiveAuthentication, value: "no"}
  observed:
    - 'path {}'
    - >-
      command {stdout: "kbdinteractiveauthentication no\ndebug2: /c line 2: including /d (parse only)\n"
      "suil-file /c\nsuil-line Match Group g\nsuil-line Include /d\nsuil-file /d\nsuil-line ChallengeResponseAuthentication yes\n"}
  guard: true
  ineffective: /d:1 sets KbdInteractiveAuthentication yes under Match Group g
- name: passes a block that agrees, and ends a block with its file
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {}'
    - >-
      command {stdout: "x11forwarding no\ndebug2: /c line 1: including /d\n"
      "suil-file /c\nsuil-line Include /d\nsuil-line X11Forwarding yes\nsuil-file /d\nsuil-line Match User u\nsuil-line X11Forwarding No # as all\n"}
  guard: true
- name: fails for a Match block that the catalogue is about to write
  resource: {sshd_setting: X11Forwarding, value: "no"}
  others: [{file: /etc/ssh/sshd_config.d/00-suil.conf, content: "Match User u\n  X11Forwarding yes\n"}]
  observed: ['path {}', 'command {stdout: "x11forwarding no\n"}']
  guard: true
  ineffective: 00-suil.conf:2 sets X11Forwarding yes
- name: is not content with a Match block that leaves some out
  resource: {sshd_setting: X11Forwarding, value: "no"}
  observed:
    - 'path {path: "/f"}'
    - >-
      command {stdout: "x11forwarding no\nsuil-global x11forwarding yes\ndebug2: /etc/ssh/sshd_config line 1: new include /etc/ssh/sshd_config.d/*.conf\n"
      "debug2: parse_server_config_depth: config reprocess config len 9\ndebug3: reprocess config:130 setting X11Forwarding no\n"}
  guard: true
  changes: ["value: yes -> no"]
  operations: ['change_path {path: "/f" file {data: "# Managed by Suil. Changes made here are undone.\nX11Forwarding no\n"}}']
