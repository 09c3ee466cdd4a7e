description: Configures the OpenSSH server, and verifies that the settings take effect.
config:
  type: object
  properties:
    settings:
      description: Values by sshd_config keyword. A keyword that takes several values takes a list.
      $ref: '#/$defs/settings'
      default: {}
    match:
      description: Settings for some connections only. Where several blocks set a keyword, the first counts.
      type: array
      default: []
      items:
        type: object
        required: [name, settings]
        properties:
          name:
            description: What follows `Match`, on one line, such as `Group sftp` or `User git Address 10.0.0.0/8`.
            type: string
            pattern: '^[^\x00-\x1f]+$'
          settings:
            description: Values by keyword, as above.
            $ref: '#/$defs/settings'
    known_hosts:
      description: Host keys that every user of the node trusts, each as `HOSTS TYPE KEY`. They go in /etc/ssh/ssh_known_hosts2.
      type: array
      default: []
      items:
        description: One line, as `HOSTS TYPE KEY`.
        type: string
        pattern: '^[^# \x00-\x1f]+ [^\x00-\x1f]+$'
    open_ports: {description: 'Whether to tell SELinux and firewalld of a new port.', type: boolean, default: true}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    settings:
      type: object
      propertyNames:
        description: A keyword of sshd_config.
        pattern: '^[A-Za-z0-9]+$'
      additionalProperties:
        description: A value on one line, or a list of them.
        type: [string, integer, boolean, array]
        pattern: '^[^\x00-\x1f]+\n?$'
        minItems: 1
        items:
          description: A value on one line.
          type: [string, integer]
          pattern: '^[^\x00-\x1f]+\n?$'
