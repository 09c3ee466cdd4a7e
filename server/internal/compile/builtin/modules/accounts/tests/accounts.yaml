- name: declares nothing without config
  exactly: true

- name: manages only what the data says
  config:
    users: [{name: deploy, groups: [ops]}]
    groups: [{name: ops, gid: 2000}]
  resources:
    group[ops]: {gid: 2000}
    user[deploy]: {groups: [ops], exclusive_groups: , shell: , password_hash: }
    authorized_keys[deploy]: {exclusive: false, release: true}
  order: ["group[ops]", "user[deploy]", "authorized_keys[deploy]"]

- name: gathers a user's keys from every item
  config:
    users:
      - name: deploy
        ssh_keys: &first ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
      - name: deploy
        ssh_keys: &second restrict ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
  resources:
    authorized_keys[deploy]: {keys: [*first, *second], exclusive: true}

- name: removes a user before their group
  config:
    groups: [{name: intern, state: absent}]
    users: [{name: intern, shell: /bin/sh, state: absent}]
  order: ["user[intern]", "group[intern]"]
  absent: ["authorized_keys[intern]"]

- name: passes on password ageing
  config:
    users: [{name: ann, password_max_days: 90, password_inactive_days: -1, expires: 2030-12-31}]
  resources:
    user[ann]: {password_max_days: 90, password_inactive_days: -1, expires: "2030-12-31", password_min_days: }

- name: hides a password hash
  config:
    users: [{name: deploy, password_hash: $6$salt$hash}]
  resources:
    user[deploy]: {sensitive: [password_hash]}

- name: refuses a name with a space
  config: {users: [{name: ann lee}]}
  error: The login name
