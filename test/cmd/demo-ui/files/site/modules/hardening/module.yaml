description: Make-believe hardening, in the node's scratch folder.
config:
  type: object
  properties:
    max_auth_tries: {type: integer, default: 3}
