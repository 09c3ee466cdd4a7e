- name: declares nothing without config
  exactly: true

- name: unmounts from the inside, then mounts from the outside
  config:
    filesystems:
      /srv/a/b: {source: tmpfs, type: tmpfs, options: [size=1m, nodev]}
      /srv/a: {source: LABEL=a}
      /old: {state: absent}
      /old/inner: {state: absent}
  resources:
    mount[/srv/a/b]: {source: tmpfs, type: tmpfs, options: [size=1m, nodev]}
    mount[/old]: {state: absent}
  order: ["mount[/old/inner]", "mount[/old]", "mount[/srv/a]", "mount[/srv/a/b]"]
