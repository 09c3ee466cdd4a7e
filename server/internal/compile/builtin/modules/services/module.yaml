description: Runs systemd units, and writes their unit files and drop-ins.
independent: true
config:
  type: object
  properties:
    units:
      description: The units. One that is running restarts when its unit file or a drop-in changes.
      type: array
      default: []
      items:
        type: object
        required: [name]
        properties:
          name:
            description: The unit's name. Without a suffix such as `.timer` it is a service.
            type: string
            pattern: '^[A-Za-z0-9_][A-Za-z0-9_.:@\\-]*$'
          running: {description: Whether it runs now., type: boolean}
          enabled: {description: Whether it starts at boot., type: boolean}
          masked: {description: Whether it is kept from starting at all., type: boolean}
          unit:
            description: Its unit file, as settings by section. A list repeats its setting.
            $ref: '#/$defs/sections'
          drop_ins:
            description: Drop-ins by name, each written like `unit`. An empty string in a list resets the setting.
            type: object
            default: {}
            propertyNames:
              description: A name of letters, digits, `.`, `-` and `_`.
              pattern: '^[A-Za-z0-9_.-]+$'
            additionalProperties: {$ref: '#/$defs/sections'}
          state:
            description: '`absent` stops and disables it, and removes its unit file from /etc/systemd/system.'
            type: string
            enum: [present, absent]
            default: present
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    sections:
      type: object
      propertyNames:
        description: The name of a section, such as `Service`.
        pattern: '^[A-Z][A-Za-z0-9-]*$'
      additionalProperties:
        type: object
        propertyNames:
          description: The name of a setting, such as `ExecStart`.
          pattern: '^[A-Z][A-Za-z0-9-]*$'
        additionalProperties:
          type: array
          items:
            description: A value on one line, which does not end in a backslash.
            type: string
            pattern: '^([^\x00-\x1f]*[^\\ \x00-\x1f])?$'
tasks:
  restart:
    description: Restarts a unit, or starts it if it is stopped. It fails unless the unit stays up.
    params:
      type: object
      required: [unit]
      properties:
        unit:
          description: The unit's name. Without a suffix such as `.timer` it is a service.
          type: string
          pattern: '^[A-Za-z0-9_][A-Za-z0-9_.:@\\-]*$'
