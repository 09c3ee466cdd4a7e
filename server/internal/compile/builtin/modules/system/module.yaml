description: Sets the host name, the time zone, locales, kernel modules and swap.
independent: true
config:
  type: object
  properties:
    hostname:
      description: The host name, short or fully qualified.
      type: string
      maxLength: 64
      pattern: '^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?(\.[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?)*$'
    timezone:
      description: A zone of the tz database, such as `Europe/Dublin` or `UTC`.
      type: string
      pattern: '^[A-Za-z0-9_+-]+(/[A-Za-z0-9_+-]+)*$'
    locale: {$ref: '#/$defs/locale', description: 'The default locale, `LANG`. It is installed too.'}
    locales:
      description: Further locales to install.
      type: array
      items: {$ref: '#/$defs/locale'}
      default: []
    kernel_modules:
      description: Kernel modules.
      type: object
      default: {}
      properties:
        load:
          description: Modules to load, now and at boot.
          type: array
          items: {$ref: '#/$defs/module'}
          default: []
        blacklist:
          description: Modules that nothing may load. One that is loaded stays until the next boot, unless it is under `unload` too.
          type: array
          items: {$ref: '#/$defs/module'}
          default: []
        unload:
          description: Modules to unload now, which cannot be undone.
          type: array
          items: {$ref: '#/$defs/module'}
          default: []
        options:
          description: The parameters of each module, which it gets when it is next loaded.
          type: object
          default: {}
          propertyNames: {$ref: '#/$defs/module'}
          additionalProperties:
            type: object
            propertyNames: {pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$'}
            additionalProperties: {description: 'One line, without a backslash or a double quote.', type: string, pattern: '^[^\x00-\x1f\\"]+$'}
    swap:
      description: Swap files and devices, by absolute path.
      type: object
      default: {}
      propertyNames:
        description: An absolute path of letters, digits and `_.:+-`.
        pattern: '^(/[A-Za-z0-9_][A-Za-z0-9_.:+-]*|/\.[A-Za-z0-9_][A-Za-z0-9_.:+-]*)+$'
      additionalProperties:
        type: object
        emptyIsObject: true
        properties:
          size:
            description: The size of a file that Suil makes, in `M` or `G`, such as `2G`. Without it, the path must be swap space already.
            type: string
            pattern: '^[1-9][0-9]{0,6}[MG]$'
          options: {description: 'Its options in /etc/fstab, such as `pri=10,discard`.', type: string, pattern: '^[a-z][A-Za-z0-9_.,=-]*$', default: defaults}
          state: {description: '`absent` switches it off, and deletes it if it is a file.', type: string, enum: [present, absent], default: present}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    locale:
      description: A locale with its character set, such as `en_IE.UTF-8`.
      type: string
      pattern: '^[A-Za-z][A-Za-z0-9_.@-]*$'
    module:
      description: A kernel module's name, without `.ko`.
      type: string
      pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$'
tasks:
  reboot:
    description: Reboots the node, and waits until it has booted.
    params:
      type: object
      properties:
        if_needed: {description: 'Whether to reboot only a node that [needs it](kinds.md#reboot).', type: boolean, default: false}
        timeout: {description: How long the node has to come back., type: [string, integer], default: 10m}
        guard: {description: No reboots even if sshd seems not to start at boot., type: boolean}
