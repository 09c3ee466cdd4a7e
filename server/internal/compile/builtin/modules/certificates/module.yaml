description: Issues and renews certificates from the site's own CA, makes nodes trust it, and checks certificates from elsewhere.
independent: true
config:
  type: object
  properties:
    ca:
      description: The site's CA.
      type: object
      default: {}
      properties:
        cert: {description: 'Its certificate, as PEM text. If that is an intermediate, its issuers may follow.', type: string}
        key: {description: 'Its private key, as PEM text, which you should encrypt. Only `issue` needs it.', type: string}
        path: {description: 'Where the node gets a copy of `cert`, for programs that verify their peers.', type: string}
        trust: {description: Add the last certificate in `cert` to the node's trust store., type: boolean, default: false}
    issue:
      description: Certificates from that CA, by absolute path.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        emptyIsObject: true
        required: [key]
        properties:
          key: {description: "The path of its private key. It may be the certificate's own, as HAProxy likes it.", type: string}
          names:
            description: Its host names, wildcards and IP addresses. The default is the node's name.
            type: array
            items: {type: string}
          valid_for: {description: How long a new one lasts. The default is `90d`., type: string}
          renew_before: {description: How long before its end it is renewed. The default is a third of `valid_for`., type: string}
          owner: {description: The user who owns both files., type: string}
          group: {description: The group that owns both files., type: string}
          mode: {description: The key's mode. The default is `0600`., type: string, format: mode}
          follow: {description: 'If a path is a link: yes writes through it, no replaces it.', type: boolean}
          reload:
            description: Services to reload when it changes. Some module of the node must declare them.
            type: array
            items: {type: string}
            default: []
          notify:
            description: The same, for services that must restart.
            type: array
            items: {type: string}
            default: []
    check:
      description: Certificates from elsewhere, by absolute path. One that ends too soon fails the node.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        emptyIsObject: true
        properties:
          valid_for: {description: How much longer it must stay valid., type: string, default: 21d}
    trust:
      description: The certificates of other CAs for the node's trust store, as PEM text, by any name.
      type: object
      default: {}
      propertyNames: {pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$'}
      additionalProperties: {type: string}
  $defs:
    path: {pattern: '^/'}
