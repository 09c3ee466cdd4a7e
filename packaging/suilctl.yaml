# The package of suilctl and the manual, for nfpm. pack.sh sets the variables.
name: suilctl
version: ${VERSION}
arch: ${GOARCH}
maintainer: ${MAINTAINER}
section: admin
description: |-
  agentless configuration management for Linux hosts
  Suil brings hosts to the state that their YAML data describes, over SSH, and
  leaves nothing on them. suilctl works alone, or as the client of suild.
suggests: [git]

contents:
  - {src: "${STAGE}/bin/suilctl", dst: /usr/bin/suilctl, expand: true}
  - {src: "${STAGE}/share/man/man1/suilctl.1.gz", dst: /usr/share/man/man1/suilctl.1.gz, expand: true}
  - {src: "${STAGE}/share/doc/suilctl", dst: /usr/share/doc/suilctl, type: tree, expand: true}
  - {src: "${STAGE}/share/bash-completion/completions/suilctl", dst: /usr/share/bash-completion/completions/suilctl, expand: true}
  - {src: "${STAGE}/share/fish/vendor_completions.d/suilctl.fish", dst: /usr/share/fish/vendor_completions.d/suilctl.fish, expand: true}
  - {src: "${STAGE}/share/zsh/site-functions/_suilctl", dst: /usr/share/zsh/vendor-completions/_suilctl, expand: true, packager: deb}
  - {src: "${STAGE}/share/zsh/site-functions/_suilctl", dst: /usr/share/zsh/site-functions/_suilctl, expand: true, packager: rpm}

overrides:
  deb: {recommends: [ca-certificates, openssh-client]}
  rpm: {recommends: [ca-certificates, openssh-clients]}
rpm: {buildhost: localhost}
