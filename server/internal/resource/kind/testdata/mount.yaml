- name: is mounted before it is listed
  resource: {mount: /my data, source: LABEL=d, type: ext4, options: [noatime]}
  others: [{mount: /other, source: x}]
  observed: ['path {path: "/etc/fstab"}', 'mount {}']
  changes: ["mounted: false -> true", content]
  operations:
    - >-
      run {command {argv: ["mount", "--types", "ext4", "--options", "noatime,X-mount.mkdir", "--source", "LABEL=d", "--target", "/my data"]}
      undo {argv: ["umount", "--", "/my data"]}}
    - 'change_path {path: "/etc/fstab" file {data: "LABEL=d /my\\040data ext4 noatime 0 0\n"}}'
- name: allows for what the kernel adds and hides, and for the layout of its line
  resource: {mount: /m, source: tmpfs, type: tmpfs, options: "size=1m,mode=1777,nofail,user,exec"}
  observed:
    - 'path {type: FILE content: "# c\ntmpfs\t/m/  tmpfs  size=1m,mode=1777,nofail,user,exec\n"}'
    - 'mount {same_source: true mount {type: "tmpfs" options: ["rw", "nosuid", "nodev", "relatime", "size=1024k", "inode64"]}}'
- name: is remounted when a flag was changed by hand
  resource: {mount: /m, options: noexec}
  observed: ['path {type: FILE content: "/dev/a /m xfs noexec 0 2\n"}', 'mount {mount {type: "xfs" options: "rw"}}']
  changes: ["options: rw -> noexec"]
  operations:
    - >-
      run {command {argv: ["mount", "--types", "xfs", "--options", "remount,rw,suid,dev,exec,atime,relatime,noexec", "--source", "/dev/a", "--target", "/m"]}
      undo {argv: ["mount", "--types", "xfs", "--options", "remount,rw,suid,dev,exec,atime,relatime,rw", "--source", "/dev/a", "--target", "/m"]}}
- name: takes nfs4 for nfs
  resource: {mount: /m, source: "s:/x", type: nfs}
  observed: ['path {type: FILE content: "s:/x /m nfs soft 0 0\n"}', 'mount {same_source: true mount {type: "nfs4"}}']
- name: leaves the table with all its lines, and no other
  resource: {mount: /m, state: absent}
  observed: ['path {path: "/etc/fstab" type: FILE content: "a /m x\n#b /m x\nc /mm x\nd /m x\n"}', 'mount {}']
  changes: [content]
  operations: ['change_path {path: "/etc/fstab" expect {type: FILE} file {data: "#b /m x\nc /mm x\n"}}']
- name: needs a source from somewhere
  resource: {mount: /m}
  observed: ['path {}', 'mount {}']
  error: source is required
  missing: true
- {name: does not fight a whole fstab, resource: {mount: /m}, others: [{file: /etc/fstab, content: x}], conflict: undo each other}
- {name: adds no field, resource: {mount: /m, options: "a 0 0\nx"}, invalid: white space}
- name: is guarded over every home
  resource: {mount: /home}
  observed: ['path {type: FILE content: "/dev/a /home xfs defaults 0 2\n"}', 'mount {}']
  changes: ["mounted: false -> true"]
  operations:
    - >-
      run {command {argv: ["mount", "--types", "xfs", "--options", "defaults,X-mount.mkdir", "--source", "/dev/a", "--target", "/home"]}
      undo {argv: ["umount", "--", "/home"]}}
  guard: true
- name: is guarded on the login's home
  resource: {mount: /srv/admin}
  logins: [admin]
  observed: ['path {type: FILE content: "/dev/a /srv/admin xfs defaults 0 2\n"}', 'mount {}']
  changes: ["mounted: false -> true"]
  operations:
    - >-
      run {command {argv: ["mount", "--types", "xfs", "--options", "defaults,X-mount.mkdir", "--source", "/dev/a", "--target", "/srv/admin"]}
      undo {argv: ["umount", "--", "/srv/admin"]}}
  guard: true
- name: brings the old source back if the new one fails, and does not let nofail hide a failure
  resource: {mount: /m, source: LABEL=new, type: auto, options: nofail}
  observed: ['path {path: "/etc/fstab" type: FILE content: "/old /m none bind 0 0\n"}', 'mount {mount {source: "/dev/a" type: "xfs"}}']
  changes: ["source: /dev/a -> LABEL=new", content]
  operations:
    - >-
      run {command {argv: ["umount", "--", "/m"]}
      undo {argv: ["mount", "--types", "none", "--options", "bind", "--source", "/old", "--target", "/m"]}}
    - >-
      run {command {argv: ["mount", "--types", "auto", "--options", "X-mount.mkdir", "--source", "LABEL=new", "--target", "/m"]}
      undo {argv: ["umount", "--", "/m"]}
      on_failure {argv: ["mount", "--types", "none", "--options", "bind", "--source", "/old", "--target", "/m"]}}
    - 'change_path {path: "/etc/fstab" expect {type: FILE} file {data: "LABEL=new /m auto nofail 0 0\n"}}'
- name: fails if a remount left an owner as it was
  resource: {mount: /m, options: "mode=0700,uid=ann"}
  verifying: true
  observed: ['path {type: FILE content: "tmpfs /m tmpfs mode=0700,uid=ann"}', 'mount {mount {type: "tmpfs" options: ["rw", "mode=700"]}}', 'owner {uid: 7}']
  error: the option uid did not take effect
- name: takes the kernel's spelling of a subvolume
  resource: {mount: /m, options: "subvol=@home,compress=zstd"}
  observed:
    - 'path {type: FILE content: "/dev/a /m btrfs subvol=@home,compress=zstd"}'
    - 'mount {mount {type: "btrfs" options: ["rw", "compress=zstd:3", "subvol=/@home"]}}'
- name: tries a new type before it lets go of files in memory
  resource: {mount: /m, type: ramfs}
  observed: ['path {path: "/etc/fstab" type: FILE content: "none /m tmpfs nofail 0 0\n"}', 'mount {mount {source: "none" type: "tmpfs"}}']
  changes: ["type: tmpfs -> ramfs", content]
  operations:
    - 'run {command {argv: ["mount", "--types", "ramfs", "--options", "defaults", "--source", "none", "--target", "/m"]}}'
    - 'run {command {argv: ["umount", "--lazy", "--", "/m"]}}'
    - >-
      run {command {argv: ["umount", "--", "/m"]}
      undo {argv: ["mount", "--types", "tmpfs", "--options", "defaults", "--source", "none", "--target", "/m"]}}
    - >-
      run {command {argv: ["mount", "--types", "ramfs", "--options", "X-mount.mkdir", "--source", "none", "--target", "/m"]}
      undo {argv: ["umount", "--", "/m"]}
      on_failure {argv: ["mount", "--types", "tmpfs", "--options", "defaults", "--source", "none", "--target", "/m"]}}
    - 'change_path {path: "/etc/fstab" expect {type: FILE} file {data: "none /m ramfs nofail 0 0\n"}}'
