- name: only removes its own files without config
  exactly: true
  resources:
    directory[/etc/apt/sources.list.d]: {create: false, purge_match: suil-*}
    directory[/etc/apt/keyrings]: {create: false, purge_match: suil-*}

- name: trusts an apt key for its own source alone
  config: &both
    apt:
      - name: own
        uris: https://apt.example.com
        suites: bookworm
        components: [main, contrib]
        key: -----BEGIN PGP PUBLIC KEY BLOCK-----
    dnf:
      - name: own
        baseurl: https://rpm.example.com/$basearch
        priority: 10
        key: -----BEGIN PGP PUBLIC KEY BLOCK-----
  resources:
    file[/etc/apt/keyrings/suil-own.asc]: {mode: 0644}
    file[/etc/apt/sources.list.d/suil-own.sources]:
      content: |
        # Managed by Suil. Changes made here are undone.
        Types: deb
        URIs: https://apt.example.com
        Suites: bookworm
        Components: main contrib
        Signed-By: /etc/apt/keyrings/suil-own.asc
  absent: ["file[/etc/yum.repos.d/suil-own.repo]"]

- name: writes the dnf repositories on redhat
  config: *both
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  resources:
    file[/etc/yum.repos.d/suil-own.repo]:
      content: |
        # Managed by Suil. Changes made here are undone.
        [own]
        name=own
        baseurl=https://rpm.example.com/$basearch
        priority=10
        enabled=1
        gpgcheck=1
        gpgkey=file:///etc/pki/rpm-gpg/suil-own.asc
  absent: ["file[/etc/apt/sources.list.d/suil-own.sources]"]

- name: refuses a suite without components
  config: {apt: [{name: a, uris: "file:/srv", suites: bookworm}]}
  error: suite bookworm needs components

- name: refuses a flat repository with components
  config: {apt: [{name: a, uris: "file:/srv", suites: ./, components: main}]}
  error: suite ./ takes no components

- name: refuses a second field in a value
  config: {apt: [{name: a, uris: "file:/srv\nTrusted:yes", suites: ./}]}
  error: One word
