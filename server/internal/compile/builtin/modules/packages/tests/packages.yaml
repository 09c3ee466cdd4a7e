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
