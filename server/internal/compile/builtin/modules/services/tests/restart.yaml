- name: restarts the unit
  task: restart
  params: {unit: nginx}
  exactly: true
  resources:
    service[nginx]: {running: true, restart: true}
