description: Sets the host name and the time zone.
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
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
tasks:
  reboot:
    description: Reboots the node, and waits until it has booted.
    params:
      type: object
      properties:
        if_needed: {description: 'Whether to reboot only a node that [needs it](kinds.md#reboot).', type: boolean, default: false}
        timeout: {description: How long the node has to come back., type: [string, integer], default: 10m}
        guard: {description: No reboots even if sshd seems not to start at boot., type: boolean}
