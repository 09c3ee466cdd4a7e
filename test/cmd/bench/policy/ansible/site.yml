- hosts: all
  gather_facts: false
  tasks:
    - apt: {name: [curl, htop, jq, less, rsync, tree]}
    - group: {name: "team{{ item }}", gid: "{{ 2000 + item }}"}
      loop: "{{ range(5) | list }}"
    - user: {name: "app{{ item }}", uid: "{{ 3000 + item }}", group: "team{{ item % 5 }}", shell: /bin/sh}
      loop: "{{ range(10) | list }}"
    - file: {path: "/srv/bench/{{ item }}", state: directory, owner: root, group: root, mode: "0750"}
      loop: "{{ range(10) | list }}"
    - template: {src: app.conf.j2, dest: "/srv/bench/{{ item % 10 }}/{{ item }}.conf", owner: root, group: root, mode: "0640"}
      loop: "{{ range(65) | list }}"
    - systemd: {name: "bench{{ item }}", state: started, enabled: true}
      loop: "{{ range(4) | list }}"
