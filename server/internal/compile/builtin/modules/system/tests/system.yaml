- name: declares nothing without config
  exactly: true

- name: lets Debian resolve its own name
  config: {hostname: web1.example.com}
  resources:
    hostname[web1.example.com]:
    line[own host name]: {path: /etc/hosts, line: 127.0.1.1 web1.example.com web1}

- name: names the zone in both places on Debian 12
  config: {timezone: Europe/Dublin}
  resources:
    symlink[/etc/localtime]: {target: /usr/share/zoneinfo/Europe/Dublin}
    file[/etc/timezone]: {content: "Europe/Dublin\n"}

- name: leaves out /etc/timezone on Debian 13
  config: {timezone: UTC}
  facts: {os: {family: debian, distro: debian, release: 13}}
  absent: ["file[/etc/timezone]"]

- name: needs neither extra file on redhat
  config: {hostname: web1, timezone: UTC}
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  exactly: true
  resources:
    hostname[web1]:
    package[tzdata]:
    symlink[/etc/localtime]:

- name: refuses a zone that leaves the folder
  config: {timezone: ../../../etc/shadow}
  error: system.timezone

- name: refuses a second line in a host name
  config: {hostname: "web1\n192.0.2.1 bank"}
  error: system.hostname

- name: leaves a line that has the name as it is
  config: {hostname: web1}
  collected: {hosts: "127.0.1.1\tWeb1.example.org web1 wiki\n"}
  resources:
    line[own host name]: {line: "127.0.1.1\tWeb1.example.org web1 wiki"}

- name: keeps the domain, the aliases and the comment through a renaming
  config: {hostname: web1}
  facts: {hostname: old}
  collected: {hosts: "127.0.1.1 old.example.org old wiki # ours\n127.0.1.1 other\n"}
  resources:
    line[own host name]: {line: "127.0.1.1 web1.example.org web1 wiki # ours", match: {contains: ours$}}

- name: puts a qualified name first
  config: {hostname: web1.example.com}
  facts: {hostname: old}
  collected: {hosts: "127.0.1.1 old.example.org old wiki\n"}
  resources:
    line[own host name]: {line: 127.0.1.1 web1.example.com web1 wiki}

- name: gives no loopback address to a name that has a real one
  config: {hostname: web1}
  collected: {hosts: "192.0.2.10 web1.example.org web1\n"}
  absent: ["line[own host name]"]

- name: nor to its short form
  config: {hostname: web1.example.org}
  collected: {hosts: "192.0.2.10 web1\n"}
  resources:
    line[own host name]: {line: 127.0.1.1 web1.example.org}

- name: generates each locale once, before it becomes the default
  config: {locale: de_DE.utf8, locales: [de_DE.UTF-8, C.UTF-8, ca_ES.UTF-8@valencia]}
  exactly: true
  resources:
    package[locales]:
    line[locale de_DE.UTF-8]: {path: /etc/locale.gen, line: de_DE.UTF-8 UTF-8}
    line[locale ca_ES.UTF-8@valencia]: {line: ca_ES.UTF-8@valencia UTF-8}
    command[generate locales]:
    line[default locale]: {path: /etc/default/locale, line: LANG=de_DE.UTF-8, requires: ["command[generate locales]"]}

- name: installs a language pack on redhat
  config: {locale: de_DE.UTF-8}
  facts: {os: {family: redhat, distro: rocky, release: 9}}
  exactly: true
  resources:
    package[glibc-langpack-de]:
    line[default locale]: {path: /etc/locale.conf}

- name: gives a kernel module its options, loads it, and only then keeps it for the next boot
  config: {kernel_modules: {load: [nf-conntrack], options: {nf_conntrack: {hashsize: 65536, label: a b}}}}
  resources:
    file[/etc/modprobe.d/zz-suil-nf_conntrack.conf]: {content: {contains: "options nf_conntrack hashsize=65536 label=\"a b\"\n"}}
    file[/etc/modules-load.d/suil-nf_conntrack.conf]: {requires: ["command[load the kernel module nf_conntrack]"]}
  order: ["file[/etc/modprobe.d/zz-suil-nf_conntrack.conf]", "command[load the kernel module nf_conntrack]"]

- name: blacklists a kernel module without unloading it
  config: {kernel_modules: {blacklist: [usb-storage]}}
  exactly: true
  resources:
    file[/etc/modprobe.d/zz-suil-usb_storage.conf]: {content: {contains: "blacklist usb_storage\ninstall usb_storage /bin/false\n"}}
    file[/etc/modules-load.d/suil-usb_storage.conf]: {state: absent}

- name: refuses to load and blacklist one kernel module
  config: {kernel_modules: {load: [usb-storage], blacklist: [usb_storage]}}
  error: usb_storage is under both load and blacklist

- name: refuses a second line in a kernel module's option
  config: {kernel_modules: {options: {loop: {max_loop: "1\ninstall loop /bin/true"}}}}
  error: system.kernel_modules.options.loop.max_loop

- name: leaves the running kernel out of an image
  config: {kernel_modules: {load: [loop], unload: [floppy]}, swap: {/swapfile: {size: 2G}, /swap.img: {state: absent}}}
  facts: {offline: true}
  resources:
    file[/etc/modules-load.d/suil-loop.conf]:
    command[make the swap file /swapfile]: {run: {contains: "--length 2147483648", lacks: [swapon, swapoff]}}
    line[swap /swapfile]: {line: /swapfile none swap defaults 0 0}
    command[load the kernel module loop]: {live: true}
    command[unload the kernel module floppy]: {live: true}
    command[switch on the swap /swapfile]: {live: true}
    command[switch off the swap /swap.img]: {live: true}

- name: leaves a file that is not swap space alone
  config: {swap: {/srv/data: {size: 1G}}}
  collected: {swap /srv/data: {status: 1, stdout: "", stderr: ""}}
  error: /srv/data exists and is not a swap file

- name: never formats a device
  config: {swap: {/dev/sdb: {size: 1G}}}
  error: which Suil never formats

- name: never deletes a device
  config: {swap: {/dev/sdb: {state: absent}}}
  exactly: true
  resources:
    line[swap /dev/sdb]: {state: absent}
    command[switch off the swap /dev/sdb]:

- name: says what a locale without a character set lacks
  config: {locales: [de_DE@euro]}
  error: must have a language and a character set
