description: Runs PostgreSQL, with one database, and a login for each client.
config:
  type: object
  required: [database, clients, secret, ca_cert, ca_key, version]
  properties:
    database: {type: string, pattern: "^[a-z_]+$", description: The database's name.}
    clients:
      type: array
      description: The nodes that may connect. Each logs in under its own name.
      items:
        type: object
        required: [name, address]
        properties:
          name: {type: string, format: hostname}
          address: {type: string, format: ipv4}
    secret: {type: string, description: What each client's password is derived from.}
    ca_cert: {type: string, description: The certificate of the site's CA.}
    ca_key: {type: string, description: The key of the site's CA.}
    version: {type: string, description: The version of PostgreSQL that the node's release has.}
    settings: {type: object, default: {}, additionalProperties: {type: string}, description: Keys of postgresql.conf.}
