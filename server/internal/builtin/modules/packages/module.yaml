description: Installs, upgrades, holds and removes packages, with apt or dnf.
independent: true
config:
  type: object
  properties:
    install:
      description: Packages to install. One that is there keeps its version.
      type: array
      items: {type: string}
      default: []
    latest:
      description: Packages to install and keep at the newest version.
      type: array
      items: {type: string}
      default: []
    versions:
      description: Packages to install, each with its exact version.
      type: object
      additionalProperties: {type: string}
      default: {}
    hold:
      description: Packages to install and keep from being upgraded.
      type: array
      items: {type: string}
      default: []
    unhold:
      description: Packages to install and release from a hold.
      type: array
      items: {type: string}
      default: []
    remove:
      description: Packages to remove.
      type: array
      items: {type: string}
      default: []
