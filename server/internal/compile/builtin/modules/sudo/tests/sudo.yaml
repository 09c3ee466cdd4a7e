- name: only removes its own file without config
  exactly: true
  resources:
    file[/etc/sudoers.d/suil]: {state: absent, guard: true}

- name: writes defaults, then the rules in order
  config:
    defaults: [use_pty, env_keep += "EDITOR PAGER"]
    rules:
      - {name: ops, groups: [ops], commands: [/usr/bin/systemctl], nopasswd: yes}
      - {name: dba, users: [ann, Defaults], groups: [db admins], runas: postgres, commands: [ALL, "!/bin/sh"], noexec: yes}
  resources:
    file[/etc/sudoers.d/suil]:
      mode: 0440
      guard: true
      content: |
        # Managed by Suil. Changes made here are undone.
        Defaults use_pty
        Defaults env_keep += "EDITOR PAGER"

        # Rule: ops
        %ops ALL=(root) NOPASSWD: /usr/bin/systemctl

        # Rule: dba
        ann, "Defaults", "%db admins" ALL=(postgres) NOEXEC: ALL, !/bin/sh

- name: keeps a command from starting another
  config:
    rules: [{name: a, users: ann, commands: ['/bin/ls, ALL : x=#\']}]
  resources:
    file[/etc/sudoers.d/suil]:
      content: {contains: '/bin/ls\, ALL \: x\=\#\\\\'}

- name: refuses a rule for no one
  config:
    rules: [{name: a, commands: ALL}]
  error: rule a names no users and no groups

- name: refuses a relative command
  config:
    rules: [{name: a, users: ann, commands: systemctl}]
  error: absolute path

- name: refuses a second line in a command
  config:
    rules: [{name: a, users: ann, commands: "/bin/ls\neve ALL=ALL"}]
  error: .commands

- name: refuses a second line in a name
  config:
    rules: [{name: "a\neve ALL=ALL", users: ann, commands: ALL}]
  error: .name

- name: refuses two users in one
  config:
    rules: [{name: a, users: "ann,eve", commands: ALL}]
  error: .users

- name: refuses two defaults in one
  config: {defaults: ["use_pty,!authenticate"]}
  error: sudo.defaults

- name: passes on regular expressions, and needs a sudo that has them
  config:
    rules: [{name: a, users: ann, commands: ['!/bin/cat ^x[0-9]{1,3}\.key$', '^/bin/(a|b)$ c:d', '/bin/e ^#\#\$$']}]
  resources:
    check[sudo has regular expressions]:
    file[/etc/sudoers.d/suil]:
      content: {contains: '!/bin/cat ^x[0-9]{1,3}\.key$, ^/bin/(a|b)$ c\:d, /bin/e ^\#\#\$$'}

- name: keeps a regular expression from starting another command
  config:
    rules: [{name: a, users: ann, commands: ['/bin/ls ^a$, ALL, /bin/ls ^b$']}]
  error: must end at its only $

- name: keeps a regular expression from taking in the next command
  config:
    rules: [{name: a, users: ann, commands: ['/bin/ls ^a\$', '!/bin/ls ^b$']}]
  error: must end at its only $

- name: takes domain accounts, numbers, target groups and defaults for some
  config:
    defaults: ["Defaults:deploy,%ops !requiretty, !lecture", Defaults!/usr/bin/id !use_pty, Defaults use_pty]
    rules:
      - name: a
        users: "#1000"
        groups: ['EXAMPLE\Domain Admins']
        runas: [postgres, "ALL:ALL", "%ops", ":adm"]
        commands: >
          /bin/ls
          -l
  resources:
    file[/etc/sudoers.d/suil]:
      content: |
        # Managed by Suil. Changes made here are undone.
        Defaults:deploy,%ops !requiretty, !lecture
        Defaults!/usr/bin/id !use_pty
        Defaults use_pty

        # Rule: a
        #1000, %EXAMPLE\\Domain\ Admins ALL=(postgres, %ops) /bin/ls -l
        #1000, %EXAMPLE\\Domain\ Admins ALL=(ALL:ALL) /bin/ls -l
        #1000, %EXAMPLE\\Domain\ Admins ALL=(:adm) /bin/ls -l
