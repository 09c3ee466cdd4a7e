# The package of suild and its service, for nfpm. pack.sh sets the variables.
#
# The state folder and the keys belong to no package, so that removing a package never deletes them.
name: suild
version: ${VERSION}
arch: ${GOARCH}
maintainer: ${MAINTAINER}
section: admin
description: |-
  central server for Suil's configuration management
  suild keeps a site's revisions, keys and history in one place, converges its
  hosts over SSH on request or by a schedule, and serves a gRPC API.
depends: [systemd]

contents:
  - {src: "${STAGE}/bin/suild", dst: /usr/bin/suild, expand: true}
  - {src: "${STAGE}/share/man/man8/suild.8.gz", dst: /usr/share/man/man8/suild.8.gz, expand: true}
  - {src: packaging/suild/suild.env, dst: /etc/suil/suild.env, type: config|noreplace, file_info: {mode: 0600}}
  - {src: packaging/suild/suild.service, dst: /usr/lib/systemd/system/suild.service, file_info: {mode: 0644}}
  - {src: packaging/suild/sysusers.conf, dst: /usr/lib/sysusers.d/suild.conf, file_info: {mode: 0644}}
  - {src: packaging/suild/tmpfiles.conf, dst: /usr/lib/tmpfiles.d/suild.conf, file_info: {mode: 0644}}

scripts:
  postinstall: packaging/suild/postinstall.sh
  preremove: packaging/suild/preremove.sh
  postremove: packaging/suild/postremove.sh

overrides:
  deb: {recommends: [ca-certificates, openssh-client, suilctl]}
  rpm: {recommends: [ca-certificates, openssh-clients, suilctl]}
rpm: {buildhost: localhost}
