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
      content: {contains: '/bin/ls\, ALL \: x\=\#\\'}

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
