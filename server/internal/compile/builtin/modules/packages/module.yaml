description: Installs, upgrades, holds and removes packages, with apt or dnf.
independent: true
config:
  type: object
  properties:
    install:
      description: Packages to install. One that is there keeps its version.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    latest:
      description: Packages to install and keep at the newest version.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    versions:
      description: Packages to install, each with its exact version.
      type: object
      propertyNames: {$ref: '#/$defs/name'}
      additionalProperties: {type: string}
      default: {}
    hold:
      description: Packages to install and keep from being upgraded.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    unhold:
      description: Packages to install and release from a hold.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    remove:
      description: Packages to remove.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    name:
      description: One package's name, without wildcards or a version. Write several as a list, `[vim, git]`.
      type: string
      pattern: '^[A-Za-z0-9][A-Za-z0-9+._:-]*$'
