- name: upgrades without a reboot by default
  task: upgrade
  exactly: true
  resources:
    upgrade[packages]: {security_only: false}

- name: passes on what to upgrade, and reboots if that is needed
  task: upgrade
  params: {security_only: true, exclude: [linux-*], reboot: if_needed}
  resources:
    upgrade[packages]: {security_only: true, exclude: [linux-*]}
    reboot[after the upgrade]: {if_needed: true}

- name: reboots whatever the need
  task: upgrade
  params: {reboot: always}
  resources:
    reboot[after the upgrade]: {if_needed: false}
