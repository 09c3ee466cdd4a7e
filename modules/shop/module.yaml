description: Serves the shop with nginx and PHP.
requires: [certificates, hosts]
config:
  type: object
  required: [database, secret, balancers, php]
  properties:
    database: {type: string, format: hostname, description: The database server.}
    secret: {type: string, description: What this node's database password is derived from.}
    balancers: {type: array, items: {type: string, format: ipv4}, description: The addresses that may connect.}
    php: {type: string, description: The version of PHP that the node's release has.}
    php_settings: {type: object, default: {}, additionalProperties: {type: string}, description: Keys of php.ini.}
