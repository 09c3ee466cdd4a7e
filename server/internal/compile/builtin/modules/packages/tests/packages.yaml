- name: declares nothing without config
  exactly: true

- name: gathers what each key says of a package
  config:
    install: [curl, redis, curl]
    latest: [openssl]
    versions: {redis: 7.10}
    hold: [redis]
    unhold: [nginx]
    remove: [telnet]
  exactly: true
  resources:
    package[curl]: {state: present, version: , hold: }
    package[openssl]: {state: latest}
    package[redis]: {version: "7.10", hold: true}
    package[nginx]: {hold: false}
    package[telnet]: {state: absent}
  order: ["package[telnet]", "package[curl]"]

- name: refuses to install and remove one package
  config: {install: [curl], remove: [curl]}
  error: curl is under both remove and install

- name: refuses to hold what must be the latest
  config: {latest: [curl], hold: [curl]}
  error: curl is under both latest and hold

- name: refuses several names in one
  config: {install: "vim, git"}
  error: Write several as a list

- name: purges, and installs from files without what they recommend
  config:
    purge: [telnet]
    recommends: no
    files:
      agent: {url: "https://example.com/agent.deb", sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}
  exactly: true
  resources:
    package[telnet]: {state: absent, purge: true}
    package[agent]: {url: "https://example.com/agent.deb", recommends: false}

- name: refuses a file that comes from nowhere
  config: {files: {agent: {}}}
  error: packages.files.agent needs source or url

- name: refuses to install and purge one package
  config: {install: [curl], purge: [curl]}
  error: curl is under both purge and install

- name: answers before it installs, and chooses afterwards
  config:
    install: [vim]
    alternatives: {editor: {path: /usr/bin/vim.basic}}
    debconf:
      app/on: {type: boolean, value: Yes}
      app/word: {value: no}
      app/version: {value: 1.10}
      app/secret: {type: password, value: s3cret}
  secrets: [debconf.app/secret.value]
  resources:
    debconf[app/on]: {value: "true"}
    debconf[app/word]: {value: "no"}
    debconf[app/version]: {value: "1.10"}
    debconf[app/secret]: {sensitive: [value]}
  order: ["debconf[app/on]", "package[vim]", "alternative[editor]"]

- name: refuses a secret in an answer that anyone can read
  config: {debconf: {app/name: {value: s3cret}}}
  secrets: [debconf.app/name.value]
  error: any user of the node can read /var/cache/debconf/config.dat

- name: has no answers for redhat
  config: {debconf: {app/name: {value: a}}}
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  exactly: true
