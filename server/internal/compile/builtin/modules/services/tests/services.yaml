- name: declares nothing without config
  exactly: true

- name: writes a unit and a drop-in, and restarts on either
  config:
    units:
      - name: worker
        running: yes
        unit:
          Service: {ExecStart: /bin/work, Environment: [A=1, B=2], PrivateTmp: yes}
        drop_ins:
          command: {Service: {ExecStart: ["", /bin/work --fast]}}
  resources:
    file[/etc/systemd/system/worker.service]:
      content: |
        # Managed by Suil. Changes made here are undone.

        [Service]
        ExecStart=/bin/work
        Environment=A=1
        Environment=B=2
        PrivateTmp=yes
    file[/etc/systemd/system/worker.service.d/suil-command.conf]:
      content: {contains: "ExecStart=\nExecStart=/bin/work --fast\n"}
    service[worker]:
      running: true
      enabled:
      refresh_on:
        - file[/etc/systemd/system/worker.service]
        - file[/etc/systemd/system/worker.service.d/suil-command.conf]

- name: removes the drop-ins that left the data
  config:
    units: [{name: nginx}, {name: cron}]
  collected:
    drop_ins:
      - /etc/systemd/system/gone.timer.d/suil-old.conf
      - /etc/systemd/system/nginx.service.d/suil-old.conf
  resources:
    file[/etc/systemd/system/gone.timer.d/suil-old.conf]: {state: absent}
    service[nginx]: {refresh_on: "file[/etc/systemd/system/nginx.service.d/suil-old.conf]"}
    service[cron]: {refresh_on: []}

- name: restarts the instances of a template
  config:
    units:
      - {name: queue@mail, running: yes}
      - {name: queue@, unit: {Service: {ExecStart: /bin/queue %i}}}
  resources:
    service[queue@mail]: {refresh_on: "file[/etc/systemd/system/queue@.service]"}
  absent: ["service[queue@]"]

- name: stops a unit before it removes its file
  config: {units: [{name: backup.timer, state: absent}]}
  resources:
    service[backup.timer]: {running: false, enabled: false}
    file[/etc/systemd/system/backup.timer]: {state: absent, requires: "service[backup.timer]"}

- name: refuses two unit files for one unit
  config:
    units:
      - {name: a, unit: {Service: {ExecStart: /bin/one}}}
      - {name: a.service, unit: {Service: {ExecStart: /bin/other}}}
  error: file[/etc/systemd/system/a.service]

- name: refuses a second line in a value
  config: {units: [{name: a, unit: {Service: {User: "ann\nUser=root"}}}]}
  error: A value on one line

- name: refuses a value that would swallow the next line
  config: {units: [{name: a, unit: {Service: {ExecStart: '/bin/a \', User: ann}}}]}
  error: does not end in a backslash

- name: refuses a name that leaves the folder
  config: {units: [{name: ../a}]}
  error: .name
