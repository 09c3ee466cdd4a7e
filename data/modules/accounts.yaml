accounts:
  groups:
    - name: oncall
  users:
    - name: release
      comment: Ships new versions
      groups: [oncall]
      shell: /bin/bash
