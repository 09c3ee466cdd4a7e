- name: makes the directory and the file the user's own
  resource: {authorized_keys: ann, keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB one\n"]}
  logins: [ann]
  observed:
    - &ann 'user {exists: true uid: 7 gid: 8}'
    - &home 'path {path: "/h" type: DIR}'
    - 'path {path: "/h/.ssh"}'
    - 'path {path: "/h/.ssh/k"}'
    - &none 'path {}'
    - &quiet 'command {}'
    - *quiet
  changes: [content]
  operations:
    - 'change_path {path: "/h/.ssh" metadata {uid: 7 gid: 8 mode: 0700} directory: true}'
    - 'change_path {path: "/h/.ssh/k" metadata {uid: 7 gid: 8 mode: 0600} file {data: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB one\n"}}'
  guard: true
- name: knows an entry by key and options and keeps the rest
  resource:
    authorized_keys: ann
    keys:
      - from="a" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB new comment
      - from="b" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
  observed:
    - *ann
    - *home
    - &ssh 'path {path: "/h/.ssh" type: DIR uid: 7 mode: 0700}'
    - 'path {path: "/h/.ssh/k" type: FILE content: "# note\nfrom=\"a\" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB old\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC\n"}'
    - *none
    - *quiet
    - *quiet
  changes: [content]
  operations:
    - 'change_path {path: "/h/.ssh/k" expect {type: FILE} file {data: "# note\nfrom=\"a\" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB old\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC\nfrom=\"b\" ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}}'
- name: refuses a linked directory
  resource: {authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}
  observed: [*ann, *home, 'path {path: "/h/.ssh" type: LINK}', 'path {path: "/root/.ssh/k" type: FILE}', *none, *quiet, *quiet]
  error: /h/.ssh is a symlink
- name: refuses a linked file
  resource: {authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}
  observed: [*ann, *home, *ssh, 'path {path: "/h/.ssh/k" type: LINK}', *none, *quiet, *quiet]
  error: /h/.ssh/k is a symlink
- name: waits for its user
  resource: {authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}
  observed: ['user {}', 'path {}', 'path {}', 'path {}', *none, *quiet, *quiet]
  error: no user "ann"
  missing: true
- {name: refuses what is not a key, resource: {authorized_keys: ann, keys: [ssh-ed25519 AAAA]}, invalid: item 1 is not}
- name: marks keys that it may later release
  resource: {authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB], exclusive: true, release: true}
  observed: [*ann, *home, *ssh, &unmarked 'path {path: "/h/.ssh/k" type: FILE content: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}', *none, *quiet, *quiet]
  changes: [content]
  operations:
    - 'change_path {path: "/h/.ssh/k" expect {type: FILE} file {data: "# Suil manages these keys, and removes any other. Module m, file \"/h/.ssh/k\".\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}}'
- name: releases the keys of a marked file
  resource: {authorized_keys: ann, release: true}
  observed: [*ann, *home, *ssh, 'path {path: "/h/.ssh/k" type: FILE content: "# Suil manages these keys, and removes any other.\n# note\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}']
  changes: [content]
  operations:
    - 'change_path {path: "/h/.ssh/k" expect {type: FILE} file {data: "# note\n"}}'
- name: releases nothing of someone else's
  resource: {authorized_keys: ann, release: true}
  observed: [*ann, *home, 'path {path: "/h/.ssh" type: DIR uid: 7 mode: 0777}', *unmarked]
- name: releases nothing of a copy from another home
  resource: {authorized_keys: ann, release: true}
  observed: [*ann, *home, *ssh, 'path {path: "/h/.ssh/k" type: FILE content: "# Suil manages these keys, and removes any other. Module m, file \"/other/.ssh/k\".\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}']
- name: releases nothing of another site's
  resource: {authorized_keys: ann, release: true}
  observed: [*ann, *home, *ssh, 'path {path: "/k" type: FILE content: "# Suil manages these keys, and removes any other. Module m, file \"/k\". Site two\nssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}']
- name: is not in effect for a user that is not allowed
  resource: &one {authorized_keys: ann, keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB]}
  observed: [*ann, *home, *ssh, &listed 'path {type: FILE uid: 7 mode: 0600 content: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n"}', *none, 'command {stdout: "AllowUsers a?\nAllowUsers bob@*\n"}', *quiet]
  ineffective: it has AllowUsers a? bob@*
- name: is in effect for a user that is allowed from somewhere
  resource: *one
  observed: [*ann, *home, *ssh, *listed, *none, 'command {stdout: "allowusers a*@10.0.0.1\ndenyusers ann@10.0.0.2\n"}', *quiet]
- name: is not in effect for a group that is denied
  resource: *one
  observed: [*ann, *home, *ssh, *listed, *none, 'command {stdout: "denygroups dom*\nsuil-group domain users\n"}', *quiet]
  ineffective: it has DenyGroups dom*
- name: does not judge a setting that depends on the address
  resource: *one
  observed: [*ann, *home, *ssh, *listed, *none, 'command {stdout: "pubkeyauthentication no\n"}', 'command {stdout: "pubkeyauthentication\n"}']
- name: is not in effect with a type of key that sshd refuses
  resource: *one
  observed: [*ann, *home, *ssh, *listed, *none, 'command {stdout: "pubkeyacceptedkeytypes rsa-sha2-512\n"}', *quiet]
  ineffective: item 1 is of the type ssh-ed25519
- name: is not in effect behind a closed directory
  resource: *one
  observed: [*ann, *home, *ssh, *listed, *none, 'command {stdout: "suil-unreadable yes\n"}', *quiet]
  ineffective: shuts the user out
