description: Keeps a firewall in one nftables table, and loads it at every boot.
config:
  type: object
  properties:
    input:
      description: What may reach the node.
      $ref: '#/$defs/chain'
    forward:
      description: What may pass through it.
      $ref: '#/$defs/chain'
    output:
      description: What it may send.
      $ref: '#/$defs/chain'
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    chain:
      type: object
      properties:
        policy:
          description: What happens to a packet that no rule matches. Left out, it is accepted, unless a rule opens its port only to some.
          type: string
          enum: [accept, drop]
        established:
          description: Accept the packets of connections that were already let through.
          type: boolean
          default: true
        loopback: {description: Accept the node's traffic with itself., type: boolean, default: true}
        icmp:
          description: Accept ping, ICMP errors, and IPv6 neighbour and multicast discovery.
          type: boolean
          default: true
        dhcp: {description: Let the node get its own addresses by DHCP and DHCPv6., type: boolean, default: true}
        rules:
          description: Tried in order. A packet must meet all that a rule says, so an empty list in a rule matches nothing.
          type: array
          default: []
          items:
            type: object
            required: [name]
            standsAloneWith: [tcp, udp, protocol]
            properties:
              name:
                description: The rule's comment, on one line and without quotes.
                type: string
                maxLength: 128
                pattern: '^[^"\\{}\x00-\x1f]+$'
              tcp:
                description: TCP destination ports, each a number or a range such as `8000-8100`.
                $ref: '#/$defs/ports'
              udp:
                description: UDP destination ports. A rule with `tcp` too matches either.
                $ref: '#/$defs/ports'
              protocol:
                description: Whole IP protocols, such as `vrrp` or `esp`, by name or number.
                type: array
                items: {type: [string, integer], pattern: '^[a-z0-9][a-z0-9-]*$'}
              from:
                description: Source addresses or networks, IPv4 or IPv6.
                $ref: '#/$defs/networks'
              to:
                description: Destination addresses or networks.
                $ref: '#/$defs/networks'
              interface:
                description: The interfaces it comes in on or, under `output`, goes out on. A name may end in `*`.
                type: array
                items: {type: string, maxLength: 15, pattern: '^[A-Za-z0-9_.-]+\*?$'}
              limit:
                description: Match only up to this rate, such as `10/second` or `100/hour`.
                type: string
                pattern: '^[1-9][0-9]*/(second|minute|hour|day)$'
              log: {description: Log each packet that matches., type: boolean, default: false}
              action:
                description: What happens to a packet that matches.
                type: string
                enum: [accept, drop, reject]
                default: accept
    ports:
      type: array
      items:
        description: A port from 1 to 65535, or a range such as `8000-8100`.
        type: [integer, string]
        pattern: '^[0-9]+(-[0-9]+)?$'
    networks:
      type: array
      items:
        description: An IP address, or a network such as `10.0.0.0/8`. A host name will not do.
        type: string
        pattern: '^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)(/[0-9]{1,3})?$'
