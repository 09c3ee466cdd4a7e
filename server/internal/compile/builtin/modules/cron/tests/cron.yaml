- name: only removes its own files without config
  exactly: true
  resources:
    directory[/etc/cron.d]: {create: false, purge: true, purge_match: suil-*}

- name: writes a job with its variables, and escapes its command
  config:
    env: {MAILTO: "", TZ: UTC}
    jobs:
      - name: backup
        schedule: "*/15  1-5,23 * jan-mar 7"
        command: printf '%s\n' done
        env: {TZ: Asia/Tokyo}
  resources:
    service[cron]: {running: true, enabled: true}
    file[/etc/cron.d/suil-backup]:
      content: |
        # Managed by Suil. Changes made here are undone.
        MAILTO=""
        TZ="Asia/Tokyo"
        */15 1-5,23 * jan-mar 7 root printf '\%s\\n' done

- name: uses cronie on redhat, which keeps backslashes as they are
  config:
    jobs: [{name: a, schedule: "@daily", user: ann, command: printf '%s\n' done}]
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  resources:
    package[cronie]:
    service[crond]: {running: true}
    file[/etc/cron.d/suil-a]:
      content: {contains: '@daily ann printf ''\%s\n'' done'}

- name: refuses a name that cron would skip
  config: {jobs: [{name: backup.sh, schedule: "@daily", command: x}]}
  error: Cron skips

- name: refuses two jobs of one name
  config:
    jobs:
      - {name: a, schedule: "@daily", command: x}
      - {name: a, schedule: "@hourly", command: x}
  error: two jobs are named a

- name: refuses one job under two names
  config:
    jobs:
      - {name: a, schedule: "@daily", command: x}
      - {name: b, schedule: "@daily", command: x}
  error: jobs a and b are the same

- name: refuses a sixth field
  config: {jobs: [{name: a, schedule: 0 0 * * * root, command: x}]}
  error: a schedule is five fields

- name: refuses hour 24
  config: {jobs: [{name: a, schedule: 0 24 * * *, command: x}]}
  error: '"24" is no hour'

- name: refuses a step of zero
  config: {jobs: [{name: a, schedule: "*/0 * * * *", command: x}]}
  error: '"*/0" is no minute'

- name: refuses a falling range
  config: {jobs: [{name: a, schedule: 0 0 * * fri-mon, command: x}]}
  error: '"fri-mon" is no weekday'

- name: refuses a second line in a command
  config: {jobs: [{name: a, schedule: "@daily", command: "x\n* * * * * root y"}]}
  error: .command

- name: refuses a second line in a variable
  config: {env: {A: "x\n* * * * * root y"}}
  error: cron.env.A

- name: takes a folded command, and first checks its user
  config:
    jobs:
      - name: a
        schedule: "@daily"
        user: ann
        command: >
          echo one
          two
  resources:
    file[/etc/cron.d/suil-a]:
      content: |
        # Managed by Suil. Changes made here are undone.
        @daily ann echo one two
  order: ["check[cron jobs can run as ann]", "file[/etc/cron.d/suil-a]"]
