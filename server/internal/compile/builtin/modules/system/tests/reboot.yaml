- name: only reboots, whatever the module's config
  task: reboot
  config: {timezone: UTC}
  exactly: true
  resources:
    reboot[system]: {if_needed: false}
