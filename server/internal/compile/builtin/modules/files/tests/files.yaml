- name: declares nothing without config
  exactly: true

- name: declares each sort of path
  config:
    directories: {/srv/app: {owner: app, mode: 750}}
    files:
      /srv/app/empty: {content: "", mode: 0o600}
      /srv/app/old: {content: unused, state: absent}
      /srv/app/tool: {url: "https://example.com/tool", sha256: &sum e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}
    archives: {/opt/app: {url: "https://example.com/app.tgz", sha256: *sum, strip: 1}}
    links: {/etc/app: {target: /srv/app}}
    lines: [{name: editor, path: /etc/environment, line: EDITOR=vi, match: ^EDITOR=}]
  exactly: true
  resources:
    directory[/srv/app]: {owner: app, mode: 0750}
    file[/srv/app/empty]: {content: "", mode: 0600}
    file[/srv/app/old]: {state: absent, content: }
    download[/srv/app/tool]: {sha256: *sum}
    archive[/opt/app]: {strip: 1}
    symlink[/etc/app]: {target: /srv/app}
    line[editor]: {path: /etc/environment, match: ^EDITOR=}

- name: does not render inline content
  config: {files: {/etc/motd: {content: "{{ node.name }}"}}}
  resources:
    file[/etc/motd]: {content: "{{ node.name }}"}

- name: refuses two origins for one file
  config: {files: {/etc/motd: {content: a, template: b}}}
  error: /etc/motd has content and template

- name: refuses to notify a service that nothing declares
  config: {files: {/etc/motd: {content: a, notify: ngnix}}}
  error: service[ngnix]

- name: refuses to reload a service that nothing declares
  config: {lines: [{name: a, path: /etc/motd, line: a, reload: ngnix}]}
  error: service[ngnix]

- name: refuses a relative path
  config: {files: {etc/motd: {content: hello}}}
  error: by absolute path

- name: sets the mode of a file that it also edits, afterwards
  config:
    permissions: {/etc/app.conf: {mode: "u=rw,go="}}
    lines: [{name: port, path: /etc/app.conf, line: port=80}]
  resources:
    permissions[/etc/app.conf]: {mode: "u=rw,go=", requires: "line[port]"}

- name: refuses a mode that depends on a umask
  config: {permissions: {/etc/app.conf: {mode: +x}}}
  error: expected a symbolic mode

- name: passes on what reaches inside a directory or a file
  config:
    directories: {/srv/app: {owner: app, deep: true, file_mode: 640}}
    archives: {/opt/app: {url: "https://example.com/app.tgz", sha256: *sum, exclude: [docs]}}
    files: {/srv/app/seed: {content: first, replace: false}}
    lines:
      - {name: module, path: /etc/app.conf, line: load x, insert_before: BOF}
      - {name: port, path: /etc/app.conf, line: '\1:80', match: '^(listen .*):', backrefs: true}
  resources:
    directory[/srv/app]: {deep: true, file_mode: 0640}
    archive[/opt/app]: {exclude: [docs]}
    file[/srv/app/seed]: {replace: false}
    line[module]: {insert_before: BOF}
    line[port]: {backrefs: true}

- name: looks for a tree among the site's files
  config: {trees: {/srv/www: {source: www}}}
  error: there is no folder files/www

- name: refuses to download a file only once
  config: {files: {/opt/tool: {url: "https://example.com/tool", sha256: *sum, replace: false}}}
  error: drop replace

- name: lets each entry that can destroy a file allow that
  config:
    directories: {/srv/cache: {purge: yes, allow_loss: yes}}
    files: {/srv/db: {content: "", allow_loss: yes}}
    links: {/srv/log: {target: /dev/null, allow_loss: yes}}
  resources:
    directory[/srv/cache]: {allow_loss: true}
    file[/srv/db]: {allow_loss: true}
    symlink[/srv/log]: {allow_loss: true}
