description: Installs, upgrades, holds and removes packages with apt or dnf, answers their questions, and chooses among alternatives.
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
    purge:
      description: Packages to remove along with their configuration files.
      type: array
      items: {$ref: '#/$defs/name'}
      default: []
    files:
      description: Packages to install from a .deb or an .rpm, each by its own name. It has `source`, or `url` and `sha256`.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/name'}
      additionalProperties:
        type: object
        properties:
          source: {description: A file in the site's `files/`., type: string}
          url: {description: 'An http or https URL, which the server fetches.', type: string}
          sha256: {description: 'The file''s SHA-256, in hexadecimal.', type: string}
    recommends: {description: Whether the packages that these recommend are installed too. The default is the node's own setting., type: boolean}
    debconf:
      description: Answers to the questions of Debian's packages, by question. Other families ignore them.
      type: object
      default: {}
      additionalProperties:
        type: object
        required: [value]
        properties:
          value:
            description: The answer, or a list for a multiselect.
            type: [string, array]
            items: {type: string}
          type: {description: The question's type., type: string, enum: [string, boolean, select, multiselect, password], default: string}
          package: {description: The package that asks. The default is the question up to its first slash., type: string}
    alternatives:
      description: The program that each generic name, such as `editor`, stands for.
      type: object
      default: {}
      additionalProperties:
        type: object
        required: [path]
        properties:
          path: {description: 'The program, as `update-alternatives` lists it.', type: string}
          link: {description: 'The generic path, such as `/usr/bin/editor`, to add a program that is not yet a choice.', type: string}
          priority: {description: The priority with which it is added., type: integer}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    name:
      description: One package's name, without wildcards or a version. Write several as a list, `[vim, git]`.
      type: string
      pattern: '^[A-Za-z0-9][A-Za-z0-9+._:-]*$'
tasks:
  upgrade:
    description: Upgrades the installed packages, except those that are held or whose version the site states.
    params:
      type: object
      properties:
        security_only: {description: 'Whether to take only security updates, and what they need.', type: boolean, default: false}
        exclude:
          description: Packages to leave as they are.
          type: array
          default: []
          items:
            description: One package's name, which may have the wildcards `*` and `?`.
            type: string
            pattern: '^[A-Za-z0-9*?][A-Za-z0-9+._*?-]*(:[a-z0-9]+)?$'
        reboot:
          description: When to reboot afterwards. `always` does so even if nothing was upgraded.
          type: string
          enum: [never, if_needed, always]
          default: never
        reboot_timeout: {description: How long the node has to come back., type: [string, integer], default: 10m}
        guard: {description: 'No leaves it [unguarded](runs.md#the-guard), and reboots even if sshd seems not to start at boot.', type: boolean}
