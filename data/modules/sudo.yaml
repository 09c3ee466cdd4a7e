sudo:
  rules:
    - name: on call reads the journal
      groups: [oncall]
      commands: [/usr/bin/journalctl --no-pager]
      nopasswd: yes
