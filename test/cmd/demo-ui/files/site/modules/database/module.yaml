description: A make-believe database.
config:
  type: object
  properties:
    max_connections: {type: integer, default: 100}
