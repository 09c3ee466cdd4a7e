description: Gives names to addresses, in a block of /etc/hosts.
config:
  type: object
  properties:
    entries:
      description: The names. Each has at most one IPv4 and one IPv6 address.
      type: array
      default: []
      items:
        type: object
        required: [name, ip]
        properties:
          name: {$ref: '#/$defs/name'}
          ip:
            description: Its IPv4 or IPv6 address, or a list of both.
            type: array
            items:
              description: An IP address.
              type: string
              pattern: '^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$'
          aliases:
            description: Its other names.
            type: array
            items: {$ref: '#/$defs/name'}
            default: []
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    name:
      description: One host name.
      type: string
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$'
