description: Balances HTTPS over the application servers.
requires: [certificates]
config:
  type: object
  required: [names, backends]
  properties:
    names: {type: array, items: {type: string}, description: The names and addresses that visitors use.}
    backends:
      type: array
      description: The application servers. Each has a certificate for its name.
      items:
        type: object
        required: [name, address]
        properties:
          name: {type: string, format: hostname}
          address: {type: string, format: ipv4}
