- name: greets from the node
  config: {greeting: Hi}
  node: {name: web1}
  exactly: true
  resources:
    file[/etc/MODULE.conf]:
      mode: 0644
      content: {contains: Hi from web1, lacks: password}

- name: keeps a password private
  config: {password: made-up}
  secrets: [password]
  resources:
    file[/etc/MODULE.conf]:
      mode: 0600
      content: {contains: password = made-up}
      sensitive: [content]

- name: refuses an unknown key
  config: {greting: Hi}
  error: unknown key "greting"
